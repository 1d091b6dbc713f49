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

  /** The list of windows has a readable status bar, and lacks the app. */
  static final Countdown ONLY_BAR = new Countdown();

  /** The same, until the list is asked for anew, as after a late registration before API 29. */
  static final Countdown LATE_APP = new Countdown();

  /** No listed window is active, as when focus is on another display. */
  static final Countdown NONE_ACTIVE = new Countdown();

  /** The list of windows also has a keyboard, which hides what is under it. */
  static final Countdown KEYBOARD = new Countdown();

  /** User 10 is in front. */
  static final Countdown SECOND_USER = new Countdown();

  /** The phone is locked, and so withholds its clipboard. */
  static final Countdown LOCKED = new Countdown();

  private static final Map<String, Countdown> BY_NAME =
      Map.ofEntries(
          Map.entry("query", QUERY),
          Map.entry("no-windows", NO_WINDOWS),
          Map.entry("rootless-bar", ROOTLESS_BAR),
          Map.entry("rootless-app", ROOTLESS_APP),
          Map.entry("input", INPUT),
          Map.entry("clipboard", CLIPBOARD),
          Map.entry("only-bar", ONLY_BAR),
          Map.entry("late-app", LATE_APP),
          Map.entry("none-active", NONE_ACTIVE),
          Map.entry("keyboard", KEYBOARD),
          Map.entry("second-user", SECOND_USER),
          Map.entry("locked", LOCKED));

  private Faults() {}

  static void set(String name, int toPass, int toFail) {
    BY_NAME.get(name).set(toPass, toFail);
  }

  static void clear() {
    BY_NAME.values().forEach(countdown -> countdown.set(0, 0));
  }
}
