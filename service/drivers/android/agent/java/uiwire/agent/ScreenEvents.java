package uiwire.agent;

import android.app.UiAutomation;
import android.os.Handler;
import android.text.TextUtils;
import android.view.accessibility.AccessibilityEvent;
import java.util.concurrent.atomic.AtomicInteger;

/** Turns accessibility events into notices, and keeps the toast, which no window shows. */
final class ScreenEvents implements UiAutomation.OnAccessibilityEventListener {
  private static final long TOAST_MS = 3500;

  // A type that Android adds later counts as a change until it is listed here.
  private static final int CHANGES_NOTHING =
      AccessibilityEvent.TYPE_ANNOUNCEMENT
          | AccessibilityEvent.TYPE_ASSIST_READING_CONTEXT
          | AccessibilityEvent.TYPE_GESTURE_DETECTION_END
          | AccessibilityEvent.TYPE_GESTURE_DETECTION_START
          | AccessibilityEvent.TYPE_NOTIFICATION_STATE_CHANGED
          | AccessibilityEvent.TYPE_TOUCH_EXPLORATION_GESTURE_END
          | AccessibilityEvent.TYPE_TOUCH_EXPLORATION_GESTURE_START
          | AccessibilityEvent.TYPE_TOUCH_INTERACTION_END
          | AccessibilityEvent.TYPE_TOUCH_INTERACTION_START
          | AccessibilityEvent.TYPE_VIEW_ACCESSIBILITY_FOCUSED
          | AccessibilityEvent.TYPE_VIEW_ACCESSIBILITY_FOCUS_CLEARED
          | AccessibilityEvent.TYPE_VIEW_HOVER_ENTER
          | AccessibilityEvent.TYPE_VIEW_HOVER_EXIT;

  private final Handler handler;
  private final Notifier notifier;
  private final AtomicInteger changes = new AtomicInteger();
  private volatile Node toast;

  private final Runnable expireToast =
      new Runnable() {
        @Override
        public void run() {
          toast = null;
          notifier.screenChanged();
        }
      };

  ScreenEvents(Handler handler, Notifier notifier) {
    this.handler = handler;
    this.notifier = notifier;
  }

  /** Returns the toast that is up, or null. */
  Node toast() {
    return toast;
  }

  /** Counts the events after which a view may differ. */
  int changes() {
    return changes.get();
  }

  @Override
  public void onAccessibilityEvent(AccessibilityEvent event) {
    if (isToast(event)) {
      toast = Node.ofToast(TextUtils.join(" ", event.getText()), event.getPackageName());
      handler.removeCallbacks(expireToast);
      handler.postDelayed(expireToast, TOAST_MS);
      notifier.screenChanged();
    } else if ((event.getEventType() & CHANGES_NOTHING) == 0) {
      changes.incrementAndGet();
      notifier.screenChanged();
    }
  }

  // Before Android 11 the class is Toast$TN.
  private static boolean isToast(AccessibilityEvent event) {
    return event.getEventType() == AccessibilityEvent.TYPE_NOTIFICATION_STATE_CHANGED
        && String.valueOf(event.getClassName()).startsWith(Node.TOAST_CLASS);
  }
}
