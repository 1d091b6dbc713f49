package androidx.test.runner.lifecycle;

/** Stands in for the AndroidX type that Robolectric links to. */
public final class ApplicationLifecycleMonitorRegistry {
  public static void registerInstance(ApplicationLifecycleMonitor monitor) {}
}
