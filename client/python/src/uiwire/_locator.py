"""An element, and the actions on it."""

from __future__ import annotations

from functools import partial
from typing import Any, NoReturn

from google.protobuf.text_format import MessageToString

from uiwire._calls import Calls
from uiwire._retry import PhoneError
from uiwire._values import Direction, Point, duration, enum, point, selector
from uiwire.v1 import ui_pb2
from uiwire.v1.ui_pb2 import ActResponse

__tracebackhide__ = True


class Locator:
    """Names an element, which is looked for afresh at each use.

    An action waits up to `timeout` seconds until the element can be touched.
    """

    def __init__(self, calls: Calls, target: ui_pb2.Selector):
        self._calls = calls
        self.selector = target

    def __repr__(self) -> str:
        return f"Locator({MessageToString(self.selector, as_one_line=True)})"

    def __bool__(self) -> NoReturn:
        # Or `assert phone.locator(...)` would pass on any screen.
        raise TypeError("a locator is not a check: use expect(locator).to_be_visible()")

    def locator(self, locator: str | None = None, /, **fields: Any) -> Locator:
        """An element inside this one."""
        return Locator(
            self._calls, selector(locator, dict(fields, inside=self.selector))
        )

    def nth(self, number: int) -> Locator:
        """One of the matches in document order, from 1."""
        narrowed = ui_pb2.Selector()
        narrowed.CopyFrom(self.selector)
        narrowed.nth = number
        return Locator(self._calls, narrowed)

    def tap(
        self, *, offset: Point | None = None, timeout: float | None = None
    ) -> ActResponse:
        """`offset` is in pixels from the element's top left corner."""
        return self._act("tap", timeout, offset=point(offset))

    def double_tap(self, *, timeout: float | None = None) -> ActResponse:
        return self._act("tap", timeout, tap_count=2)

    def long_press(
        self, seconds: float = 1, *, timeout: float | None = None
    ) -> ActResponse:
        return self._act("tap", timeout, hold=duration(seconds))

    def fill(self, text: str, *, timeout: float | None = None) -> ActResponse:
        """Replaces the field's text."""
        return self._act("fill", timeout, text=text)

    def type(self, text: str, *, timeout: float | None = None) -> ActResponse:
        """Adds text at the end of the field."""
        return self._act("type", timeout, text=text)

    def clear(self, *, timeout: float | None = None) -> ActResponse:
        return self._act("clear_text", timeout)

    def check(self, *, timeout: float | None = None) -> ActResponse:
        """Turns a checkbox or a switch on, tapping only if needed."""
        return self._act("set_checked", timeout, checked=True)

    def uncheck(self, *, timeout: float | None = None) -> ActResponse:
        return self._act("set_checked", timeout, checked=False)

    def set_value(
        self, value: str | float, *, timeout: float | None = None
    ) -> ActResponse:
        """Sets a slider or a picker wheel."""
        return self._act("set_value", timeout, value=str(value))

    def swipe(
        self,
        direction: Direction,
        *,
        seconds: float | None = None,
        timeout: float | None = None,
    ) -> ActResponse:
        """`direction` is the way that the finger moves."""
        way = enum("DIRECTION", direction)
        return self._act("swipe", timeout, direction=way, duration=duration(seconds))

    def scroll_into_view(
        self,
        direction: Direction | None = None,
        *,
        container: Locator | None = None,
        max_swipes: int | None = None,
        center: bool = False,
        timeout: float | None = None,
    ) -> ActResponse:
        """`direction` is where the element lies. With none, both ways are tried."""
        scroll = partial(
            self._act,
            "scroll_to",
            timeout,
            direction=enum("DIRECTION", direction),
            container=None if container is None else container.selector,
            max_swipes=max_swipes,
            center=center,
        )
        try:
            return scroll()
        except PhoneError as error:
            if error.reason != "OUTCOME_UNKNOWN" or not error.detail.replayed:
                raise
        # A restart cut it short. It looks before each swipe, so it repeats none.
        return scroll()

    def drag_to(
        self,
        to: Locator | Point,
        *,
        seconds: float | None = None,
        timeout: float | None = None,
    ) -> ActResponse:
        end = (
            {"to_target": to.selector}
            if isinstance(to, Locator)
            else {"to_point": point(to)}
        )
        return self._act("drag", timeout, duration=duration(seconds), **end)

    def pinch(self, scale: float, *, timeout: float | None = None) -> ActResponse:
        """A scale above 1 zooms in."""
        return self._act("pinch", timeout, scale=scale)

    def text(self, *, timeout: float | None = None) -> str:
        """Waits until the element is visible. To check its text, use `expect`."""
        visible = ui_pb2.Expectation(
            selector=self.selector, condition=ui_pb2.CONDITION_VISIBLE
        )
        element = self._calls.wait([visible], timeout).elements[0]
        return "" if element.showing_hint else element.text

    def elements(self) -> list[ui_pb2.Element]:
        """Every match on the screen now, visible or not. It does not wait."""
        found = self._calls.find(self.selector)
        if found.truncated:
            raise PhoneError(f"only some of the matches of {self!r} could be read")
        return list(found.elements)

    def screenshot(self) -> bytes:
        """A PNG picture of the element."""
        return self._calls.screenshot(self.selector)

    def _act(self, kind: str, timeout: float | None, **fields: Any) -> ActResponse:
        return self._calls.act(timeout, **{kind: dict(fields, target=self.selector)})
