package uiwire.agent;

import android.os.Looper;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;

/** The entry point for {@code app_process / uiwire.agent.Main SOCKETNAME}. */
public final class Main {
  private Main() {}

  public static void main(final String[] args) {
    // The accessibility client needs a main looper, and app_process makes none.
    Looper.prepareMainLooper();
    new Thread("agent") {
      @Override
      public void run() {
        // System.out would hide a broken pipe. Framework threads outlive this one, hence exit().
        System.exit(
            Agent.run(
                args,
                new FileInputStream(FileDescriptor.in),
                new FileOutputStream(FileDescriptor.out)));
      }
    }.start();
    Looper.loop();
  }
}
