"""Tools that make one Act call."""

from typing import Any, Literal

from pydantic import Field

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Count, DeviceTool, Milliseconds
from uiwire.mcp.tools import ui
from uiwire.mcp.values import duration, enum_value
from uiwire.v1 import ui_pb2

_Direction = Literal["up", "down", "left", "right"]
_LONG_PRESS_MS = 1000


class _Action(DeviceTool):
    def action(self) -> tuple[str, dict[str, Any]]:
        """Returns a field of UiAction, and that field's own. None leaves one unset."""
        raise NotImplementedError

    def request(self) -> ui_pb2.ActRequest:
        kind, fields = self.action()
        assert kind in self.actions, "the risk class is read from `actions`"
        given = {name: value for name, value in fields.items() if value is not None}
        known = getattr(ui_pb2.UiAction(), kind).DESCRIPTOR.fields_by_name
        for name in given:
            if name not in known:
                raise Failure.invalid(f"{kind} takes no {name}")
        action: dict[str, Any] = {kind: given}
        return ui_pb2.ActRequest(serial=self.serial, action=ui_pb2.UiAction(**action))

    def answer(self, reply: ui_pb2.ActResponse) -> Answer:
        return ui.acted(reply)


def _direction(name: str | None) -> Any:
    return name and enum_value(ui_pb2.Direction, name)


ELEMENT_ACTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "tap": ("tap", {}),
    "double_tap": ("tap", {"tap_count": 2}),
    "long_press": ("tap", {"hold": duration(_LONG_PRESS_MS)}),
    "type": ("type", {}),
    "fill": ("fill", {}),
    "clear": ("clear_text", {}),
    "check": ("set_checked", {"checked": True}),
    "uncheck": ("set_checked", {"checked": False}),
    "scroll_to": ("scroll_to", {}),
}


class UiAction(_Action):
    """Acts on one element, once it can be touched. Text and checked state are read
    back. `type` appends, and `fill` replaces."""

    name = "ui_action"
    actions = tuple(kind for kind, _ in ELEMENT_ACTIONS.values())
    kind: Literal[
        "tap",
        "double_tap",
        "long_press",
        "type",
        "fill",
        "clear",
        "check",
        "uncheck",
        "scroll_to",
    ] = Field(alias="action")
    target: ui.Target
    text: str | None = None
    """For `type` and `fill`."""
    direction: _Direction | None = None
    """For `scroll_to`, where the target lies. Left out, it looks both ways."""

    def action(self) -> tuple[str, dict[str, Any]]:
        kind, fixed = ELEMENT_ACTIONS[self.kind]
        return kind, fixed | {
            "target": ui.locate(self.target),
            "text": self.text,
            "direction": _direction(self.direction),
        }


class UiGesture(_Action):
    """Makes a gesture that starts at a `target` or a `point`. With neither, a swipe
    uses the active window, and a pinch the whole screen."""

    name = "ui_gesture"
    actions = ("tap", "swipe", "drag", "pinch")
    gesture: Literal["tap", "swipe", "drag", "pinch"]
    target: ui.Target | None = None
    point: ui.Point | None = None
    direction: _Direction | None = None
    """The way that the finger moves in a swipe, unless `to_point` is given."""
    to_target: str | None = None
    """The ref or locator where a drag ends, unless `to_point` is given."""
    to_point: ui.Point | None = None
    duration_ms: Milliseconds | None = None
    """How long a swipe or a drag takes, or a tap is held. At most 10000."""
    scale: float | None = None
    """For a pinch, 0.1 to 10. Above 1 zooms in."""

    def action(self) -> tuple[str, dict[str, Any]]:
        return self.gesture, {
            **self.model_dump(include={"point", "to_point", "scale"}),
            "target": ui.locate(self.target),
            "to_target": ui.locate(self.to_target),
            "direction": _direction(self.direction),
            "hold" if self.gesture == "tap" else "duration": duration(self.duration_ms),
        }


class DeviceNavigation(_Action):
    """Presses a key, or opens a system panel."""

    name = "device_navigation"
    actions = ("press",)
    key: str
    """back, home, recents, notifications, quick_settings, or a key such as enter."""

    def action(self) -> tuple[str, dict[str, Any]]:
        return "press", {"key": self.key}


class ScreenControl(_Action):
    """Wakes the display or puts it to sleep. It does not unlock the phone."""

    name = "screen_control"
    actions = ("set_display",)
    kind: Literal["wake", "sleep"] = Field(alias="action")

    def action(self) -> tuple[str, dict[str, Any]]:
        return "set_display", {"awake": self.kind == "wake"}


class AppOpen(_Action):
    """Starts an app by its `package`, or opens a `url`."""

    name = "app_open"
    actions = ("open_app", "open_url")
    package: str | None = None
    url: str | None = None

    def action(self) -> tuple[str, dict[str, Any]]:
        if (self.package is None) == (self.url is None):
            raise Failure.invalid("give either `package` or `url`")
        kind = "open_app" if self.url is None else "open_url"
        return kind, {"package": self.package, "url": self.url}


class DeviceVibrate(_Action):
    """Vibrates once."""

    name = "device_vibrate"
    actions = ("vibrate",)
    duration_ms: Milliseconds | None = None
    """At most 10000. Left out, 300."""

    def action(self) -> tuple[str, dict[str, Any]]:
        return "vibrate", {"duration": duration(self.duration_ms)}


class AudioVolumeSet(_Action):
    """Sets a volume, and reads it back. audio_status gives each stream's range."""

    name = "audio_volume_set"
    actions = ("set_volume",)
    level: Count
    stream: Literal[
        "music", "call", "system", "ring", "alarm", "notification", "accessibility"
    ] = "music"

    def action(self) -> tuple[str, dict[str, Any]]:
        stream = enum_value(ui_pb2.AudioStream, self.stream)
        return "set_volume", {"audio_stream": stream, "level": self.level}


class FlashlightSet(_Action):
    """Turns the flashlight on or off, by its tile in quick settings."""

    name = "flashlight_set"
    actions = ("set_flashlight",)
    on: bool
    tile: str | None = None
    """The tile's name, on a phone that is not in English."""

    def action(self) -> tuple[str, dict[str, Any]]:
        return "set_flashlight", {"on": self.on, "tile": self.tile}


class NotificationShow(_Action):
    """Posts a notification on the phone."""

    name = "notification_show"
    actions = ("show_notification",)
    text: str
    title: str | None = None
    tag: str | None = None
    """It replaces an earlier one with the same tag."""

    def action(self) -> tuple[str, dict[str, Any]]:
        return "show_notification", self.model_dump(exclude={"serial"})


TOOLS = (
    UiAction,
    UiGesture,
    DeviceNavigation,
    ScreenControl,
    AppOpen,
    DeviceVibrate,
    AudioVolumeSet,
    FlashlightSet,
    NotificationShow,
)
