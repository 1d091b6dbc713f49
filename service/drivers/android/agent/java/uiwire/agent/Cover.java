package uiwire.agent;

import android.graphics.Rect;
import android.graphics.Region;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityWindowInfo;
import java.util.List;

/** Tells a view that Android calls invisible for being under higher windows, as the keyboard. */
final class Cover {
  static final Cover NONE = new Cover(new Rect(), new Rect());

  private final Rect viewport;

  // Android's test is against the box around what is left of the window.
  private final Rect uncovered;

  private Cover(Rect viewport, Rect uncovered) {
    this.viewport = viewport;
    this.uncovered = uncovered;
  }

  static Cover of(int windowId, List<AccessibilityWindowInfo> windows) {
    for (AccessibilityWindowInfo window : windows) {
      if (window.getId() == windowId) {
        Region left = new Region(Windows.bounds(window));
        for (AccessibilityWindowInfo other : windows) {
          if (other.getLayer() > window.getLayer()
              && other.getType() != AccessibilityWindowInfo.TYPE_ACCESSIBILITY_OVERLAY) {
            left.op(Windows.bounds(other), Region.Op.DIFFERENCE);
          }
        }
        return new Cover(Windows.bounds(window), left.getBounds());
      }
    }
    return NONE;
  }

  /** For a view's children. What a list has scrolled away would not show if it were uncovered. */
  Cover inside(AccessibilityNodeInfo view) {
    return view.isScrollable() ? new Cover(inViewport(view), uncovered) : this;
  }

  /** Whether the view is visible, or would be with no window above its own. */
  boolean shows(AccessibilityNodeInfo view) {
    if (view.isVisibleToUser()) {
      return true;
    }
    Rect bounds = inViewport(view);
    return !bounds.isEmpty() && !Rect.intersects(bounds, uncovered);
  }

  private Rect inViewport(AccessibilityNodeInfo view) {
    Rect bounds = new Rect();
    view.getBoundsInScreen(bounds);
    return bounds.intersect(viewport) ? bounds : new Rect();
  }
}
