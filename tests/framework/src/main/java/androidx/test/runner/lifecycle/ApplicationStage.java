package androidx.test.runner.lifecycle;

/** Stands in for the AndroidX type that Robolectric links to. */
public enum ApplicationStage {
  PRE_ON_CREATE,
  CREATED
}
