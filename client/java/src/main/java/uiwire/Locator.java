package uiwire;

import java.time.Duration;
import uiwire.v1.ActResponse;
import uiwire.v1.ClearTextAction;
import uiwire.v1.Condition;
import uiwire.v1.Direction;
import uiwire.v1.DragAction;
import uiwire.v1.Element;
import uiwire.v1.Expectation;
import uiwire.v1.FillAction;
import uiwire.v1.PinchAction;
import uiwire.v1.ScrollToAction;
import uiwire.v1.Selector;
import uiwire.v1.SetCheckedAction;
import uiwire.v1.SetValueAction;
import uiwire.v1.SwipeAction;
import uiwire.v1.TapAction;
import uiwire.v1.TypeAction;
import uiwire.v1.UiAction;
import uiwire.v1.WaitResult;

/**
 * An element of a {@link Phone}, looked up at each use. An action waits until it can be touched.
 */
public final class Locator {
  private final Phone phone;
  private final Selector selector;

  Locator(Phone phone, Selector selector) {
    this.phone = phone;
    this.selector = selector;
  }

  /** Names an element inside this one. */
  public Locator locator(String locator) {
    return phone.locator(Selector.newBuilder().setLocator(locator).setInside(selector).build());
  }

  /** Returns a copy whose actions and expectations wait this long. */
  public Locator withTimeout(Duration timeout) {
    return phone.withTimeout(timeout).locator(selector);
  }

  /** Taps it. */
  public ActResponse tap() {
    var action = TapAction.newBuilder().setTarget(selector);
    return phone.act(UiAction.newBuilder().setTap(action).build());
  }

  /** Taps it twice. */
  public ActResponse doubleTap() {
    var action = TapAction.newBuilder().setTarget(selector).setTapCount(2);
    return phone.act(UiAction.newBuilder().setTap(action).build());
  }

  /** Holds a finger on it for a second. */
  public ActResponse longPress() {
    var action =
        TapAction.newBuilder()
            .setTarget(selector)
            .setHold(Durations.toProto(Duration.ofSeconds(1)));
    return phone.act(UiAction.newBuilder().setTap(action).build());
  }

  /** Replaces a field's text. */
  public ActResponse fill(String text) {
    var action = FillAction.newBuilder().setTarget(selector).setText(text);
    return phone.act(UiAction.newBuilder().setFill(action).build());
  }

  /** Adds text at the end of a field. */
  public ActResponse type(String text) {
    var action = TypeAction.newBuilder().setTarget(selector).setText(text);
    return phone.act(UiAction.newBuilder().setType(action).build());
  }

  /** Empties a field. */
  public ActResponse clear() {
    var action = ClearTextAction.newBuilder().setTarget(selector);
    return phone.act(UiAction.newBuilder().setClearText(action).build());
  }

  /** Turns a checkbox or switch on, tapping only if it is off. */
  public ActResponse check() {
    var action = SetCheckedAction.newBuilder().setTarget(selector).setChecked(true);
    return phone.act(UiAction.newBuilder().setSetChecked(action).build());
  }

  /** Turns a checkbox or switch off, tapping only if it is on. */
  public ActResponse uncheck() {
    var action = SetCheckedAction.newBuilder().setTarget(selector).setChecked(false);
    return phone.act(UiAction.newBuilder().setSetChecked(action).build());
  }

  /** Sets a slider or a picker wheel. */
  public ActResponse setValue(String value) {
    var action = SetValueAction.newBuilder().setTarget(selector).setValue(value);
    return phone.act(UiAction.newBuilder().setSetValue(action).build());
  }

  /** Scrolls until it can be touched. */
  public ActResponse scrollTo() {
    var action = ScrollToAction.newBuilder().setTarget(selector);
    return phone.act(UiAction.newBuilder().setScrollTo(action).build());
  }

  /** Moves a finger this way across it. */
  public ActResponse swipe(Direction direction) {
    var action = SwipeAction.newBuilder().setTarget(selector).setDirection(direction);
    return phone.act(UiAction.newBuilder().setSwipe(action).build());
  }

  /** Drags it onto another element. */
  public ActResponse dragTo(Locator other) {
    var action = DragAction.newBuilder().setTarget(selector).setToTarget(other.selector);
    return phone.act(UiAction.newBuilder().setDrag(action).build());
  }

  /** Zooms with two fingers. A scale above 1 zooms in. */
  public ActResponse pinch(double scale) {
    var action = PinchAction.newBuilder().setTarget(selector).setScale(scale);
    return phone.act(UiAction.newBuilder().setPinch(action).build());
  }

  /** Waits until it is visible, and returns the match that an action would take. */
  public Element element() {
    return waitFor(Expectation.newBuilder().setCondition(Condition.CONDITION_VISIBLE))
        .getElements(0);
  }

  WaitResult waitFor(Expectation.Builder expectation) {
    return phone.waitFor(expectation.setSelector(selector).build());
  }
}
