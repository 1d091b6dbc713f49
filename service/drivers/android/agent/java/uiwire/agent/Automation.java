package uiwire.agent;

import android.accessibilityservice.AccessibilityServiceInfo;
import android.app.UiAutomation;
import android.app.UiAutomationConnection;
import android.hardware.display.DisplayManagerGlobal;
import android.hardware.input.InputManager;
import android.os.Build;
import android.os.Bundle;
import android.os.Looper;
import android.view.Display;
import android.view.DisplayInfo;
import android.view.InputEvent;
import android.view.accessibility.AccessibilityCache;
import android.view.accessibility.AccessibilityEvent;
import android.view.accessibility.AccessibilityInteractionClient;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityWindowInfo;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * UiAutomation, the same on every API level. What came after API 26 is found by reflection.
 *
 * <p>It is never disconnected: that would lock the rotation to what the display showed when it
 * connected. Android releases it when the process ends.
 */
final class Automation {
  // AccessibilityNodeInfo's FLAG_PREFETCH_*. Before API 33 there is only the first. From then on,
  // without the last, the app is asked for almost every node separately.
  private static final int CHILDREN_FIRST = 1 << 2;
  private static final int DEPTH_FIRST = 1 << 3;
  private static final int UNINTERRUPTIBLE = 1 << 5;

  private static final Method GET_CHILD =
      Reflection.find(AccessibilityNodeInfo.class, "getChild", int.class, int.class);
  private static final Method GET_CACHE =
      Reflection.find(AccessibilityInteractionClient.class, "getCache", int.class);
  private static final Method CLEAR_CACHE =
      Reflection.find(AccessibilityInteractionClient.class, "clearCache", int.class);
  private static final Method INJECT =
      Reflection.find(
          UiAutomation.class, "injectInputEvent", InputEvent.class, boolean.class, boolean.class);

  private static final long RELIST_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final UiAutomation ui;
  private final AccessibilityServiceInfo info;
  private long nextRelistNanos = System.nanoTime();

  private Automation(UiAutomation ui, AccessibilityServiceInfo info) {
    this.ui = ui;
    this.info = info;
  }

  static Automation connect(Looper looper, UiAutomation.OnAccessibilityEventListener listener) {
    UiAutomation ui = new UiAutomation(looper, new UiAutomationConnection());
    ui.connect(UiAutomation.FLAG_DONT_SUPPRESS_ACCESSIBILITY_SERVICES);
    ui.setOnAccessibilityEventListener(listener);
    AccessibilityServiceInfo info = ui.getServiceInfo();
    if (info == null) {
      info = new AccessibilityServiceInfo();
      info.feedbackType = AccessibilityServiceInfo.FEEDBACK_GENERIC;
    }
    info.eventTypes = AccessibilityEvent.TYPES_ALL_MASK;
    info.flags |=
        AccessibilityServiceInfo.FLAG_INCLUDE_NOT_IMPORTANT_VIEWS
            | AccessibilityServiceInfo.FLAG_REPORT_VIEW_IDS
            | AccessibilityServiceInfo.FLAG_RETRIEVE_INTERACTIVE_WINDOWS;
    ui.setServiceInfo(info);
    return new Automation(ui, info);
  }

  DisplayInfo display() {
    return DisplayManagerGlobal.getInstance().getDisplayInfo(Display.DEFAULT_DISPLAY);
  }

  boolean isAnotherDisplayOn() {
    DisplayManagerGlobal displays = DisplayManagerGlobal.getInstance();
    for (int id : displays.getDisplayIds()) {
      DisplayInfo other = id == Display.DEFAULT_DISPLAY ? null : displays.getDisplayInfo(id);
      if (other != null && other.state != Display.STATE_OFF) {
        return true;
      }
    }
    return false;
  }

  /** Forgets cached windows and nodes, which go stale when a view changes without an event. */
  void clearCache() {
    AccessibilityInteractionClient client = AccessibilityInteractionClient.getInstance();
    if (CLEAR_CACHE == null) {
      client.clearCache();
    } else {
      Reflection.call(CLEAR_CACHE, client, ui.getConnectionId());
    }
  }

  /** The cache, if a prefetch is in it when its query returns. On API 31 and 32 it comes later. */
  AccessibilityCache batchCache() {
    if (GET_CACHE != null) {
      return (AccessibilityCache) Reflection.call(GET_CACHE, null, ui.getConnectionId());
    }
    return Build.VERSION.SDK_INT > 30
        ? null
        : (AccessibilityCache)
            Reflection.readStatic(AccessibilityInteractionClient.class, "sAccessibilityCache");
  }

  List<AccessibilityWindowInfo> windows() {
    return ui.getWindows();
  }

  /**
   * Before API 29, a window that registers late stays unlisted until the list is asked for anew.
   */
  void relistWindows() {
    if (Build.VERSION.SDK_INT < 29) {
      info.flags &= ~AccessibilityServiceInfo.FLAG_RETRIEVE_INTERACTIVE_WINDOWS;
      ui.setServiceInfo(info);
      info.flags |= AccessibilityServiceInfo.FLAG_RETRIEVE_INTERACTIVE_WINDOWS;
      ui.setServiceInfo(info);
    }
  }

  /** Not every time, since a new list brings a notice, and a notice brings another read. */
  void relistWindowsIfDue() {
    if (System.nanoTime() - nextRelistNanos >= 0) {
      nextRelistNanos = System.nanoTime() + RELIST_NANOS;
      relistWindows();
    }
  }

  // Not getRootInActiveWindow(). Its prefetch runs on after it returns, and answers the query for
  // the first child in a form that an uninterruptible query takes for null.
  AccessibilityNodeInfo activeRoot() {
    return query(
        AccessibilityWindowInfo.ACTIVE_WINDOW_ID, AccessibilityNodeInfo.ROOT_NODE_ID, null);
  }

  AccessibilityNodeInfo inputFocus() {
    return ui.findFocus(AccessibilityNodeInfo.FOCUS_INPUT);
  }

  // Not window.getRoot(), which bypasses the cache, and so on newer levels prefetches nothing.
  AccessibilityNodeInfo root(AccessibilityWindowInfo window) {
    return prefetching(window.getId(), AccessibilityNodeInfo.ROOT_NODE_ID, DEPTH_FIRST);
  }

  /** Also caches the node's children, and then theirs, unless the node itself is cached. */
  AccessibilityNodeInfo withChildren(NodeId id) {
    return prefetching(id.window, id.source, CHILDREN_FIRST);
  }

  AccessibilityNodeInfo child(AccessibilityNodeInfo parent, int index) {
    if (GET_CHILD == null) {
      return parent.getChild(index);
    }
    try {
      return (AccessibilityNodeInfo)
          Reflection.call(GET_CHILD, parent, index, DEPTH_FIRST | UNINTERRUPTIBLE);
    } catch (NullPointerException e) {
      // A missing node comes as a list of one null, which a debuggable build's check trips on.
      return null;
    }
  }

  private AccessibilityNodeInfo prefetching(int window, long source, int order) {
    int flags = GET_CHILD == null ? CHILDREN_FIRST : order | UNINTERRUPTIBLE;
    try {
      return AccessibilityInteractionClient.getInstance()
          .findAccessibilityNodeInfoByAccessibilityId(
              ui.getConnectionId(), window, source, /* bypassCache= */ false, flags, null);
    } catch (NullPointerException e) {
      return null; // As in child().
    }
  }

  /**
   * Asks the app for a node again, and returns null if it is gone. Unlike refresh(), this keeps
   * nothing of the old node, such as children that it no longer has.
   */
  AccessibilityNodeInfo reread(NodeId id, Bundle extraData) {
    return query(id.window, id.source, extraData);
  }

  AccessibilityNodeInfo reread(NodeId id) {
    return reread(id, null);
  }

  private AccessibilityNodeInfo query(int window, long source, Bundle extraData) {
    return AccessibilityInteractionClient.getInstance()
        .findAccessibilityNodeInfoByAccessibilityId(
            ui.getConnectionId(), window, source, /* bypassCache= */ true, 0, extraData);
  }

  /** With {@code sync}, returns once the app has handled the event. */
  boolean inject(InputEvent event, boolean sync) {
    // Waiting for window animations would put seconds between a check and its touch.
    if (INJECT != null) {
      return (Boolean) Reflection.call(INJECT, ui, event, sync, /* waitForAnimations */ false);
    }
    if (Build.VERSION.SDK_INT < 29) {
      return ui.injectInputEvent(event, sync);
    }
    // On API 29 and 30 UiAutomation always waits.
    return InputManager.getInstance()
        .injectInputEvent(
            event,
            sync
                ? InputManager.INJECT_INPUT_EVENT_MODE_WAIT_FOR_FINISH
                : InputManager.INJECT_INPUT_EVENT_MODE_ASYNC);
  }
}
