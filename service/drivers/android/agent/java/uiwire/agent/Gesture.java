package uiwire.agent;

import android.os.SystemClock;
import android.view.InputDevice;
import android.view.MotionEvent;
import android.view.MotionEvent.PointerCoords;
import android.view.MotionEvent.PointerProperties;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Plays contacts as touchscreen events, in real time. */
final class Gesture {
  private static final int MAX_CONTACTS = 10;
  private static final int STEP_MS = 8;

  // Android takes a gap of 40 ms to mean that the finger had stopped.
  private static final int MAX_STEP_MS = 32;

  private final Injector injector;
  private final boolean oneContact;
  private final List<Contact> waiting = new ArrayList<>();
  private final List<Finger> down = new ArrayList<>(); // By rising id.

  private int time; // In the contacts' milliseconds.
  private long originNanos; // When `time` was 0.
  private long originUptime; // The same, on the clock that events carry.
  private long downUptime;

  private static final class Finger {
    final Contact contact;
    final PointerProperties properties = new PointerProperties();
    PointerCoords position;
    boolean hasMoved;

    Finger(Contact contact, int id) {
      this.contact = contact;
      properties.id = id;
      properties.toolType = MotionEvent.TOOL_TYPE_FINGER;
      position = contact.firstPosition();
    }
  }

  Gesture(List<?> contacts, Injector injector) throws Failure {
    this.injector = injector;
    this.oneContact = contacts.size() == 1;
    if (contacts.isEmpty() || contacts.size() > MAX_CONTACTS) {
      throw Request.bad("a touch needs 1 to 10 contacts");
    }
    for (Object contact : contacts) {
      waiting.add(new Contact(contact));
    }
  }

  void perform() throws Failure, InterruptedException {
    setClocks();
    try {
      while (!waiting.isEmpty() || !down.isEmpty()) {
        time = nextTime();
        injector.pause(originNanos + TimeUnit.MILLISECONDS.toNanos(time) - System.nanoTime());
        move();
        liftFinished();
        putDownDue();
      }
    } finally {
      if (!down.isEmpty()) {
        injector.release(event(MotionEvent.ACTION_CANCEL, SystemClock.uptimeMillis()));
      }
    }
  }

  private void setClocks() {
    originNanos = System.nanoTime() - TimeUnit.MILLISECONDS.toNanos(time);
    originUptime = SystemClock.uptimeMillis() - time;
  }

  // A phone that falls behind skips steps, but never one of the points that it was given.
  private int nextTime() {
    int elapsed = (int) TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - originNanos);
    int step = Math.max(STEP_MS, Math.min(elapsed - time, MAX_STEP_MS));
    int next = down.isEmpty() ? Integer.MAX_VALUE : time + step;
    for (Finger finger : down) {
      next = Math.min(next, finger.contact.nextPointTime(time));
    }
    for (Contact contact : waiting) {
      next = Math.min(next, contact.start());
    }
    return next;
  }

  private void move() throws Failure {
    boolean due = false;
    for (Finger finger : down) {
      PointerCoords position = finger.contact.positionAt(time);
      boolean moved = position.x != finger.position.x || position.y != finger.position.y;
      finger.hasMoved |= moved;
      // Older levels take a fling's speed from moves alone, so only a move shows that it rested.
      due |= moved || (finger.hasMoved && finger.contact.end() <= time);
      finger.position = position;
    }
    if (due) {
      send(MotionEvent.ACTION_MOVE, false);
    }
  }

  private void liftFinished() throws Failure {
    for (int i = down.size() - 1; i >= 0; i--) {
      if (down.get(i).contact.end() <= time) {
        // The last event waits for the app, so that the next read sees what it did.
        boolean only = down.size() == 1;
        if (oneContact && !down.get(i).hasMoved) {
          // The down was delivered. If it closed its window, as outside a menu, the up has no
          // target. In any other gesture, that may mean that moves or taps were lost.
          injector.trySend(event(MotionEvent.ACTION_UP, originUptime + time), true);
        } else {
          send(
              only ? MotionEvent.ACTION_UP : forPointer(MotionEvent.ACTION_POINTER_UP, i),
              only && waiting.isEmpty());
        }
        down.remove(i);
      }
    }
  }

  private void putDownDue() throws Failure {
    for (Contact contact : new ArrayList<>(waiting)) {
      if (contact.start() <= time) {
        waiting.remove(contact);
        putDown(contact);
      }
    }
  }

  private void putDown(Contact contact) throws Failure {
    int id = 0;
    while (id < down.size() && down.get(id).properties.id == id) {
      id++;
    }
    down.add(id, new Finger(contact, id));
    if (down.size() > 1) {
      send(forPointer(MotionEvent.ACTION_POINTER_DOWN, id), false);
      return;
    }
    // Only an event that waits for the app reports a refusal, so the first one does. The time
    // that takes must not come out of a long press.
    boolean first = !injector.hasSent();
    downUptime = originUptime + time;
    send(MotionEvent.ACTION_DOWN, first);
    if (first) {
      setClocks();
    }
  }

  private static int forPointer(int action, int index) {
    return action | index << MotionEvent.ACTION_POINTER_INDEX_SHIFT;
  }

  // An event carries its planned time, so a fling's speed does not depend on the phone's load.
  private void send(int action, boolean sync) throws Failure {
    injector.send(event(action, originUptime + time), sync);
  }

  private MotionEvent event(int action, long uptime) {
    PointerProperties[] properties = new PointerProperties[down.size()];
    PointerCoords[] positions = new PointerCoords[down.size()];
    for (int i = 0; i < down.size(); i++) {
      properties[i] = down.get(i).properties;
      positions[i] = down.get(i).position;
    }
    return MotionEvent.obtain(
        downUptime,
        uptime,
        action,
        down.size(),
        properties,
        positions,
        /* metaState= */ 0,
        /* buttonState= */ 0,
        /* xPrecision= */ 1,
        /* yPrecision= */ 1,
        /* deviceId= */ 0,
        /* edgeFlags= */ 0,
        InputDevice.SOURCE_TOUCHSCREEN,
        /* flags= */ 0);
  }
}
