package uiwire.agent;

import android.os.Bundle;
import android.view.KeyCharacterMap;
import android.view.KeyEvent;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityNodeInfo.AccessibilityAction;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import uiwire.agent.Failure.Code;

/** Enters text: as keys where it can, since apps see those as they see a person's typing. */
final class Typist {
  // Enter and Tab leave a field, and the keys of combining marks are dead keys, which would put
  // the accent on the wrong letter. The private-use characters that have keys open dialogs.
  private static final Pattern NOT_FOR_KEYS = Pattern.compile("[\\p{Cc}\\p{Mn}\\p{Co}]");

  private static final int MAX_NODES_SEARCHED = 2000;

  private final Automation automation;
  private final Injector injector;

  Typist(Automation automation, Injector injector) {
    this.automation = automation;
    this.injector = injector;
  }

  AccessibilityNodeInfo focusedNode() throws Failure {
    automation.clearCache();
    AccessibilityNodeInfo focus = automation.inputFocus();
    if (focus == null) {
      throw new Failure(Code.NO_FOCUS, "nothing has input focus");
    }
    // A view that draws its own fields may answer with itself, so look inside it.
    Deque<AccessibilityNodeInfo> pending = new ArrayDeque<>();
    Set<NodeId> visited = new HashSet<>();
    for (pending.push(focus); !pending.isEmpty() && visited.size() < MAX_NODES_SEARCHED; ) {
      AccessibilityNodeInfo view = pending.pop();
      if (view.isEditable() && view.isFocused()) {
        return view;
      }
      for (int i = 0; i < view.getChildCount(); i++) {
        AccessibilityNodeInfo child = automation.child(view, i);
        if (child != null && visited.add(NodeId.of(child))) {
          pending.push(child);
        }
      }
    }
    return focus;
  }

  void type(String text) throws Failure, InterruptedException {
    KeyEvent[] keys = keysFor(text);
    if (keys != null) {
      injector.sendKeys(keys);
      return;
    }
    AccessibilityNodeInfo field = focusedNode();
    insert(field, text, field.getTextSelectionStart(), field.getTextSelectionEnd());
  }

  void append(AccessibilityNodeInfo field, String text) throws Failure, InterruptedException {
    int end = content(field).length();
    KeyEvent[] keys = keysFor(text);
    if (keys == null) {
      insert(field, text, end, end);
      return;
    }
    // A field answers false to the selection that it already has.
    if (end > 0 && (field.getTextSelectionStart() != end || field.getTextSelectionEnd() != end)) {
      injector.perform(field, AccessibilityAction.ACTION_SET_SELECTION, cursorAt(end));
    }
    injector.sendKeys(keys);
  }

  void replace(AccessibilityNodeInfo field, String text) throws Failure, InterruptedException {
    Bundle arguments = new Bundle();
    arguments.putCharSequence(AccessibilityNodeInfo.ACTION_ARGUMENT_SET_TEXT_CHARSEQUENCE, text);
    injector.perform(field, AccessibilityAction.ACTION_SET_TEXT, arguments);
  }

  // The selection's ends come in either order, and are -1 when there is no cursor.
  private void insert(AccessibilityNodeInfo field, String text, int from, int to)
      throws Failure, InterruptedException {
    if (!field.isEditable()) {
      throw new Failure(Code.NO_FOCUS, "no field has input focus");
    }
    String old = content(field);
    if (field.isPassword() && !old.isEmpty()) {
      throw new Failure(Code.UNSUPPORTED, "only keys can add to a password, and this has none");
    }
    String before = old.substring(0, within(old, Math.min(from, to)));
    String after = old.substring(within(old, Math.max(from, to)));
    replace(field, before + text + after);
    // Setting the text leaves the cursor at the end. Count back from there, as a mask may have
    // changed the length. The text is in, so a cursor that will not move is no failure.
    AccessibilityNodeInfo now = after.isEmpty() ? null : automation.reread(NodeId.of(field));
    if (now != null) {
      int cursor = Math.max(0, content(now).length() - after.length());
      injector.tryPerform(now, AccessibilityAction.ACTION_SET_SELECTION, cursorAt(cursor));
    }
  }

  private static int within(String text, int offset) {
    return offset < 0 || offset > text.length() ? text.length() : offset;
  }

  private static String content(AccessibilityNodeInfo field) {
    return field.isShowingHintText() ? "" : Node.string(field.getText());
  }

  private static Bundle cursorAt(int offset) {
    Bundle arguments = new Bundle();
    arguments.putInt(AccessibilityNodeInfo.ACTION_ARGUMENT_SELECTION_START_INT, offset);
    arguments.putInt(AccessibilityNodeInfo.ACTION_ARGUMENT_SELECTION_END_INT, offset);
    return arguments;
  }

  /** Returns null unless keys can type all of the text. */
  private static KeyEvent[] keysFor(String text) {
    if (text.isEmpty()) {
      return new KeyEvent[0];
    }
    return NOT_FOR_KEYS.matcher(text).find()
        ? null
        : KeyCharacterMap.load(KeyCharacterMap.VIRTUAL_KEYBOARD).getEvents(text.toCharArray());
  }
}
