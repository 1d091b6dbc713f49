package androidx.test.runner.intent;

/** Stands in for the AndroidX type that Robolectric links to. */
public interface IntentMonitor {}
