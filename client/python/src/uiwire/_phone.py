"""One phone, and the actions that need no element."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import grpc
from google.protobuf.struct_pb2 import Struct

from uiwire import _evidence, _lease
from uiwire._calls import Calls
from uiwire._connect import connect
from uiwire._locator import Locator
from uiwire._values import Direction, Point, duration, enum, point, selector
from uiwire.v1 import app_pb2, ui_pb2
from uiwire.v1.ui_pb2 import ActResponse

__tracebackhide__ = True

_Orientation = Literal[
    "portrait", "landscape", "reverse_portrait", "reverse_landscape", "auto"
]
_Stream = Literal[
    "call", "system", "ring", "music", "alarm", "notification", "accessibility"
]


class Phone:
    """Holds a phone until `close`, or the end of a `with` block. Times are seconds.

    Every action has a key, and every call is sent again while the service restarts.
    A failure raises PhoneError, which is an AssertionError.
    """

    def __init__(
        self,
        serial: str | None = None,
        *,
        lease_id: str | None = None,
        channel: grpc.Channel | None = None,
        platform: Literal["android", "ios"] | None = None,
        timeout: float = 10,
        labels: Mapping[str, str] | None = None,
        evidence: bool = False,
        owner: str = "python",
        lease_wait: float = 600,
        lease_ttl: float = 90,
    ):
        """Renews the lease `lease_id`, or else leases `serial` or any healthy phone.

        With neither given, they come from UIWIRE_LEASE_ID and ANDROID_SERIAL.
        `timeout` is the default of actions and expectations. With `evidence`, the
        service keeps a screenshot, the tree and the log of each that fails.
        """
        if serial is None and lease_id is None:
            serial = os.environ.get("ANDROID_SERIAL")
            lease_id = os.environ.get("UIWIRE_LEASE_ID")
        with ExitStack() as held:
            channel = channel or held.enter_context(connect())
            lease = held.enter_context(
                _lease.borrowed(channel, lease_id)
                if lease_id
                else _lease.acquired(
                    channel,
                    serial=serial or "",
                    platform=platform,
                    owner=owner,
                    wait=lease_wait,
                    ttl=lease_ttl,
                )
            )
            self._calls = Calls(
                channel, lease.lease_id, dict(labels or {}), timeout, evidence
            )
            self._held = held.pop_all()
        self.channel = channel
        self.serial = lease.serial
        self.qualified_name = lease.qualified_name
        self.lease_id = lease.lease_id

    def __repr__(self) -> str:
        return f"Phone({self.serial!r})"

    def __enter__(self) -> Phone:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases the lease and closes the channel, unless they were given."""
        self._held.close()

    def locator(self, locator: str | None = None, /, **fields: Any) -> Locator:
        """Takes a locator such as `text=Sign in`, fields of a Selector, or both."""
        return Locator(self._calls, selector(locator, fields))

    def act(
        self, action: ui_pb2.UiAction, *, timeout: float | None = None
    ) -> ActResponse:
        """Runs any action, for the options that the other methods lack."""
        return self._calls.act(
            timeout, **{field.name: value for field, value in action.ListFields()}
        )

    def tap(self, x: int, y: int) -> ActResponse:
        return self._calls.act(tap={"point": point((x, y))})

    def swipe(
        self,
        direction: Direction,
        *,
        start: Point | None = None,
        seconds: float | None = None,
    ) -> ActResponse:
        """`direction` is the way that the finger moves."""
        way = enum("DIRECTION", direction)
        return self._calls.act(
            swipe={
                "direction": way,
                "point": point(start),
                "duration": duration(seconds),
            }
        )

    def pinch(self, scale: float) -> ActResponse:
        return self._calls.act(pinch={"scale": scale})

    def type(self, text: str) -> ActResponse:
        """Sends keys to whatever has focus."""
        return self._calls.act(type={"text": text})

    def press(self, key: str, count: int = 1) -> ActResponse:
        """`key` is `back`, `home`, `recents`, or an Android key such as `enter`."""
        return self._calls.act(press={"key": key, "count": count})

    def hide_keyboard(self) -> ActResponse:
        return self._calls.act(hide_keyboard={})

    def install(
        self,
        apk: str | os.PathLike[str],
        *splits: str | os.PathLike[str],
        grant_permissions: bool = False,
    ) -> app_pb2.InstallAppResponse:
        return self._calls.install([apk, *splits], grant_permissions)

    def open_app(
        self,
        package: str,
        *,
        activity: str = "",
        extras: Mapping[str, str | float | bool | None] | None = None,
        restart: bool = False,
    ) -> ActResponse:
        action = ui_pb2.OpenAppAction(
            package=package, activity=activity, restart=restart
        )
        values = Struct()
        values.update(extras or {})
        action.extras.MergeFrom(values.fields)
        return self._calls.act(open_app=action)

    def open_url(self, url: str, *, package: str = "") -> ActResponse:
        """`package` is the app that must take the link."""
        return self._calls.act(open_url={"url": url, "package": package})

    def stop_app(self, package: str, *, kill: bool = False) -> ActResponse:
        return self._calls.act(stop_app={"package": package, "kill": kill})

    def clear_app(self, package: str) -> ActResponse:
        """Stops the app, and erases its data and its granted permissions."""
        return self._calls.act(clear_app={"package": package})

    def grant(self, package: str, *permissions: str) -> ActResponse:
        return self._calls.act(
            set_permissions={"package": package, "grant": permissions}
        )

    def revoke(self, package: str, *permissions: str) -> ActResponse:
        return self._calls.act(
            set_permissions={"package": package, "revoke": permissions}
        )

    def set_app_locale(self, package: str, locale: str) -> ActResponse:
        return self._calls.act(set_app_locale={"package": package, "locale": locale})

    def set_orientation(self, orientation: _Orientation) -> ActResponse:
        return self._calls.act(
            set_orientation={"orientation": enum("ORIENTATION", orientation)}
        )

    def set_animations(self, on: bool) -> ActResponse:
        return self._calls.act(set_animations={"on": on})

    def set_dark_mode(self, on: bool) -> ActResponse:
        return self._calls.act(set_dark_mode={"on": on})

    def set_airplane_mode(self, on: bool) -> ActResponse:
        return self._calls.act(set_airplane_mode={"on": on})

    def set_flashlight(self, on: bool, *, tile: str = "") -> ActResponse:
        return self._calls.act(set_flashlight={"on": on, "tile": tile})

    def set_display(self, awake: bool) -> ActResponse:
        return self._calls.act(set_display={"awake": awake})

    def set_clipboard(self, text: str) -> ActResponse:
        return self._calls.act(set_clipboard={"text": text})

    def set_volume(self, level: int, stream: _Stream = "music") -> ActResponse:
        return self._calls.act(
            set_volume={"level": level, "audio_stream": enum("AUDIO_STREAM", stream)}
        )

    def vibrate(self, seconds: float | None = None) -> ActResponse:
        return self._calls.act(vibrate={"duration": duration(seconds)})

    def show_notification(
        self, text: str, *, title: str = "", tag: str = ""
    ) -> ActResponse:
        return self._calls.act(
            show_notification={"text": text, "title": title, "tag": tag}
        )

    def screenshot(self) -> bytes:
        """A PNG picture of the screen."""
        return self._calls.screenshot(None)

    def save_evidence(
        self, folder: str | os.PathLike[str], task_id: str = ""
    ) -> list[Path]:
        """Writes the screenshot, tree and log of a failed task, or else of now."""
        return _evidence.save(self._calls, Path(folder), task_id)
