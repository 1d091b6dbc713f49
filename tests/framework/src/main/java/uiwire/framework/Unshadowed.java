package uiwire.framework;

import android.app.UiAutomation;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityRecord;
import android.view.accessibility.AccessibilityWindowInfo;
import android.widget.Toast;
import org.robolectric.annotation.Implements;

/** Empty shadows, which displace Robolectric's fakes so that Android's own code runs. */
public final class Unshadowed {
  private Unshadowed() {}

  @Implements(UiAutomation.class)
  public static class Automation {}

  @Implements(AccessibilityNodeInfo.class)
  public static class NodeInfo {}

  @Implements(
      className = "android.view.accessibility.AccessibilityNodeInfo$SelectionPosition",
      minSdk = 36)
  public static class SelectionPosition {}

  @Implements(AccessibilityRecord.class)
  public static class Record {}

  @Implements(AccessibilityWindowInfo.class)
  public static class WindowInfo {}

  @Implements(Toast.class)
  public static class Toasts {}
}
