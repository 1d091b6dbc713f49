package uiwire.agent;

import android.view.accessibility.AccessibilityNodeInfo;

/** Android's name for a view. A recycled row keeps it while its content changes. */
final class NodeId {
  final int window;
  final long source;

  private NodeId(int window, long source) {
    this.window = window;
    this.source = source;
  }

  static NodeId of(AccessibilityNodeInfo view) {
    return new NodeId(view.getWindowId(), view.getSourceNodeId());
  }

  static NodeId ofChild(AccessibilityNodeInfo parent, int index) {
    return new NodeId(parent.getWindowId(), parent.getChildId(index));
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
