package uiwire.framework;

import android.app.IActivityManager;
import android.app.INotificationManager;
import android.app.ITransientNotification;
import android.app.trust.ITrustManager;
import android.content.ClipData;
import android.content.Context;
import android.content.IClipboard;
import android.content.pm.UserInfo;
import android.os.Binder;
import android.os.Build;
import android.os.Handler;
import android.os.Looper;
import android.os.PersistableBundle;
import android.os.RemoteException;
import android.view.selectiontoolbar.ISelectionToolbarManager;
import android.widget.Toast;
import android.widget.ToastPresenter;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.shadows.ShadowServiceManager;
import org.robolectric.util.ReflectionHelpers;

/**
 * The clipboard, the user in front, the lock, and the part of the notification service that shows
 * toasts.
 */
final class SmallServices {
  private static final long TOAST_MS = 3500;

  private static ClipData clip;

  private SmallServices() {}

  static void install() {
    ShadowServiceManager.addBinderService(
        Context.CLIPBOARD_SERVICE,
        IClipboard.class,
        Binders.implement(IClipboard.class, SmallServices::clipboard));
    ShadowServiceManager.addBinderService(
        Context.ACTIVITY_SERVICE,
        IActivityManager.class,
        Binders.implement(
            IActivityManager.class,
            (method, arguments) ->
                method.getName().equals("getCurrentUser")
                    ? new UserInfo(Faults.SECOND_USER.strikes() ? 10 : 0, "", 0)
                    : null));
    ShadowServiceManager.addBinderService(
        Context.TRUST_SERVICE,
        ITrustManager.class,
        Binders.implement(
            ITrustManager.class,
            (method, arguments) ->
                method.getName().equals("isDeviceLocked") ? Faults.LOCKED.strikes() : null));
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

  static synchronized void clearClipboard() {
    clip = null;
  }

  private static synchronized Object clipboard(Method method, Object[] arguments) {
    if (!method.getName().endsWith("etPrimaryClip")) {
      return null;
    }
    String caller = Binders.argument(String.class, arguments);
    if (!caller.equals("com.android.shell") || Faults.CLIPBOARD.strikes()) {
      throw new SecurityException("Package " + caller + " does not belong to 2000");
    }
    Object[] numbers = Arrays.stream(arguments).filter(Integer.class::isInstance).toArray();
    if (Arrays.stream(numbers).anyMatch(number -> !number.equals(0))) {
      Effects.add("clipboard of user and device " + Arrays.toString(numbers));
    }
    if (method.getName().equals("getPrimaryClip")) {
      return Faults.LOCKED.strikes() ? null : clip;
    }
    clip = Binders.marshal((ClipData) arguments[0], ClipData.CREATOR);
    PersistableBundle extras = clip.getDescription().getExtras();
    if (extras == null || !extras.getBoolean("com.android.systemui.SUPPRESS_CLIPBOARD_OVERLAY")) {
      Effects.add("clipboard preview");
    }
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
