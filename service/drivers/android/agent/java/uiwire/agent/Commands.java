package uiwire.agent;

import android.os.Bundle;
import android.view.DisplayInfo;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityNodeInfo.AccessibilityAction;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import org.json.JSONObject;
import uiwire.agent.Failure.Code;

/** Answers requests, one at a time. */
final class Commands {
  private static final String OK = "{\"ok\":true}\n";

  private final Automation automation;
  private final Trees trees;

  Commands(Automation automation, ScreenEvents events) {
    this.automation = automation;
    this.trees = new Trees(automation, events);
  }

  /** Never throws. Input stops early once {@code hungUp} opens. */
  synchronized byte[] answer(byte[] request, CountDownLatch hungUp) {
    Injector injector = new Injector(automation, hungUp);
    String reply;
    try {
      reply = run(Request.parse(request), injector);
    } catch (Failure e) {
      reply = error(e.code, e.getMessage());
    } catch (InterruptedException | RuntimeException | Error e) {
      // Only the class and the place: the exception's message could quote typed text.
      StackTraceElement[] stack = e.getStackTrace();
      reply =
          error(
              injector.hasSent() ? Code.FAILED : Code.UNREADABLE,
              e.getClass().getName() + (stack.length == 0 ? "" : " at " + stack[0]));
    }
    return reply.getBytes(StandardCharsets.UTF_8);
  }

  private static String error(Code code, String message) {
    String name = code.name().toLowerCase(Locale.ROOT);
    return "{\"error\":\"" + name + "\",\"message\":" + JSONObject.quote(message) + "}\n";
  }

  private String run(Request request, Injector injector) throws Failure, InterruptedException {
    switch (request.get("op", String.class)) {
      case "tree":
        request.allow("op");
        return tree();
      case "node":
        request.allow("op", "tree", "node");
        return OK + node(request);
      case "touch":
        request.allow("op", "fingers", "expect");
        touch(request, injector);
        return OK;
      case "key":
        request.allow("op", "code");
        injector.press(request.getInt("code"));
        return OK;
      case "type":
        request.allow("op", "text");
        new Typist(automation, injector).type(request.get("text", String.class));
        return OK;
      case "set_text":
        request.allow("op", "text", "append", "expect");
        setText(request, injector);
        return OK;
      case "set_progress":
        request.allow("op", "tree", "node", "value");
        setProgress(request, injector);
        return OK;
      case "get_clipboard":
        request.allow("op");
        return OK + Clipboard.getOrDeny();
      case "set_clipboard":
        request.allow("op", "text");
        Clipboard.set(request.get("text", String.class));
        return OK;
      default:
        throw Request.bad("unknown op");
    }
  }

  private String tree() throws Failure, InterruptedException {
    Tree tree = trees.read();
    DisplayInfo display = automation.display();
    String xml = Xml.document(display.rotation, tree.takeXml());
    if (xml.getBytes(StandardCharsets.UTF_8).length > TreeWalk.MAX_BYTES) {
      throw TreeWalk.tooLarge();
    }
    return String.format(
            Locale.ROOT,
            "{\"ok\":true,\"tree\":%d,\"width\":%d,\"height\":%d}\n",
            trees.remember(tree),
            display.logicalWidth,
            display.logicalHeight)
        + xml;
  }

  private String node(Request request) throws Failure {
    Node node = trees.reread(named(request).node());
    return Xml.document(automation.display().rotation, node.startTag + "/>");
  }

  private void touch(Request request, Injector injector) throws Failure, InterruptedException {
    Gesture gesture = new Gesture(request.get("fingers", List.class), injector);
    if (request.has("expect")) {
      trees.checkUnchanged(expected(request));
    }
    gesture.perform();
  }

  private void setText(Request request, Injector injector) throws Failure, InterruptedException {
    String text = request.get("text", String.class);
    boolean append = request.has("append") && request.get("append", Boolean.class);
    Node expected = request.has("expect") ? expected(request).node() : null;
    Typist typist = new Typist(automation, injector);
    AccessibilityNodeInfo field = typist.focusedNode();
    if (expected != null && !NodeId.of(field).equals(expected.id)) {
      throw new Failure(Code.NO_FOCUS, "another node has input focus");
    }
    if (append) {
      typist.append(field, text);
    } else {
      typist.replace(field, text);
    }
  }

  private void setProgress(Request request, Injector injector)
      throws Failure, InterruptedException {
    float value = request.getFloat("value");
    Tree.Place place = named(request);
    trees.checkUnchanged(place);
    if (place.node().kind != Node.Kind.VIEW) {
      throw new Failure(Code.UNSUPPORTED, "a toast or a link has no progress");
    }
    AccessibilityNodeInfo view = trees.rereadView(place.node().id);
    // A slider answers false to the value that it already has.
    if (view.getRangeInfo() == null || view.getRangeInfo().getCurrent() != value) {
      Bundle arguments = new Bundle();
      arguments.putFloat(AccessibilityNodeInfo.ACTION_ARGUMENT_PROGRESS_VALUE, value);
      injector.perform(view, AccessibilityAction.ACTION_SET_PROGRESS, arguments);
    }
  }

  private Tree.Place expected(Request request) throws Failure {
    Request expect = request.get("expect", Request.class);
    expect.allow("tree", "node");
    return named(expect);
  }

  private Tree.Place named(Request request) throws Failure {
    return trees.find(request.getInt("tree"), request.getInt("node"));
  }
}
