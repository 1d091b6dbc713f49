package uiwire.agent;

import android.graphics.Rect;
import android.view.accessibility.AccessibilityWindowInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Orders and describes the windows of the default display. */
final class Windows {
  // By AccessibilityWindowInfo.getType().
  private static final String[] TYPES = {
    "TYPE_UNKNOWN",
    "TYPE_APPLICATION",
    "TYPE_INPUT_METHOD",
    "TYPE_SYSTEM",
    "TYPE_ACCESSIBILITY_OVERLAY",
    "TYPE_SPLIT_SCREEN_DIVIDER",
    "TYPE_MAGNIFICATION_OVERLAY",
    "TYPE_WINDOW_CONTROL"
  };

  private static final Comparator<AccessibilityWindowInfo> ACTIVE_THEN_TOP_DOWN =
      new Comparator<AccessibilityWindowInfo>() {
        @Override
        public int compare(AccessibilityWindowInfo a, AccessibilityWindowInfo b) {
          return a.isActive() != b.isActive()
              ? Boolean.compare(b.isActive(), a.isActive())
              : Integer.compare(b.getLayer(), a.getLayer());
        }
      };

  private Windows() {}

  /** Clears the cache, and lists the windows in the order of the XML. */
  static List<AccessibilityWindowInfo> read(Automation automation) {
    automation.clearCache();
    List<AccessibilityWindowInfo> windows = new ArrayList<>(automation.windows());
    Collections.sort(windows, ACTIVE_THEN_TOP_DOWN);
    return windows;
  }

  /** Equal for two lists with the same ids, layers and bounds, whichever window is active. */
  static List<String> summary(List<AccessibilityWindowInfo> windows) {
    List<String> lines = new ArrayList<>();
    for (AccessibilityWindowInfo window : windows) {
      lines.add(window.getId() + " " + window.getLayer() + " " + bounds(window).toShortString());
    }
    Collections.sort(lines);
    return lines;
  }

  static Xml startTag(AccessibilityWindowInfo window) {
    int type = window.getType();
    return new Xml("window")
        .add("type", TYPES[type > 0 && type < TYPES.length ? type : 0])
        .add("layer", window.getLayer())
        .add("active", window.isActive())
        .add("bounds", bounds(window));
  }

  static Rect bounds(AccessibilityWindowInfo window) {
    Rect bounds = new Rect();
    window.getBoundsInScreen(bounds);
    return bounds;
  }
}
