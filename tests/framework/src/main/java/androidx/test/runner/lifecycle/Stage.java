package androidx.test.runner.lifecycle;

/** Stands in for the AndroidX type that Robolectric links to. */
public enum Stage {
  PRE_ON_CREATE,
  CREATED,
  STARTED,
  RESUMED,
  PAUSED,
  STOPPED,
  RESTARTED,
  DESTROYED
}
