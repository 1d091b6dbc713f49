package androidx.test.runner.lifecycle;

/** Stands in for the AndroidX type that Robolectric links to. */
public final class ActivityLifecycleMonitorRegistry {
  public static void registerInstance(ActivityLifecycleMonitor monitor) {}
}
