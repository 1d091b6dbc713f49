package uiwire.framework;

import android.accessibilityservice.AccessibilityServiceInfo;
import android.accessibilityservice.IAccessibilityServiceClient;
import android.os.Binder;
import android.os.RemoteException;
import android.view.accessibility.AccessibilityEvent;
import android.view.accessibility.AccessibilityManager;
import android.view.accessibility.IAccessibilityInteractionConnection;
import android.view.accessibility.IAccessibilityManager;
import com.android.internal.util.IntPair;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.Shadows;
import org.robolectric.shadows.ShadowServiceManager;
import org.robolectric.util.ReflectionHelpers;

/** The accessibility manager of system_server: it joins the app's windows to one UiAutomation. */
final class AccessibilityRouter {
  static final IAccessibilityManager SERVICE =
      Binders.implement(IAccessibilityManager.class, AccessibilityRouter::handle);

  private record App(Object windowToken, IAccessibilityInteractionConnection connection) {}

  private static final Map<Integer, App> apps = new ConcurrentHashMap<>();
  private static IAccessibilityServiceClient client;
  private static Thread owner;
  private static int connectionId;
  private static int lastWindowId;

  private AccessibilityRouter() {}

  static void install() {
    ShadowServiceManager.addBinderService("accessibility", IAccessibilityManager.class, SERVICE);
    AccessibilityManager manager =
        RuntimeEnvironment.getApplication().getSystemService(AccessibilityManager.class);
    ReflectionHelpers.setField(manager, "mService", SERVICE);
    ReflectionHelpers.setField(manager, "mRelevantEventTypes", AccessibilityEvent.TYPES_ALL_MASK);
    Shadows.shadowOf(manager).setEnabled(true);
  }

  /** Returns null if the window is gone. */
  static IAccessibilityInteractionConnection app(int windowId) {
    App app = apps.get(windowId);
    return app == null ? null : app.connection;
  }

  /** Android releases UiAutomation when its owner dies. The calling thread stands for a process. */
  static synchronized void processEnded() {
    if (owner == Thread.currentThread()) {
      client = null;
    }
  }

  static void windowsChanged() {
    deliver(AccessibilityEvent.obtain(AccessibilityEvent.TYPE_WINDOWS_CHANGED));
  }

  private static synchronized Object handle(Method method, Object[] arguments)
      throws RemoteException {
    switch (method.getName()) {
      case "addClient" -> {
        return IntPair.of(
            AccessibilityManager.STATE_FLAG_ACCESSIBILITY_ENABLED,
            AccessibilityEvent.TYPES_ALL_MASK);
      }
      case "addAccessibilityInteractionConnection" -> {
        var connection = Binders.argument(IAccessibilityInteractionConnection.class, arguments);
        apps.put(++lastWindowId, new App(arguments[0], connection));
        return lastWindowId;
      }
      case "removeAccessibilityInteractionConnection" ->
          apps.values().removeIf(app -> app.windowToken == arguments[0]);
      case "registerUiTestAutomationService" -> register(arguments);
      case "unregisterUiTestAutomationService" -> {
        Effects.add("rotation rewritten");
        client = null;
      }
      case "sendAccessibilityEvent" -> deliver((AccessibilityEvent) arguments[0]);
      default -> {}
    }
    return null;
  }

  private static void register(Object[] arguments) throws RemoteException {
    if (client != null) {
      throw new IllegalStateException("UiAutomationService " + client + "already registered!");
    }
    client = Binders.argument(IAccessibilityServiceClient.class, arguments);
    owner = Thread.currentThread();
    AccessibilityServiceInfo info = Binders.argument(AccessibilityServiceInfo.class, arguments);
    client.init(new ServiceConnection(++connectionId, info).binder(), connectionId, new Binder());
  }

  private static synchronized void deliver(AccessibilityEvent sent) {
    if (client == null) {
      return;
    }
    AccessibilityEvent event = Binders.marshal(sent, AccessibilityEvent.CREATOR);
    event.setSealed(false);
    event.setConnectionId(connectionId);
    event.setSealed(true);
    try {
      client.onAccessibilityEvent(event, true);
    } catch (RemoteException e) {
      throw new IllegalStateException(e);
    }
  }
}
