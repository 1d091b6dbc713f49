package uiwire.framework;

import java.io.IOException;
import java.io.OutputStream;
import org.junit.runner.JUnitCore;
import org.junit.runner.notification.Failure;

/** Starts {@link Phone} inside Robolectric's sandbox, and ends the JVM when stdin closes. */
public final class Launcher {
  private Launcher() {}

  public static void main(String[] args) {
    // Stdout is for the ready line alone.
    System.setOut(System.err);
    System.setProperty("robolectric.useRealAni", "true");
    // Without this, every dialog and popup fills the screen from its top left corner.
    System.setProperty("robolectric.windowManager.useRequestedSize", "true");
    Thread.ofPlatform().start(Launcher::exitWithStdin);
    for (Failure failure : JUnitCore.runClasses(Phone.class).getFailures()) {
      failure.getException().printStackTrace();
    }
    System.exit(1);
  }

  private static void exitWithStdin() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      // The same as its end.
    }
    System.exit(0);
  }
}
