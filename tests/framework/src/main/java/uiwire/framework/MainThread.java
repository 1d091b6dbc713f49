package uiwire.framework;

import android.os.Looper;
import android.view.Choreographer;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.robolectric.Shadows;
import org.robolectric.shadows.ShadowChoreographer;

/** Runs the app's main looper, with Robolectric's clock following the wall clock. */
final class MainThread {
  private static final long TICK_MS = 4;

  // The clock loses the time of a longer stall, or a JVM that is loading classes would turn a
  // tap into a long press.
  private static final long MAX_ADVANCE_MS = 50;

  private static final BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();

  private MainThread() {}

  static void install() {
    // Otherwise every frame advances the clock, and an animation runs to its end at once.
    ShadowChoreographer.setPaused(true);
    ShadowChoreographer.setFrameDelay(Duration.ofMillis(16));
  }

  /** Never returns. Calls {@code onFirstWindow} once there is something on the screen. */
  static void loop(Runnable onFirstWindow) {
    boolean started = false;
    long advancedTo = System.nanoTime();
    while (true) {
      runNextTask();
      long elapsed = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - advancedTo);
      advancedTo += TimeUnit.MILLISECONDS.toNanos(elapsed);
      Shadows.shadowOf(Looper.getMainLooper())
          .idleFor(Duration.ofMillis(Math.min(elapsed, MAX_ADVANCE_MS)));
      WindowStack.update();
      if (!started && WindowStack.focused() != null) {
        started = true;
        onFirstWindow.run();
      }
    }
  }

  private static void runNextTask() {
    try {
      Runnable task = tasks.poll(TICK_MS, TimeUnit.MILLISECONDS);
      if (task != null) {
        task.run();
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static void post(Runnable task) {
    tasks.add(task);
  }

  /** Has the looper's messages run now, not at the next tick. */
  static void wake() {
    post(() -> {});
  }

  /** Waits for two frames: one lays out what was just added, and the next lists its windows. */
  static void awaitLayout() {
    for (int i = 0; i < 2; i++) {
      CompletableFuture<Long> frame = new CompletableFuture<>();
      post(() -> Choreographer.getInstance().postFrameCallback(frame::complete));
      frame.join();
    }
  }

  static void run(Runnable task) {
    call(
        () -> {
          task.run();
          return null;
        });
  }

  static <T> T call(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    post(future);
    try {
      return future.get();
    } catch (ExecutionException | InterruptedException e) {
      e.printStackTrace();
      throw new IllegalStateException(e);
    }
  }
}
