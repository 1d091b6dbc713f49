package uiwire.agent;

import android.content.ClipData;
import android.content.Context;
import android.content.IClipboard;
import android.os.ServiceManager;
import java.lang.reflect.Method;
import uiwire.agent.Failure.Code;

/** Calls the clipboard service directly, since ClipboardManager needs a Context. */
final class Clipboard {
  private static final String SHELL_PACKAGE = "com.android.shell";

  private Clipboard() {}

  static String get() throws Failure {
    ClipData clip = (ClipData) call("getPrimaryClip", null);
    return clip == null || clip.getItemCount() == 0 ? "" : Node.string(clip.getItemAt(0).getText());
  }

  static void set(String text) throws Failure {
    call("setPrimaryClip", ClipData.newPlainText("", text));
  }

  private static Object call(String name, ClipData clip) throws Failure {
    IClipboard service =
        IClipboard.Stub.asInterface(ServiceManager.getService(Context.CLIPBOARD_SERVICE));
    Method shortest = null;
    for (Method method : IClipboard.class.getMethods()) {
      if (method.getName().equals(name)
          && (shortest == null || method.getParameterCount() < shortest.getParameterCount())) {
        shortest = method;
      }
    }
    if (service == null || shortest == null) {
      throw new Failure(Code.UNSUPPORTED, "the phone has no clipboard service");
    }
    try {
      return Reflection.call(shortest, service, arguments(shortest.getParameterTypes(), clip));
    } catch (SecurityException e) {
      // This comes from a check of the caller, which does not look at the text.
      throw new Failure(Code.DENIED, "Android refused the clipboard: " + e.getMessage());
    } catch (RuntimeException e) {
      throw new Failure(Code.UNSUPPORTED, name + " threw " + e.getClass().getName());
    }
  }

  // After the caller's package, later levels add an attribution tag, a user and a device.
  private static Object[] arguments(Class<?>[] types, ClipData clip) {
    Object[] arguments = new Object[types.length];
    String nextString = SHELL_PACKAGE;
    for (int i = 0; i < types.length; i++) {
      if (types[i] == ClipData.class) {
        arguments[i] = clip;
      } else if (types[i] == String.class) {
        arguments[i] = nextString;
        nextString = null;
      } else if (types[i] == int.class) {
        arguments[i] = 0;
      } else if (types[i] == boolean.class) {
        arguments[i] = false;
      }
    }
    return arguments;
  }
}
