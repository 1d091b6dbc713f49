package androidx.test.runner.intent;

/** Stands in for the AndroidX type that Robolectric links to. */
public final class IntentStubberRegistry {
  public static boolean isLoaded() {
    return false;
  }
}
