package uiwire.framework;

import java.util.Map;

/** What a test has asked to go wrong, until the next restart. */
final class Faults {
  /** Lets some calls through, and then fails some. */
  static final class Countdown {
    private int toPass;
    private int toFail;

    synchronized void set(int toPass, int toFail) {
      this.toPass = toPass;
      this.toFail = toFail;
    }

    synchronized boolean strikes() {
      return toFail > 0 && toPass-- <= 0 && toFail-- > 0;
    }
  }

  /** A query for a node fails, as when the app's process is dead. */
  static final Countdown QUERY = new Countdown();

  /** The list of windows is empty. */
  static final Countdown NO_WINDOWS = new Countdown();

  /** The list of windows also has a status bar, whose root is null. */
  static final Countdown ROOTLESS_BAR = new Countdown();

  /** The list of windows also has an app's window, whose root is null. */
  static final Countdown ROOTLESS_APP = new Countdown();

  /** Injecting an event throws SecurityException. */
  static final Countdown INPUT = new Countdown();

  /** A call to the clipboard throws SecurityException. */
  static final Countdown CLIPBOARD = new Countdown();

  private static final Map<String, Countdown> BY_NAME =
      Map.of(
          "query", QUERY,
          "no-windows", NO_WINDOWS,
          "rootless-bar", ROOTLESS_BAR,
          "rootless-app", ROOTLESS_APP,
          "input", INPUT,
          "clipboard", CLIPBOARD);

  private Faults() {}

  static void set(String name, int toPass, int toFail) {
    BY_NAME.get(name).set(toPass, toFail);
  }

  static void clear() {
    BY_NAME.values().forEach(countdown -> countdown.set(0, 0));
  }
}
