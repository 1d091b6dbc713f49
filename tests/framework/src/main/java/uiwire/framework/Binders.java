package uiwire.framework;

import android.os.Parcel;
import android.os.Parcelable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import org.robolectric.util.ReflectionHelpers;

/** Implements and calls Binder interfaces by method name, as their parameters vary by API level. */
final class Binders {
  private Binders() {}

  interface Handler {
    /** Null stands for zero or false where the method returns a primitive. */
    Object handle(Method method, Object[] arguments) throws Exception;
  }

  static <T> T implement(Class<T> type, Handler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              Object result = handler.handle(method, arguments);
              return result != null
                  ? result
                  : ReflectionHelpers.defaultValueForType(method.getReturnType().getName());
            }));
  }

  static Method method(Class<?> type, String name) {
    return Arrays.stream(type.getMethods())
        .filter(method -> method.getName().equals(name))
        .findFirst()
        .orElseThrow();
  }

  /** Passes null for the parameters after those given. */
  static void call(Method method, Object target, Object... leading) {
    try {
      method.invoke(target, Arrays.copyOf(leading, method.getParameterCount()));
    } catch (IllegalAccessException | InvocationTargetException e) {
      throw new IllegalStateException(e);
    }
  }

  static <T> T argument(Class<T> type, Object[] arguments) {
    return Arrays.stream(arguments).filter(type::isInstance).map(type::cast).findFirst().get();
  }

  /** Returns what another process would receive. */
  static <T extends Parcelable> T marshal(T value, Parcelable.Creator<T> creator) {
    Parcel parcel = Parcel.obtain();
    try {
      value.writeToParcel(parcel, 0);
      parcel.setDataPosition(0);
      return creator.createFromParcel(parcel);
    } finally {
      parcel.recycle();
    }
  }
}
