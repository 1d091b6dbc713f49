package uiwire;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import uiwire.v1.ActResponse;
import uiwire.v1.CollectAction;
import uiwire.v1.Condition;
import uiwire.v1.Direction;
import uiwire.v1.Element;
import uiwire.v1.Expectation;
import uiwire.v1.FindResponse;
import uiwire.v1.Reason;
import uiwire.v1.ScreenshotRequest;
import uiwire.v1.ScrollToAction;
import uiwire.v1.Selector;
import uiwire.v1.UiAction;

/**
 * An element of a {@link Phone}, looked up at each use. An action waits until it can be touched. A
 * question, such as {@link #count}, waits only for a screen that can be read whole.
 */
public final class Locator {
  final Calls calls;
  private final Selector selector;

  Locator(Calls calls, Selector selector) {
    this.calls = calls;
    this.selector = selector;
  }

  /** Returns its selector, for a batch or a call with the stubs. */
  public Selector selector() {
    return selector;
  }

  /** Names an element inside this one. */
  public Locator locator(String locator) {
    return locator(Selectors.of(locator));
  }

  /** Names an element inside this one, in whose text or description this is found. */
  public Locator locator(Pattern words) {
    return locator(Selectors.of(words));
  }

  /** Names an element inside this one, by any of a selector's criteria. */
  public Locator locator(Selector inner) {
    var outer = inner.hasInside() ? locator(inner.getInside()).selector : selector;
    return new Locator(calls, inner.toBuilder().setInside(outer).build());
  }

  /** Names whatever matches this or the other. */
  public Locator or(Locator other) {
    return new Locator(calls, Selectors.either(selector, other.selectorOn(calls)));
  }

  /** Names one of the matches in document order, from 1. */
  public Locator nth(int number) {
    if (number < 1) {
      throw new IllegalArgumentException("nth counts from 1");
    }
    return new Locator(calls, Selectors.narrow(selector).setNth(number).build());
  }

  /** Returns a copy whose actions and expectations wait this long. */
  public Locator withTimeout(Duration timeout) {
    return new Locator(calls.with(copy -> copy.timeout = timeout), selector);
  }

  /** Taps it. */
  public ActResponse tap() {
    return calls.act(action -> action.getTapBuilder().setTarget(selector));
  }

  /** Taps it this many pixels from its top left corner. */
  public ActResponse tap(int x, int y) {
    return calls.act(
        action -> action.getTapBuilder().setTarget(selector).getOffsetBuilder().setX(x).setY(y));
  }

  /** Taps it twice. */
  public ActResponse doubleTap() {
    return calls.act(action -> action.getTapBuilder().setTarget(selector).setTapCount(2));
  }

  /** Holds a finger on it for a second. */
  public ActResponse longPress() {
    return longPress(Duration.ofSeconds(1));
  }

  /** Holds a finger on it for this long. */
  public ActResponse longPress(Duration time) {
    return calls.act(
        action -> action.getTapBuilder().setTarget(selector).setHold(Durations.toProto(time)));
  }

  /** Replaces a field's text. */
  public ActResponse fill(String text) {
    return calls.act(action -> action.getFillBuilder().setTarget(selector).setText(text));
  }

  /** Adds text at the end of a field. */
  public ActResponse type(String text) {
    return calls.act(action -> action.getTypeBuilder().setTarget(selector).setText(text));
  }

  /** Empties a field. */
  public ActResponse clear() {
    return calls.act(action -> action.getClearTextBuilder().setTarget(selector));
  }

  /** Turns a checkbox or switch on, tapping only if it is off. */
  public ActResponse check() {
    return calls.act(action -> action.getSetCheckedBuilder().setTarget(selector).setChecked(true));
  }

  /** Turns a checkbox or switch off, tapping only if it is on. */
  public ActResponse uncheck() {
    return calls.act(action -> action.getSetCheckedBuilder().setTarget(selector).setChecked(false));
  }

  /** Sets a slider or a picker wheel. */
  public ActResponse setValue(String value) {
    return calls.act(action -> action.getSetValueBuilder().setTarget(selector).setValue(value));
  }

  /** Scrolls until it can be touched. */
  public ActResponse scrollIntoView() {
    return scrollTo();
  }

  /** Scrolls until it can be touched, with a direction, a container or the other options. */
  public ActResponse scrollIntoView(ScrollToAction options) {
    return calls.scroll(action -> action.setScrollTo(options.toBuilder().setTarget(selector)));
  }

  /** As {@link #scrollIntoView()}, under the API's name for the action. */
  public ActResponse scrollTo() {
    return scrollIntoView(ScrollToAction.getDefaultInstance());
  }

  /** Moves a finger this way across it. */
  public ActResponse swipe(Direction direction) {
    return calls.act(
        action -> action.getSwipeBuilder().setTarget(selector).setDirection(direction));
  }

  /** Moves a finger this way across it, taking this long. */
  public ActResponse swipe(Direction direction, Duration time) {
    return calls.act(
        action ->
            action
                .getSwipeBuilder()
                .setTarget(selector)
                .setDirection(direction)
                .setDuration(Durations.toProto(time)));
  }

  /** Drags it onto another element. */
  public ActResponse dragTo(Locator other) {
    return calls.act(
        action -> action.getDragBuilder().setTarget(selector).setToTarget(other.selectorOn(calls)));
  }

  /** Drags it onto another element, taking this long. */
  public ActResponse dragTo(Locator other, Duration time) {
    return calls.act(
        action ->
            action
                .getDragBuilder()
                .setTarget(selector)
                .setToTarget(other.selectorOn(calls))
                .setDuration(Durations.toProto(time)));
  }

  /** Drags it to a point, in screen pixels. */
  public ActResponse dragTo(int x, int y) {
    return calls.act(
        action -> action.getDragBuilder().setTarget(selector).getToPointBuilder().setX(x).setY(y));
  }

  /** Zooms with two fingers. A scale above 1 zooms in. */
  public ActResponse pinch(double scale) {
    return calls.act(action -> action.getPinchBuilder().setTarget(selector).setScale(scale));
  }

  /** Scrolls its list from start to end, and returns the words of every match on the way. */
  public List<String> collect() {
    return collect(CollectAction.getDefaultInstance());
  }

  /** As {@link #collect()}, with a container or a limit on swipes. */
  public List<String> collect(CollectAction options) {
    Consumer<UiAction.Builder> collect =
        action -> action.setCollect(options.toBuilder().setRows(selector));
    var reply = calls.scroll(collect);
    if (reply.getReplayed()) {
      // An outcome that was read from disk has its texts masked.
      reply = calls.scroll(collect);
    }
    return List.copyOf(reply.getTextsList());
  }

  /** Waits until it is visible, and returns the match that an action would take. */
  public Element element() {
    return calls.waitFor(until(Condition.CONDITION_VISIBLE)).getElements(0);
  }

  /**
   * Waits until it is visible, and returns its text. To check that, use {@link
   * Uiwire#expect(Locator)}.
   */
  public String text() {
    return textOf(element());
  }

  /** Returns whether some match is visible now. */
  public boolean isVisible() {
    return calls
            .waitFor(until(Condition.CONDITION_VISIBLE), until(Condition.CONDITION_HIDDEN))
            .getMatchedIndex()
        == 0;
  }

  /** Returns how many matches are visible now. */
  public int count() {
    return calls.find(visible(), 1).getMatchCount();
  }

  /** Returns the text, or else the description, of each visible match. It fails past 500. */
  public List<String> allTexts() {
    return all(visible()).stream()
        .map(element -> textOf(element).isEmpty() ? element.getContentDesc() : textOf(element))
        .toList();
  }

  /** Returns every match now, visible or not. It fails past 500. */
  public List<Element> elements() {
    return all(selector);
  }

  /** Returns a PNG picture of it. */
  public byte[] screenshot() {
    var request = ScreenshotRequest.newBuilder().setSelector(selector).build();
    return calls.screenshot(request).getImage().toByteArray();
  }

  // A selector names no phone, so another's would be looked for on the wrong one.
  Selector selectorOn(Calls phone) {
    if (!calls.target.isSameAs(phone.target)) {
      throw new IllegalArgumentException(
          "this locator is of another phone, and cannot be used on this one");
    }
    return selector;
  }

  private Expectation until(Condition condition) {
    return Expectation.newBuilder().setSelector(selector).setCondition(condition).build();
  }

  // Beside `nth`, `visible` would change which match is meant.
  private Selector visible() {
    return Selectors.wrap(selector).setVisible(true).build();
  }

  private List<Element> all(Selector wanted) {
    FindResponse found = calls.find(wanted, 500);
    if (found.getTruncated()) {
      throw PhoneError.of(
          Reason.REASON_TOO_LARGE,
          "only "
              + found.getReturnedCount()
              + " of "
              + found.getMatchCount()
              + " matches could be read",
          "Use a narrower locator.");
    }
    return found.getElementsList();
  }

  private static String textOf(Element element) {
    return element.getShowingHint() ? "" : element.getText();
  }
}
