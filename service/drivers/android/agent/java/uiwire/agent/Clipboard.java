package uiwire.agent;

import android.app.IActivityManager;
import android.app.trust.ITrustManager;
import android.content.ClipData;
import android.content.Context;
import android.content.IClipboard;
import android.content.pm.UserInfo;
import android.os.PersistableBundle;
import android.os.RemoteException;
import android.os.ServiceManager;
import android.os.UserHandle;
import java.lang.reflect.Method;
import java.util.Arrays;
import uiwire.agent.Failure.Code;

/** Calls the clipboard service directly, since ClipboardManager needs a Context. */
final class Clipboard {
  private static final String SHELL_PACKAGE = "com.android.shell";

  // Without this, Android 13 and later show the text in a preview that covers part of the app.
  private static final String NO_PREVIEW = "com.android.systemui.SUPPRESS_CLIPBOARD_OVERLAY";

  private Clipboard() {}

  private static String get() throws Failure {
    ClipData clip = (ClipData) call("getPrimaryClip", null);
    return clip == null || clip.getItemCount() == 0 ? "" : Node.string(clip.getItemAt(0).getText());
  }

  /** As {@link #get}, but a clipboard that cannot be read is denied, whatever the cause. */
  static String getOrDeny() throws Failure {
    String text;
    try {
      text = get();
    } catch (Failure e) {
      throw new Failure(Code.DENIED, e.getMessage());
    }
    // A locked phone answers as if the clipboard were empty.
    if (text.isEmpty() && isLocked()) {
      throw new Failure(Code.DENIED, "Android withholds the clipboard while the phone is locked");
    }
    return text;
  }

  static void set(String text) throws Failure {
    ClipData clip = ClipData.newPlainText("", text);
    PersistableBundle extras = new PersistableBundle();
    extras.putBoolean(NO_PREVIEW, true);
    clip.getDescription().setExtras(extras);
    call("setPrimaryClip", clip);
  }

  private static Object call(String name, ClipData clip) throws Failure {
    IClipboard service =
        IClipboard.Stub.asInterface(ServiceManager.getService(Context.CLIPBOARD_SERVICE));
    Method method = shortest(IClipboard.class, name);
    if (service == null || method == null) {
      throw new Failure(Code.UNSUPPORTED, "the phone has no clipboard service");
    }
    try {
      int user = currentUser();
      if (user != UserHandle.USER_SYSTEM
          && !Arrays.asList(method.getParameterTypes()).contains(int.class)) {
        throw new Failure(Code.UNSUPPORTED, "a second user's clipboard needs Android 10");
      }
      return Reflection.call(method, service, arguments(method, clip, user));
    } catch (SecurityException e) {
      // This comes from a check of the caller, which does not look at the text.
      throw new Failure(Code.DENIED, "Android refused the clipboard: " + e.getMessage());
    } catch (RemoteException | RuntimeException e) {
      throw new Failure(Code.UNSUPPORTED, name + " threw " + e.getClass().getName());
    }
  }

  private static boolean isLocked() {
    ITrustManager trust =
        ITrustManager.Stub.asInterface(ServiceManager.getService(Context.TRUST_SERVICE));
    Method method = shortest(ITrustManager.class, "isDeviceLocked");
    try {
      return trust != null
          && method != null
          && (Boolean) Reflection.call(method, trust, arguments(method, null, currentUser()));
    } catch (RemoteException | RuntimeException e) {
      return false;
    }
  }

  private static int currentUser() throws RemoteException {
    UserInfo user =
        IActivityManager.Stub.asInterface(ServiceManager.getService(Context.ACTIVITY_SERVICE))
            .getCurrentUser();
    return user == null ? UserHandle.USER_SYSTEM : user.id;
  }

  private static Method shortest(Class<?> service, String name) {
    Method shortest = null;
    for (Method method : service.getMethods()) {
      if (method.getName().equals(name)
          && (shortest == null || method.getParameterCount() < shortest.getParameterCount())) {
        shortest = method;
      }
    }
    return shortest;
  }

  // After the caller's package, later levels add an attribution tag, a user and a device. Vivo
  // adds whether a person asked for it.
  private static Object[] arguments(Method method, ClipData clip, int user) {
    Class<?>[] types = method.getParameterTypes();
    Object[] arguments = new Object[types.length];
    String nextString = SHELL_PACKAGE;
    int nextInt = user;
    for (int i = 0; i < types.length; i++) {
      if (types[i] == ClipData.class) {
        arguments[i] = clip;
      } else if (types[i] == String.class) {
        arguments[i] = nextString;
        nextString = null;
      } else if (types[i] == int.class) {
        arguments[i] = nextInt;
        nextInt = 0;
      } else if (types[i] == boolean.class) {
        arguments[i] = true;
      }
    }
    return arguments;
  }
}
