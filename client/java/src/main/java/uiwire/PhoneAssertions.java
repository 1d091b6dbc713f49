package uiwire;

import java.time.Duration;
import uiwire.v1.Condition;
import uiwire.v1.Expectation;
import uiwire.v1.ScreenshotRequest;
import uiwire.v1.Selector;

/**
 * What {@link Uiwire#expect(Phone)} can wait for. Each method blocks until it holds, or throws
 * {@link PhoneError} at the phone's timeout.
 */
public final class PhoneAssertions {
  private final Calls calls;
  private final boolean negate;

  PhoneAssertions(Calls calls, boolean negate) {
    this.calls = calls;
    this.negate = negate;
  }

  /** Expects the opposite. */
  public PhoneAssertions not() {
    return new PhoneAssertions(calls, !negate);
  }

  /** This app is in front. */
  public void toShowApp(String app) {
    waitFor(
        until(Condition.CONDITION_APP_IN_FRONT).setSelector(Selector.newBuilder().setPackage(app)));
  }

  /** The screen has not changed for 0.5 s. */
  public void toBeIdle() {
    waitFor(until(Condition.CONDITION_IDLE));
  }

  /** The screen has not changed for this long. */
  public void toBeIdle(Duration time) {
    waitFor(until(Condition.CONDITION_IDLE).setIdleTime(Durations.toProto(time)));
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
    new ScreenshotCheck(calls, ScreenshotRequest.newBuilder(), name, options).run();
  }

  private void waitFor(Expectation.Builder until) {
    calls.expect(until.build());
  }

  private Expectation.Builder until(Condition condition) {
    return Expectation.newBuilder().setCondition(condition).setNegate(negate);
  }
}
