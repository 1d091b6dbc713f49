package androidx.test.platform.app;

import android.app.Instrumentation;
import android.os.Bundle;

/** Stands in for the AndroidX type that Robolectric links to. */
public final class InstrumentationRegistry {
  private static volatile Instrumentation current;

  public static void registerInstance(Instrumentation instrumentation, Bundle arguments) {
    current = instrumentation;
  }

  public static Instrumentation getInstrumentation() {
    return current;
  }
}
