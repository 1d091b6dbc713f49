package uiwire;

import uiwire.v1.Condition;
import uiwire.v1.Expectation;

/**
 * What {@link Uiwire#expect} can wait for. Each method blocks until it holds, or throws {@link
 * PhoneError} at the locator's timeout. An unreadable screen satisfies none, negated or not.
 */
public final class LocatorAssertions {
  private final Locator locator;
  private final boolean negate;

  LocatorAssertions(Locator locator, boolean negate) {
    this.locator = locator;
    this.negate = negate;
  }

  /** Expects the opposite. A condition on an element's text or state still needs the element. */
  public LocatorAssertions not() {
    return new LocatorAssertions(locator, !negate);
  }

  /** Some match is visible. */
  public void toBeVisible() {
    locator.waitFor(until(Condition.CONDITION_VISIBLE));
  }

  /** No match is visible. */
  public void toBeHidden() {
    locator.waitFor(until(Condition.CONDITION_HIDDEN));
  }

  /** It is enabled. */
  public void toBeEnabled() {
    locator.waitFor(until(Condition.CONDITION_ENABLED));
  }

  /** It is disabled. */
  public void toBeDisabled() {
    locator.waitFor(until(Condition.CONDITION_DISABLED));
  }

  /** It, or the one checkable element in its row, is checked. */
  public void toBeChecked() {
    locator.waitFor(until(Condition.CONDITION_CHECKED));
  }

  /** It has input focus. */
  public void toBeFocused() {
    locator.waitFor(until(Condition.CONDITION_FOCUSED));
  }

  /** Its whole text is this. */
  public void toHaveText(String text) {
    locator.waitFor(until(Condition.CONDITION_TEXT).setText(text).setExact(true));
  }

  /** Its text contains this. */
  public void toContainText(String text) {
    locator.waitFor(until(Condition.CONDITION_TEXT).setText(text));
  }

  /** It is a field, slider or picker wheel that holds exactly this. */
  public void toHaveValue(String value) {
    locator.waitFor(until(Condition.CONDITION_VALUE).setText(value));
  }

  /** Exactly this many matches are visible. */
  public void toHaveCount(int count) {
    locator.waitFor(until(Condition.CONDITION_COUNT).setCount(count));
  }

  private Expectation.Builder until(Condition condition) {
    return Expectation.newBuilder().setCondition(condition).setNegate(negate);
  }
}
