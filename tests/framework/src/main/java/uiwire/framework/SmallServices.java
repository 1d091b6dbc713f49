package uiwire.framework;

import android.app.INotificationManager;
import android.app.ITransientNotification;
import android.content.ClipData;
import android.content.Context;
import android.content.IClipboard;
import android.os.Binder;
import android.os.Build;
import android.os.Handler;
import android.os.Looper;
import android.os.RemoteException;
import android.view.selectiontoolbar.ISelectionToolbarManager;
import android.widget.Toast;
import android.widget.ToastPresenter;
import java.lang.reflect.Method;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.shadows.ShadowServiceManager;
import org.robolectric.util.ReflectionHelpers;

/** The clipboard service, and the part of the notification service that shows toasts. */
final class SmallServices {
  private static final long TOAST_MS = 3500;

  private static ClipData clip;

  private SmallServices() {}

  static void install() {
    ShadowServiceManager.addBinderService(
        Context.CLIPBOARD_SERVICE,
        IClipboard.class,
        Binders.implement(IClipboard.class, SmallServices::clipboard));
    if (Build.VERSION.SDK_INT >= 37) {
      // A field looks for this before it shows Cut, Copy and Paste.
      ShadowServiceManager.addBinderService(
          "selection_toolbar",
          ISelectionToolbarManager.class,
          Binders.implement(ISelectionToolbarManager.class, (method, arguments) -> null));
    }
    ReflectionHelpers.setStaticField(
        Toast.class,
        "sService",
        Binders.implement(INotificationManager.class, SmallServices::notifications));
  }

  private static synchronized Object clipboard(Method method, Object[] arguments) {
    if (!method.getName().endsWith("etPrimaryClip")) {
      return null;
    }
    String caller = Binders.argument(String.class, arguments);
    if (!caller.equals("com.android.shell") || Faults.CLIPBOARD.strikes()) {
      throw new SecurityException("Package " + caller + " does not belong to 2000");
    }
    if (method.getName().equals("getPrimaryClip")) {
      return clip;
    }
    clip = Binders.marshal((ClipData) arguments[0], ClipData.CREATOR);
    return null;
  }

  private static Object notifications(Method method, Object[] arguments) throws RemoteException {
    if (method.getName().equals("enqueueToast")) {
      ITransientNotification toast = Binders.argument(ITransientNotification.class, arguments);
      toast.show(new Binder());
      Method hide = Binders.method(ITransientNotification.class, "hide");
      new Handler(Looper.getMainLooper()).postDelayed(() -> Binders.call(hide, toast), TOAST_MS);
    } else if (method.getName().equals("enqueueTextToast")) {
      // From API 30 the system draws a text toast. Here it only sends that toast's event.
      Context context = RuntimeEnvironment.getApplication();
      String owner = (String) arguments[0];
      new ToastPresenter(context, AccessibilityRouter.SERVICE, null, context.getPackageName())
          .trySendAccessibilityEvent(
              ToastPresenter.getTextToastView(context, (CharSequence) arguments[2]), owner);
    }
    return method.getReturnType() == boolean.class ? true : null;
  }
}
