package uiwire.agent;

import android.os.Handler;
import android.os.HandlerThread;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CountDownLatch;

/** Starts the agent's parts, and stops them when stdin ends or stdout breaks. */
public final class Agent {
  private Agent() {}

  /** Returns the exit status. */
  public static int run(String[] args, InputStream stdin, OutputStream stdout) {
    if (args.length != 1) {
      return fail(stdout, "usage: uiwire.agent.Main SOCKETNAME");
    }
    HandlerThread events = new HandlerThread("events");
    events.start();
    CountDownLatch done = new CountDownLatch(1);
    Notifier notifier = new Notifier(stdout, done);
    ScreenEvents listener = new ScreenEvents(new Handler(events.getLooper()), notifier);
    try (Automation automation = Automation.connect(events.getLooper(), listener);
        Server server = new Server(args[0], new Commands(automation, listener), done)) {
      server.start();
      notifier.start();
      watch(stdin, done);
      done.await();
      return 0;
    } catch (IOException | InterruptedException | RuntimeException | LinkageError e) {
      String why = e.getCause() == null ? e.toString() : e + ": " + e.getCause();
      return fail(stdout, why.contains("already registered") ? "already registered" : why);
    } finally {
      notifier.interrupt();
      events.quit();
    }
  }

  private static void watch(final InputStream stdin, final CountDownLatch done) {
    new Thread("stdin") {
      @Override
      public void run() {
        try {
          byte[] ignored = new byte[256];
          while (stdin.read(ignored) >= 0) {}
        } catch (IOException e) {
          // The same as its end.
        }
        done.countDown();
      }
    }.start();
  }

  private static int fail(OutputStream stdout, String why) {
    String line = "failed: " + why.replaceAll("\\s+", " ") + "\n";
    try {
      stdout.write(line.getBytes(StandardCharsets.UTF_8));
    } catch (IOException e) {
      // Nobody is left to tell.
    }
    return 1;
  }
}
