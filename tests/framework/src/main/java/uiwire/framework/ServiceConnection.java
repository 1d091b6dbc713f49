package uiwire.framework;

import android.accessibilityservice.AccessibilityServiceInfo;
import android.accessibilityservice.IAccessibilityServiceConnection;
import android.graphics.Rect;
import android.graphics.Region;
import android.os.Build;
import android.view.Display;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityWindowInfo;
import android.view.accessibility.IAccessibilityInteractionConnection;
import android.view.accessibility.IAccessibilityInteractionConnectionCallback;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.robolectric.util.ReflectionHelpers;

/** What UiAutomation calls in system_server: it lists windows, and passes queries to the app. */
final class ServiceConnection {
  // A query from another process goes through the app's main looper.
  private static final int AGENT_PID = Integer.MAX_VALUE;

  private static final int ANY_WINDOW_ID = -2;
  private static final int ACTIVE_WINDOW_ID = Integer.MAX_VALUE;
  private static final int ROOTLESS_WINDOW_ID = 1_000_000;

  // Answered by the app's focused window, since all that matters of a bar is that it has a root.
  private static final int BAR_WINDOW_ID = 1_000_001;

  private static final int KEYBOARD_TOP = 800;

  private final int id;
  private volatile AccessibilityServiceInfo info;

  ServiceConnection(int id, AccessibilityServiceInfo info) {
    this.id = id;
    this.info = info;
  }

  IAccessibilityServiceConnection binder() {
    return Binders.implement(IAccessibilityServiceConnection.class, this::handle);
  }

  private Object handle(Method method, Object[] in) {
    Queries.TO_SYSTEM.incrementAndGet();
    return switch (method.getName()) {
      case "getServiceInfo" -> Binders.marshal(info, AccessibilityServiceInfo.CREATOR);
      case "setServiceInfo" -> {
        info = Binders.marshal((AccessibilityServiceInfo) in[0], AccessibilityServiceInfo.CREATOR);
        if ((info.flags & AccessibilityServiceInfo.FLAG_RETRIEVE_INTERACTIVE_WINDOWS) == 0) {
          Faults.LATE_APP.set(0, 0);
        }
        yield null;
      }
      case "getWindows" ->
          method.getReturnType() == List.class ? windows() : ByDisplay.of(windows());
      case "findAccessibilityNodeInfoByAccessibilityId" -> findNode(method, in);
      case "findFocus" ->
          forward(
              method, in[0], in[1], in[2], null, in[3], reply(in[4]), flags(), AGENT_PID, in[5]);
      case "performAccessibilityAction" ->
          forward(
              method, in[0], in[1], in[2], in[3], in[4], reply(in[5]), flags(), AGENT_PID, in[6]);
      default -> null;
    };
  }

  private Object findNode(Method method, Object[] in) {
    if (Faults.QUERY.strikes()) {
      return null;
    }
    Region uncovered = Faults.KEYBOARD.strikes() ? new Region(0, 0, 1080, KEYBOARD_TOP) : null;
    Object[] out =
        Arrays.copyOf(
            new Object[] {
              in[1], uncovered, in[2], reply(in[3]), (int) in[4] | flags(), AGENT_PID, in[5]
            },
            inApp(method).getParameterCount());
    out[out.length - 1] = in[6];
    return forward(method, in[0], out);
  }

  private static Method inApp(Method method) {
    return Binders.method(IAccessibilityInteractionConnection.class, method.getName());
  }

  private static Object forward(Method method, Object window, Object... arguments) {
    int windowId = (int) window;
    if (windowId == ACTIVE_WINDOW_ID || windowId == ANY_WINDOW_ID || windowId == BAR_WINDOW_ID) {
      WindowStack.Window focused = WindowStack.focused();
      windowId = focused == null ? ROOTLESS_WINDOW_ID : focused.id();
    }
    IAccessibilityInteractionConnection app = AccessibilityRouter.app(windowId);
    if (app == null) {
      return null;
    }
    Queries.TO_APP.incrementAndGet();
    Binders.call(inApp(method), app, arguments);
    MainThread.wake();
    return method.getReturnType() == boolean.class ? (Object) true : new String[0];
  }

  // Nodes go through a Parcel, so that the agent sees only what crosses between processes.
  private static Object reply(Object callback) {
    return Binders.implement(
        IAccessibilityInteractionConnectionCallback.class,
        (method, arguments) -> {
          if (arguments != null) {
            arguments[0] = marshal(arguments[0]);
          }
          return method.invoke(callback, arguments);
        });
  }

  private static Object marshal(Object result) {
    if (result instanceof List<?> nodes) {
      return new ArrayList<>(nodes.stream().map(ServiceConnection::marshal).toList());
    }
    if (result instanceof AccessibilityNodeInfo node) {
      Queries.NODES.incrementAndGet();
      return Binders.marshal(node, AccessibilityNodeInfo.CREATOR);
    }
    return result;
  }

  private int flags() {
    return nodeFlag("INCLUDE_NOT_IMPORTANT_VIEWS") | nodeFlag("REPORT_VIEW_IDS");
  }

  private int nodeFlag(String name) {
    int asked = ReflectionHelpers.getStaticField(AccessibilityServiceInfo.class, "FLAG_" + name);
    String prefix = Build.VERSION.SDK_INT >= 34 ? "FLAG_SERVICE_REQUESTS_" : "FLAG_";
    int flag = ReflectionHelpers.getStaticField(AccessibilityNodeInfo.class, prefix + name);
    return (info.flags & asked) == 0 ? 0 : flag;
  }

  private List<AccessibilityWindowInfo> windows() {
    List<AccessibilityWindowInfo> windows = new ArrayList<>();
    if ((info.flags & AccessibilityServiceInfo.FLAG_RETRIEVE_INTERACTIVE_WINDOWS) == 0
        || Faults.NO_WINDOWS.strikes()) {
      return windows;
    }
    Rect bar = new Rect(0, 0, 1080, 72);
    if (Faults.ONLY_BAR.strikes() || Faults.LATE_APP.strikes()) {
      windows.add(window(BAR_WINDOW_ID, AccessibilityWindowInfo.TYPE_SYSTEM, bar));
      return windows;
    }
    if (Faults.KEYBOARD.strikes()) {
      Rect keys = new Rect(0, KEYBOARD_TOP, 1080, 2400);
      windows.add(window(ROOTLESS_WINDOW_ID, AccessibilityWindowInfo.TYPE_INPUT_METHOD, keys));
    }
    boolean noneActive = Faults.NONE_ACTIVE.strikes();
    if (Faults.ROOTLESS_BAR.strikes()) {
      windows.add(window(ROOTLESS_WINDOW_ID, AccessibilityWindowInfo.TYPE_SYSTEM, bar));
    } else if (Faults.ROOTLESS_APP.strikes()) {
      windows.add(window(ROOTLESS_WINDOW_ID, AccessibilityWindowInfo.TYPE_APPLICATION, bar));
    }
    for (WindowStack.Window window : WindowStack.reachable()) {
      windows.add(window(window.id(), AccessibilityWindowInfo.TYPE_APPLICATION, window.bounds()));
      windows.getLast().setActive(!noneActive && window.equals(WindowStack.focused()));
    }
    for (int i = 0; i < windows.size(); i++) {
      windows.get(i).setLayer(windows.size() - 1 - i);
    }
    return windows;
  }

  private AccessibilityWindowInfo window(int windowId, int type, Rect bounds) {
    AccessibilityWindowInfo window = AccessibilityWindowInfo.obtain();
    window.setConnectionId(id);
    window.setId(windowId);
    window.setType(type);
    if (Build.VERSION.SDK_INT >= 30) {
      window.setDisplayId(Display.DEFAULT_DISPLAY);
      window.setRegionInScreen(new Region(bounds));
    } else {
      Binders.call(
          Binders.method(AccessibilityWindowInfo.class, "setBoundsInScreen"), window, bounds);
    }
    return window;
  }

  // Apart, so that only the levels that have this type load it.
  private static final class ByDisplay {
    static Object of(List<AccessibilityWindowInfo> windows) {
      var displays = new AccessibilityWindowInfo.WindowListSparseArray();
      displays.put(Display.DEFAULT_DISPLAY, windows);
      return displays;
    }
  }
}
