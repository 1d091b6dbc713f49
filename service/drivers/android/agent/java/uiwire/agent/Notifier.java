package uiwire.agent;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CountDownLatch;

/** Writes stdout, on a thread of its own so that a slow reader holds up nothing else. */
final class Notifier extends Thread {
  private static final long INTERVAL_MS = 20;

  private final OutputStream stdout;
  private final CountDownLatch done;
  private final Object lock = new Object();
  private boolean pending;

  Notifier(OutputStream stdout, CountDownLatch done) {
    super("notifier");
    this.stdout = stdout;
    this.done = done;
  }

  void screenChanged() {
    synchronized (lock) {
      pending = true;
      lock.notifyAll();
    }
  }

  @Override
  public void run() {
    try {
      write("ready\n");
      for (long number = 1; ; number++) {
        awaitChange();
        write("changed " + number + "\n");
        Thread.sleep(INTERVAL_MS);
      }
    } catch (IOException | InterruptedException e) {
      done.countDown();
    }
  }

  private void awaitChange() throws InterruptedException {
    synchronized (lock) {
      while (!pending) {
        lock.wait();
      }
      pending = false;
    }
  }

  private void write(String line) throws IOException {
    stdout.write(line.getBytes(StandardCharsets.UTF_8));
  }
}
