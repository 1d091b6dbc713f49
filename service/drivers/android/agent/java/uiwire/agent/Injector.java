package uiwire.agent;

import android.os.Bundle;
import android.os.SystemClock;
import android.view.InputDevice;
import android.view.InputEvent;
import android.view.KeyCharacterMap;
import android.view.KeyEvent;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityNodeInfo.AccessibilityAction;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import uiwire.agent.Failure.Code;

/** Sends the input of one request, and knows whether any of it may have reached the phone. */
final class Injector {
  private final Automation automation;
  private final CountDownLatch hungUp;
  private boolean sent;

  Injector(Automation automation, CountDownLatch hungUp) {
    this.automation = automation;
    this.hungUp = hungUp;
  }

  boolean hasSent() {
    return sent;
  }

  /** Waits, and fails as soon as the client is gone, so that no input outlives its request. */
  void pause(long nanos) throws Failure, InterruptedException {
    if (hungUp.await(nanos, TimeUnit.NANOSECONDS)) {
      throw new Failure(Code.FAILED, "the connection was closed");
    }
  }

  void send(InputEvent event, boolean sync) throws Failure {
    if (!trySend(event, sync)) {
      throw new Failure(Code.FAILED, "Android did not deliver an event");
    }
  }

  /** Returns false if Android did not deliver the event. */
  boolean trySend(InputEvent event, boolean sync) throws Failure {
    boolean first = !sent;
    sent = true;
    try {
      return automation.inject(event, sync);
    } catch (SecurityException e) {
      sent = !first;
      throw new Failure(
          first ? Code.DENIED : Code.FAILED, "Android does not let the shell inject input");
    }
  }

  /** Tries to release what a failure left held down. The reply is about that failure. */
  void release(InputEvent event) {
    try {
      if (sent) {
        automation.inject(event, true);
      }
    } catch (RuntimeException e) {
      // There is nothing more to try.
    }
  }

  void press(int code) throws Failure, InterruptedException {
    sendKeys(new KeyEvent(KeyEvent.ACTION_DOWN, code), new KeyEvent(KeyEvent.ACTION_UP, code));
  }

  void sendKeys(KeyEvent... keys) throws Failure, InterruptedException {
    int next = 0;
    try {
      for (; next < keys.length; next++) {
        pause(0);
        // Each waits for the app, because Android drops keys that have queued for too long.
        send(stamped(keys[next]), true);
      }
    } finally {
      // A key that stays down repeats. The next run of ups releases it and its modifiers.
      while (next < keys.length && keys[next].getAction() == KeyEvent.ACTION_DOWN) {
        next++;
      }
      for (; next < keys.length && keys[next].getAction() == KeyEvent.ACTION_UP; next++) {
        release(stamped(keys[next]));
      }
    }
  }

  private static KeyEvent stamped(KeyEvent key) {
    long now = SystemClock.uptimeMillis();
    return new KeyEvent(
        now,
        now,
        key.getAction(),
        key.getKeyCode(),
        /* repeat= */ 0,
        key.getMetaState(),
        KeyCharacterMap.VIRTUAL_KEYBOARD,
        /* scancode= */ 0,
        /* flags= */ 0,
        InputDevice.SOURCE_KEYBOARD);
  }

  void perform(AccessibilityNodeInfo view, AccessibilityAction action, Bundle arguments)
      throws Failure, InterruptedException {
    if (!tryPerform(view, action, arguments)) {
      throw new Failure(Code.REJECTED, "the view refused the action");
    }
  }

  boolean tryPerform(AccessibilityNodeInfo view, AccessibilityAction action, Bundle arguments)
      throws Failure, InterruptedException {
    pause(0);
    sent = true;
    return view.performAction(action.getId(), arguments);
  }
}
