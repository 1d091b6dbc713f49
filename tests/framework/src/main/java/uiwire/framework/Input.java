package uiwire.framework;

import android.app.UiAutomationConnection;
import android.hardware.input.InputManager;
import android.os.Build;
import android.view.InputEvent;
import android.view.InputEventReceiver;
import android.view.KeyCharacterMap;
import android.view.KeyEvent;
import android.view.MotionEvent;
import android.view.VelocityTracker;
import android.view.ViewRootImpl;
import android.view.WindowManager.LayoutParams;
import java.nio.CharBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.json.JSONArray;
import org.robolectric.annotation.Implementation;
import org.robolectric.annotation.Implements;
import org.robolectric.shadows.ShadowInputManager;
import org.robolectric.shadows.ShadowKeyCharacterMap;
import org.robolectric.shadows.ShadowVelocityTracker;
import org.robolectric.util.ReflectionHelpers;
import org.robolectric.util.ReflectionHelpers.ClassParameter;

/** The input dispatcher: it picks a window, and hands the event to that window's input stages. */
public final class Input {
  private static final int MAX_LOGGED = 10_000;

  // Both belong to the main thread.
  private static final Deque<JSONArray> log = new ArrayDeque<>();
  private static WindowStack.Window touched;

  private Input() {}

  @Implements(value = UiAutomationConnection.class, isInAndroidSdk = false)
  public static class Injection {
    @Implementation(maxSdk = 30)
    protected boolean injectInputEvent(InputEvent event, boolean sync) {
      if (Build.VERSION.SDK_INT >= 29) {
        Effects.add("waited for animations");
      }
      return inject(event, sync);
    }

    @Implementation(minSdk = 31)
    protected boolean injectInputEvent(InputEvent event, boolean sync, boolean waitForAnimations) {
      if (waitForAnimations) {
        Effects.add("waited for animations");
      }
      return inject(event, sync);
    }
  }

  @Implements(InputManager.class)
  public static class Manager extends ShadowInputManager {
    @Implementation
    @Override
    protected boolean injectInputEvent(InputEvent event, int mode) {
      return inject(event, mode != InputManager.INJECT_INPUT_EVENT_MODE_ASYNC);
    }
  }

  private static boolean inject(InputEvent event, boolean sync) {
    if (Faults.INPUT.strikes()) {
      throw new SecurityException("Injecting input events requires the INJECT_EVENTS permission");
    }
    if (sync) {
      return MainThread.call(() -> dispatch(event));
    }
    MainThread.post(() -> dispatch(event));
    return true;
  }

  /** Robolectric's key map claims to have a key for every character. */
  @Implements(KeyCharacterMap.class)
  public static class KeyMap extends ShadowKeyCharacterMap {
    @Implementation
    protected static KeyEvent[] nativeGetEvents(long pointer, char[] text) {
      return CharBuffer.wrap(text).chars().allMatch(c -> c < 0x7F)
          ? ShadowKeyCharacterMap.nativeGetEvents(pointer, text)
          : null;
    }
  }

  /** Adds Android's rule that a move after a gap of 40 ms starts from rest. */
  @Implements(VelocityTracker.class)
  public static class Velocity extends ShadowVelocityTracker {
    private static final long STOPPED_MS = 40;

    private long lastEventTime;

    @Implementation
    @Override
    protected void addMovement(MotionEvent event) {
      if (event.getAction() == MotionEvent.ACTION_MOVE
          && event.getEventTime() - lastEventTime >= STOPPED_MS) {
        clear();
      }
      lastEventTime = event.getEventTime();
      super.addMovement(event);
    }
  }

  /** Returns the events since the last call, as JSON: [action, time, details...] for each. */
  static String takeLog() {
    String json = new JSONArray(log).toString();
    log.clear();
    return json;
  }

  private static boolean dispatch(InputEvent event) {
    record(event);
    if (event instanceof MotionEvent touch) {
      return dispatchTouch(touch);
    }
    WindowStack.Window focused = WindowStack.focused();
    if (focused != null) {
      deliver(focused, event);
    }
    return focused != null;
  }

  private static boolean dispatchTouch(MotionEvent event) {
    if (event.getAction() == MotionEvent.ACTION_DOWN) {
      touched = pickWindow(event);
    } else if (touched != null && touched.root().getView() == null) {
      Effects.add("touch lost its window");
      touched = null;
    }
    if (touched != null) {
      deliver(touched, inWindow(touched, event));
    }
    return touched != null;
  }

  private static WindowStack.Window pickWindow(MotionEvent down) {
    for (WindowStack.Window window : WindowStack.reachable()) {
      if (window.modal() || window.bounds().contains((int) down.getX(), (int) down.getY())) {
        return window;
      }
      if (window.has(LayoutParams.FLAG_WATCH_OUTSIDE_TOUCH)) {
        MotionEvent outside = inWindow(window, down);
        outside.setAction(MotionEvent.ACTION_OUTSIDE);
        deliver(window, outside);
      }
    }
    return null;
  }

  private static MotionEvent inWindow(WindowStack.Window window, MotionEvent event) {
    MotionEvent copy = MotionEvent.obtain(event);
    copy.offsetLocation(-window.bounds().left, -window.bounds().top);
    return copy;
  }

  private static void deliver(WindowStack.Window window, InputEvent event) {
    ReflectionHelpers.callInstanceMethod(
        ViewRootImpl.class,
        window.root(),
        "enqueueInputEvent",
        ClassParameter.from(InputEvent.class, event),
        ClassParameter.from(InputEventReceiver.class, null),
        ClassParameter.from(int.class, 0),
        /* processImmediately */ ClassParameter.from(boolean.class, true));
  }

  private static void record(InputEvent event) {
    List<Object> entry = new ArrayList<>();
    if (event instanceof MotionEvent touch) {
      entry.add(MotionEvent.actionToString(touch.getAction()));
      entry.add(touch.getEventTime());
      for (int i = 0; i < touch.getPointerCount(); i++) {
        entry.add(
            new JSONArray(
                List.of(
                    touch.getPointerId(i), Math.round(touch.getX(i)), Math.round(touch.getY(i)))));
      }
    } else if (event instanceof KeyEvent key) {
      entry.add(key.getAction() == KeyEvent.ACTION_DOWN ? "KEY_DOWN" : "KEY_UP");
      entry.add(key.getEventTime());
      entry.add(key.getKeyCode());
    }
    log.add(new JSONArray(entry));
    if (log.size() > MAX_LOGGED) {
      log.remove();
    }
  }
}
