package uiwire.agent;

import android.accessibilityservice.AccessibilityServiceInfo;
import android.app.UiAutomation;
import android.app.UiAutomationConnection;
import android.hardware.display.DisplayManagerGlobal;
import android.os.Bundle;
import android.os.Looper;
import android.view.Display;
import android.view.DisplayInfo;
import android.view.InputEvent;
import android.view.accessibility.AccessibilityEvent;
import android.view.accessibility.AccessibilityInteractionClient;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityWindowInfo;
import java.lang.reflect.Method;
import java.util.List;

/** UiAutomation, the same on every API level. What came after API 26 is found by reflection. */
final class Automation implements AutoCloseable {
  // FLAG_PREFETCH_DESCENDANTS_DEPTH_FIRST | FLAG_PREFETCH_UNINTERRUPTIBLE. Without them, API 33
  // and later ask the app for almost every node separately.
  private static final int PREFETCH = 1 << 3 | 1 << 5;

  private static final Method GET_ROOT =
      Reflection.find(AccessibilityWindowInfo.class, "getRoot", int.class);
  private static final Method GET_CHILD =
      Reflection.find(AccessibilityNodeInfo.class, "getChild", int.class, int.class);
  private static final Method CLEAR_CACHE =
      Reflection.find(AccessibilityInteractionClient.class, "clearCache", int.class);
  private static final Method INJECT =
      Reflection.find(
          UiAutomation.class, "injectInputEvent", InputEvent.class, boolean.class, boolean.class);

  private final UiAutomation ui;

  private Automation(UiAutomation ui) {
    this.ui = ui;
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
    return new Automation(ui);
  }

  @Override
  public void close() {
    ui.disconnect();
  }

  DisplayInfo display() {
    return DisplayManagerGlobal.getInstance().getDisplayInfo(Display.DEFAULT_DISPLAY);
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

  List<AccessibilityWindowInfo> windows() {
    return ui.getWindows();
  }

  // Not getRootInActiveWindow(). Its prefetch runs on after it returns, and answers the query for
  // the first child in a form that a query with PREFETCH takes for null.
  AccessibilityNodeInfo activeRoot() {
    return query(
        AccessibilityWindowInfo.ACTIVE_WINDOW_ID, AccessibilityNodeInfo.ROOT_NODE_ID, null);
  }

  AccessibilityNodeInfo inputFocus() {
    return ui.findFocus(AccessibilityNodeInfo.FOCUS_INPUT);
  }

  AccessibilityNodeInfo root(AccessibilityWindowInfo window) {
    return GET_ROOT == null
        ? window.getRoot()
        : (AccessibilityNodeInfo) Reflection.call(GET_ROOT, window, PREFETCH);
  }

  AccessibilityNodeInfo child(AccessibilityNodeInfo parent, int index) {
    return GET_CHILD == null
        ? parent.getChild(index)
        : (AccessibilityNodeInfo) Reflection.call(GET_CHILD, parent, index, PREFETCH);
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
    return INJECT == null
        ? ui.injectInputEvent(event, sync)
        : (Boolean) Reflection.call(INJECT, ui, event, sync, /* waitForAnimations */ false);
  }
}
