package uiwire;

import java.util.regex.Pattern;
import uiwire.v1.Condition;
import uiwire.v1.Expectation;
import uiwire.v1.ScreenshotRequest;

/**
 * What {@link Uiwire#expect(Locator)} can wait for. Each method blocks until it holds, or throws
 * {@link PhoneError} at the locator's timeout. An unreadable screen satisfies none, negated or not.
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
    waitFor(until(Condition.CONDITION_VISIBLE));
  }

  /** No match is visible. */
  public void toBeHidden() {
    waitFor(until(Condition.CONDITION_HIDDEN));
  }

  /** It is enabled. */
  public void toBeEnabled() {
    waitFor(until(Condition.CONDITION_ENABLED));
  }

  /** It is disabled. */
  public void toBeDisabled() {
    waitFor(until(Condition.CONDITION_DISABLED));
  }

  /** It, or the one checkable element in its row, is checked. */
  public void toBeChecked() {
    waitFor(until(Condition.CONDITION_CHECKED));
  }

  /** It has input focus. */
  public void toBeFocused() {
    waitFor(until(Condition.CONDITION_FOCUSED));
  }

  /** Its whole text is this. */
  public void toHaveText(String text) {
    waitFor(until(Condition.CONDITION_TEXT).setText(text).setExact(true));
  }

  /** Its text contains this. */
  public void toContainText(String text) {
    waitFor(until(Condition.CONDITION_TEXT).setText(text));
  }

  /** It is a field, slider or picker wheel that holds exactly this. */
  public void toHaveValue(String value) {
    waitFor(until(Condition.CONDITION_VALUE).setText(value));
  }

  /** Exactly this many matches are visible. */
  public void toHaveCount(int count) {
    waitFor(until(Condition.CONDITION_COUNT).setCount(count));
  }

  /** Something matches, visible or not. */
  public void toBePresent() {
    waitFor(until(Condition.CONDITION_PRESENT));
  }

  /** Nothing matches. */
  public void toBeAbsent() {
    waitFor(until(Condition.CONDITION_ABSENT));
  }

  /** It, or the one checkable element in its row, is not checked. */
  public void toBeUnchecked() {
    waitFor(until(Condition.CONDITION_UNCHECKED));
  }

  /** This is found in its text. Anchor it to match the whole. */
  public void toHaveText(Pattern regex) {
    toContainText(regex);
  }

  /** This is found in its text. */
  public void toContainText(Pattern regex) {
    waitFor(until(Condition.CONDITION_TEXT).setText(Selectors.regex(regex)).setRegex(true));
  }

  /** It looks as its baseline does, apart from these elements. See {@link Snapshots}. */
  public void toMatchScreenshot(String name, Locator... masks) {
    toMatchScreenshot(name, new ScreenshotOptions().withMasks(masks));
  }

  /** It looks as its baseline does, within these limits. It cannot be negated. */
  public void toMatchScreenshot(String name, ScreenshotOptions options) {
    if (negate) {
      throw new UnsupportedOperationException("toMatchScreenshot cannot be negated");
    }
    locator.element();
    var subject = ScreenshotRequest.newBuilder().setSelector(locator.selector());
    new ScreenshotCheck(locator.calls, subject, name, options).run();
  }

  private void waitFor(Expectation.Builder until) {
    locator.calls.expect(until.setSelector(locator.selector()).build());
  }

  private Expectation.Builder until(Condition condition) {
    return Expectation.newBuilder().setCondition(condition).setNegate(negate);
  }
}
