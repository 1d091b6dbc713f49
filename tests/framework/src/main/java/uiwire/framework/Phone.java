package uiwire.framework;

import android.os.Build;
import android.util.Pools;
import android.view.accessibility.AccessibilityNodeInfo;
import com.example.demo.DemoActivity;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.android.controller.ActivityController;
import org.robolectric.annotation.Config;
import org.robolectric.annotation.GraphicsMode;
import org.robolectric.shadows.ShadowDisplayManager;
import org.robolectric.util.ReflectionHelpers;

/**
 * The framework phone. Views, accessibility in the app, UiAutomation and its cache are Android's.
 * What system_server and the kernel would do is ours. It is a JUnit test that never ends, because
 * that is the way into Robolectric.
 */
@RunWith(RobolectricTestRunner.class)
@GraphicsMode(GraphicsMode.Mode.NATIVE)
@Config(
    sdk = Config.ALL_SDKS,
    qualifiers = "w360dp-h800dp-xxhdpi",
    shadows = {
      AbstractSockets.Listener.class,
      AbstractSockets.Stream.class,
      Input.Injection.class,
      Input.KeyMap.class,
      Input.Manager.class,
      Input.Velocity.class,
      Unshadowed.NodeInfo.class,
      Unshadowed.Record.class,
      Unshadowed.SelectionPosition.class,
      Unshadowed.Toasts.class,
      Unshadowed.Automation.class,
      Unshadowed.WindowInfo.class
    })
public final class Phone {
  private ActivityController<DemoActivity> app;
  private Integer secondDisplay;

  @Test
  public void run() throws IOException {
    // Views keep old behaviour for an app that targets an old level, as one with no manifest does.
    RuntimeEnvironment.getApplication().getApplicationInfo().targetSdkVersion =
        Build.VERSION.SDK_INT;
    turnOffNodePool();
    AccessibilityRouter.install();
    SmallServices.install();
    MainThread.install();
    restart();
    Port port = new Port(this);
    MainThread.loop(
        () -> {
          PrintStream stdout = new PrintStream(new FileOutputStream(FileDescriptor.out), true);
          stdout.println("framework phone ready " + port.start());
        });
  }

  // Before API 33 each process reuses nodes from a pool. Here the app and the agent would share
  // one, so a node that one side has recycled could be sealed while the other fills it in.
  private static void turnOffNodePool() {
    if (Build.VERSION.SDK_INT >= 33) {
      return;
    }
    ReflectionHelpers.setStaticField(
        AccessibilityNodeInfo.class,
        "sPool",
        new Pools.SynchronizedPool<AccessibilityNodeInfo>(1) {
          @Override
          public AccessibilityNodeInfo acquire() {
            return null;
          }

          @Override
          public boolean release(AccessibilityNodeInfo node) {
            return false;
          }
        });
  }

  static void setDebuggable(boolean debuggable) {
    ReflectionHelpers.setStaticField(Build.class, "IS_DEBUGGABLE", debuggable);
  }

  void addDisplay() {
    secondDisplay = ShadowDisplayManager.addDisplay("w960dp-h540dp");
  }

  void restart() {
    Faults.clear();
    SmallServices.clearClipboard();
    setDebuggable(false);
    if (secondDisplay != null) {
      ShadowDisplayManager.removeDisplay(secondDisplay);
      secondDisplay = null;
    }
    if (app != null) {
      app.pause().stop().destroy();
    }
    app = Robolectric.buildActivity(DemoActivity.class).setup();
    WindowStack.update();
  }

  void show(String screen) {
    app.get().show(screen);
  }
}
