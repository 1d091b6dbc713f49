package uiwire;

import java.time.Duration;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Times an action, so that a capture that it took may answer an expect straight after it. */
final class LastAction {
  private static final long FRAME_NANOS = 16_000_000;

  LongSupplier nanos = System::nanoTime;

  // Null once another call has begun. Only this thread uses the times.
  private Thread thread;
  private long began;
  private long returned;

  <R> R time(Supplier<R> action) {
    begin();
    R reply = action.get();
    end();
    return reply;
  }

  synchronized void forget() {
    thread = null;
  }

  /** Returns the time since it began, if it succeeded on this thread within the last frame. */
  synchronized Optional<Duration> age() {
    long now = nanos.getAsLong();
    return thread == Thread.currentThread() && now - returned <= FRAME_NANOS
        ? Optional.of(Duration.ofNanos(now - began))
        : Optional.empty();
  }

  private synchronized void begin() {
    thread = Thread.currentThread();
    began = nanos.getAsLong();
    returned = began - FRAME_NANOS - 1; // So it stays, if the action fails.
  }

  private synchronized void end() {
    if (thread == Thread.currentThread()) {
      returned = nanos.getAsLong();
    }
  }
}
