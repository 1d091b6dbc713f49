package androidx.test.runner.intent;

/** Stands in for the AndroidX type that Robolectric links to. */
public final class IntentMonitorRegistry {
  public static void registerInstance(IntentMonitor monitor) {}
}
