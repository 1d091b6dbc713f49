"""Core tools that touch the screen and press keys."""

from typing import Any, Literal

from pydantic import Field

from uiwire.mcp.core.tool import ActionTool
from uiwire.mcp.failure import Failure
from uiwire.mcp.tools import ui
from uiwire.mcp.tools.actions import ELEMENT_ACTIONS
from uiwire.mcp.values import enum_value
from uiwire.v1 import ui_pb2

_ACTIONS: dict[str, tuple[str, dict[str, Any]]] = ELEMENT_ACTIONS | {
    "set_value": ("set_value", {}),
    "swipe": ("swipe", {}),
}
# For each action that takes `text`, the field that it goes in.
_TEXT_FIELDS = {"type": "text", "set_value": "value"}


class AppTap(ActionTool):
    """Taps a target, once it can be touched."""

    name = "app_tap"
    actions = ("tap",)
    target: str

    def request(self) -> ui_pb2.ActRequest:
        return self.act("tap", target=ui.locate(self.target))


class AppFill(ActionTool):
    """Replaces a field's text."""

    name = "app_fill"
    actions = ("fill",)
    target: str
    text: str

    def request(self) -> ui_pb2.ActRequest:
        return self.act("fill", target=ui.locate(self.target), text=self.text)


class AppAct(ActionTool):
    """Other actions on a target. `type` appends `text`, and `set_value` sets a slider
    or wheel to it. `swipe` moves a finger in `direction`. `type` and `swipe` need no
    target."""

    name = "app_act"
    actions = tuple(kind for kind, _ in _ACTIONS.values())
    action: Literal[
        "check",
        "uncheck",
        "scroll_to",
        "swipe",
        "long_press",
        "double_tap",
        "type",
        "set_value",
    ]
    target: str | None = None
    text: str | None = Field(None, coerce_numbers_to_str=True)
    direction: Literal["up", "down", "left", "right"] | None = None

    def request(self) -> ui_pb2.ActRequest:
        kind, fixed = _ACTIONS[self.action]
        fields = fixed | {"target": ui.locate(self.target)}
        self.check_given(self.action, "text", needed=kind in _TEXT_FIELDS)
        if self.text:
            fields[_TEXT_FIELDS[kind]] = self.text
        if kind in ("swipe", "scroll_to"):
            fields["direction"] = enum_value(ui_pb2.Direction, self.direction)
        else:
            self.check_given(self.action, "direction", needed=False)
        return self.act(kind, **fields)


class AppPress(ActionTool):
    """Presses back, home, recents, notifications, a key such as enter, or
    hide_keyboard. The map leaves out controls under the keyboard."""

    name = "app_press"
    actions = ("press", "hide_keyboard")
    key: str

    def request(self) -> ui_pb2.ActRequest:
        if self.key == "hide_keyboard":
            return self.act("hide_keyboard")
        return self.act("press", key=self.key)


class AppOpen(ActionTool):
    """Starts an app by its `package`, or opens a `url`."""

    name = "app_open"
    actions = ("open_app", "open_url")
    package: str | None = None
    url: str | None = None

    def request(self) -> ui_pb2.ActRequest:
        if (self.package is None) == (self.url is None):
            raise Failure.invalid("give either `package` or `url`")
        if self.url is None:
            return self.act("open_app", package=self.package)
        return self.act("open_url", url=self.url)


TOOLS = (AppTap, AppFill, AppAct, AppPress, AppOpen)
