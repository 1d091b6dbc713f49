"""Expectations, which block until they hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn, overload

from uiwire import _baselines, _device, _screenshots
from uiwire._calls import Calls
from uiwire._locator import Locator
from uiwire._phone import Phone
from uiwire._regex import regex
from uiwire._values import Text, duration, enum
from uiwire.v1 import ui_pb2
from uiwire.v1.ui_pb2 import WaitResult

__tracebackhide__ = True


class Assertions:
    """What can be expected of both a locator and a phone."""

    def __init__(self, calls: Calls, selector: ui_pb2.Selector | None):
        self._calls = calls
        self._selector = selector

    def __bool__(self) -> NoReturn:
        # Or `assert expect(...)` would pass on any screen.
        raise TypeError("expect(...) needs a condition, such as .to_be_visible()")

    def to_match_screenshot(
        self,
        name: str,
        *,
        mask: Sequence[Locator] = (),
        max_diff_pixels: int | None = None,
        max_diff_ratio: float | None = None,
        timeout: float | None = None,
    ) -> None:
        """It looks like its baseline in `<test file>-snapshots/`, apart from `mask`.

        No pixel may differ, unless a limit is given. With both limits, both must hold.
        A missing baseline is written, and that fails. UIWIRE_UPDATE_SNAPSHOTS=1
        rewrites the baseline, and passes.
        """
        calls, baselines = self._calls, _baselines.current()
        tolerance = _screenshots.Tolerance(max_diff_pixels, max_diff_ratio)
        masks = [locator._selector_for(calls) for locator in mask]
        _screenshots.match(
            calls,
            calls.screenshot_request(self._selector, masks),
            baselines,
            baselines.path(name, _device.model(calls)),
            tolerance,
            calls.patience(timeout),
        )

    def _wait(self, condition: str, timeout: float | None, **fields: Any) -> WaitResult:
        fields.setdefault("selector", self._selector)
        until = ui_pb2.Expectation(condition=enum("CONDITION", condition), **fields)
        return self._calls.expect(until, timeout)


class LocatorAssertions(Assertions):
    """A condition on an element's state needs that element, even when negated."""

    def to_be_visible(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("visible", timeout)

    def not_to_be_visible(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("visible", timeout, negate=True)

    def to_be_hidden(self, *, timeout: float | None = None) -> WaitResult:
        """No match is visible, or there is none."""
        return self._wait("hidden", timeout)

    def not_to_be_hidden(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("hidden", timeout, negate=True)

    def to_be_present(self, *, timeout: float | None = None) -> WaitResult:
        """Something matches, visible or not."""
        return self._wait("present", timeout)

    def not_to_be_present(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("present", timeout, negate=True)

    def to_be_absent(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("absent", timeout)

    def not_to_be_absent(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("absent", timeout, negate=True)

    def to_have_count(self, count: int, *, timeout: float | None = None) -> WaitResult:
        """Exactly that many matches are visible."""
        return self._wait("count", timeout, count=count)

    def not_to_have_count(
        self, count: int, *, timeout: float | None = None
    ) -> WaitResult:
        return self._wait("count", timeout, count=count, negate=True)

    def to_have_text(self, text: Text, *, timeout: float | None = None) -> WaitResult:
        """The whole text, as a person sees it. A regex may match any part of it."""
        return self._wait("text", timeout, **_text(text, exact=True))

    def not_to_have_text(
        self, text: Text, *, timeout: float | None = None
    ) -> WaitResult:
        return self._wait("text", timeout, negate=True, **_text(text, exact=True))

    def to_contain_text(
        self, text: Text, *, timeout: float | None = None
    ) -> WaitResult:
        return self._wait("text", timeout, **_text(text))

    def not_to_contain_text(
        self, text: Text, *, timeout: float | None = None
    ) -> WaitResult:
        return self._wait("text", timeout, negate=True, **_text(text))

    def to_have_value(self, value: str, *, timeout: float | None = None) -> WaitResult:
        """What a field, a slider or a picker wheel holds, exactly."""
        return self._wait("value", timeout, text=value)

    def not_to_have_value(
        self, value: str, *, timeout: float | None = None
    ) -> WaitResult:
        return self._wait("value", timeout, text=value, negate=True)

    def to_be_enabled(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("enabled", timeout)

    def not_to_be_enabled(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("enabled", timeout, negate=True)

    def to_be_disabled(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("disabled", timeout)

    def not_to_be_disabled(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("disabled", timeout, negate=True)

    def to_be_checked(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("checked", timeout)

    def not_to_be_checked(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("checked", timeout, negate=True)

    def to_be_unchecked(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("unchecked", timeout)

    def not_to_be_unchecked(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("unchecked", timeout, negate=True)

    def to_be_focused(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("focused", timeout)

    def not_to_be_focused(self, *, timeout: float | None = None) -> WaitResult:
        return self._wait("focused", timeout, negate=True)


class PhoneAssertions(Assertions):
    """Conditions on the whole screen."""

    def to_show_app(self, package: str, *, timeout: float | None = None) -> WaitResult:
        """That app is in front."""
        return self._wait("app_in_front", timeout, selector={"package": package})

    def not_to_show_app(
        self, package: str, *, timeout: float | None = None
    ) -> WaitResult:
        return self._wait(
            "app_in_front", timeout, selector={"package": package}, negate=True
        )

    def to_be_idle(
        self, seconds: float | None = None, *, timeout: float | None = None
    ) -> WaitResult:
        """The screen has not changed for that long, by default 0.5 s."""
        return self._wait("idle", timeout, idle_time=duration(seconds))

    def not_to_be_idle(
        self, seconds: float | None = None, *, timeout: float | None = None
    ) -> WaitResult:
        return self._wait("idle", timeout, idle_time=duration(seconds), negate=True)


def _text(text: Text, *, exact: bool = False) -> dict[str, Any]:
    if isinstance(text, str):
        return {"text": text, "exact": exact}
    return {"text": regex(text), "regex": True}


@overload
def expect(subject: Locator) -> LocatorAssertions: ...
@overload
def expect(subject: Phone) -> PhoneAssertions: ...
def expect(subject: Locator | Phone) -> LocatorAssertions | PhoneAssertions:
    """Each method of the result waits up to `timeout` seconds, or raises PhoneError."""
    if isinstance(subject, Locator):
        return LocatorAssertions(subject._calls, subject.selector)
    if isinstance(subject, Phone):
        return PhoneAssertions(subject._calls, None)
    raise TypeError("expect takes phone.locator(...) or a phone")
