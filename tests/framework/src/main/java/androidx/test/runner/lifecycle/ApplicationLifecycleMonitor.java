package androidx.test.runner.lifecycle;

/** Stands in for the AndroidX type that Robolectric links to. */
public interface ApplicationLifecycleMonitor {}
