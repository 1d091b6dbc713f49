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
  private static final long FIRST_ROOT_MS = 2000;
  private static final long FIRST_ROOT_POLL_MS = 20;

  private Agent() {}

  /** Returns the exit status. Only the end of the process releases UiAutomation. */
  public static int run(String[] args, InputStream stdin, OutputStream stdout) {
    if (args.length != 1) {
      return fail(stdout, "usage: uiwire.agent.Main SOCKETNAME");
    }
    HandlerThread events = new HandlerThread("events");
    events.start();
    CountDownLatch done = new CountDownLatch(1);
    Notifier notifier = new Notifier(stdout, done);
    ScreenEvents listener = new ScreenEvents(new Handler(events.getLooper()), notifier);
    try {
      Automation automation = Automation.connect(events.getLooper(), listener);
      awaitFirstRoot(automation);
      try (Server server = new Server(args[0], new Commands(automation, listener), done)) {
        server.start();
        notifier.start();
        watch(stdin, done);
        done.await();
        return 0;
      }
    } catch (IOException | InterruptedException | RuntimeException | LinkageError e) {
      String why = e.getCause() == null ? e.toString() : e + ": " + e.getCause();
      return fail(stdout, why.contains("already registered") ? "already registered" : why);
    } finally {
      notifier.interrupt();
      events.quit();
    }
  }

  // An app registers its windows some time after accessibility comes on. The wait has its own
  // thread because one query to an app that hangs takes 5 s.
  private static void awaitFirstRoot(final Automation automation) throws InterruptedException {
    Thread poll =
        new Thread("first root") {
          @Override
          public void run() {
            try {
              while (automation.activeRoot() == null) {
                Thread.sleep(FIRST_ROOT_POLL_MS);
              }
            } catch (InterruptedException | RuntimeException e) {
              // The first request will say what is wrong.
            }
          }
        };
    poll.start();
    poll.join(FIRST_ROOT_MS);
    poll.interrupt();
    automation.relistWindows();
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
