package uiwire.agent;

import android.view.accessibility.AccessibilityNodeInfo;
import java.lang.reflect.Method;

/** Android's name for a view. A recycled row keeps it while its content changes. */
final class NodeId {
  private static final Method GET_REAL_WINDOW =
      Reflection.find(AccessibilityNodeInfo.class, "getRealWindowId");

  final int window;
  final long source;

  private NodeId(int window, long source) {
    this.window = window;
    this.source = source;
  }

  static NodeId of(AccessibilityNodeInfo view) {
    return new NodeId(windowOf(view), view.getSourceNodeId());
  }

  static NodeId ofChild(AccessibilityNodeInfo parent, int index) {
    return new NodeId(windowOf(parent), parent.getChildId(index));
  }

  // On API 37 an embedded view may give its host's window, where its id means another view.
  private static int windowOf(AccessibilityNodeInfo view) {
    return GET_REAL_WINDOW == null
        ? view.getWindowId()
        : (Integer) Reflection.call(GET_REAL_WINDOW, view);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof NodeId
        && ((NodeId) other).window == window
        && ((NodeId) other).source == source;
  }

  @Override
  public int hashCode() {
    return 31 * window + Long.hashCode(source);
  }
}
