package uiwire.agent;

import android.os.Looper;
import android.os.Process;
import android.system.ErrnoException;
import android.system.Os;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;

/** The entry point for {@code app_process / uiwire.agent.Main SOCKETNAME}. */
public final class Main {
  private Main() {}

  public static void main(final String[] args) {
    dropRoot();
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

  // The clipboard service wants a package that belongs to the caller, and root has none. A uid is
  // set for one thread, so this comes before the agent starts any.
  private static void dropRoot() {
    try {
      if (Os.getuid() == Process.ROOT_UID) {
        Os.setuid(Process.SHELL_UID);
      }
    } catch (ErrnoException e) {
      // All but the clipboard works as root.
    }
  }
}
