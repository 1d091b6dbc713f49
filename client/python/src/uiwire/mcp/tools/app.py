"""The tools that have mobium's names and arguments, but for app_batch."""

from pathlib import Path
from typing import Any, Literal

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Tool
from uiwire.mcp.tools import ui
from uiwire.mcp.values import enum_value, plain
from uiwire.v1 import ui_pb2

_FORMATS = {
    ".png": ui_pb2.IMAGE_FORMAT_PNG,
    ".jpg": ui_pb2.IMAGE_FORMAT_JPEG,
    ".jpeg": ui_pb2.IMAGE_FORMAT_JPEG,
}


class AppTool(Tool):
    device: str = ""
    """The device, as device_list names it. Not needed if there is only one."""
    driver: Literal["uiautomator2", "uiautomator", "wda"] | None = None
    """Left out, the service chooses."""

    def where(self) -> dict[str, Any]:
        return {"serial": self.device, "driver": enum_value(ui_pb2.Driver, self.driver)}


class AppMap(AppTool):
    """Lists the controls on screen, each with a ref to use as a target."""

    name = "app_map"

    def request(self) -> ui_pb2.MapRequest:
        return ui_pb2.MapRequest(**self.where())

    def answer(self, reply: ui_pb2.MapResponse) -> Answer:
        text = "\n".join(map(_line, reply.entries)) or "no controls are on screen"
        return Answer(text, plain(reply, "snapshot"))


def _line(entry: ui_pb2.MapEntry) -> str:
    kind = ", ".join(filter(None, [entry.role, *entry.states]))
    return " ".join(filter(None, [entry.ref, entry.label, kind and f"({kind})"]))


class _AppAction(AppTool):
    target: ui.Target

    def act(self, **fields: str) -> ui_pb2.ActRequest:
        (kind,) = self.actions
        action: dict[str, Any] = {kind: {"target": ui.locate(self.target), **fields}}
        return ui_pb2.ActRequest(**self.where(), action=ui_pb2.UiAction(**action))

    def answer(self, reply: ui_pb2.ActResponse) -> Answer:
        return ui.acted(reply)


class AppTap(_AppAction):
    """Taps an element, once it is unique, visible, still, enabled and uncovered."""

    name = "app_tap"
    actions = ("tap",)

    def request(self) -> ui_pb2.ActRequest:
        return self.act()


class AppType(_AppAction):
    """Adds text at the end of a field, and reads it back."""

    name = "app_type"
    actions = ("type",)
    text: str

    def request(self) -> ui_pb2.ActRequest:
        return self.act(text=self.text)


class AppFill(AppType):
    """Replaces a field's text, and reads it back. Empty text clears the field."""

    name = "app_fill"
    actions = ("fill",)


class AppScreenshot(AppTool):
    """Takes a picture of the screen."""

    name = "app_screenshot"
    local_write = "path"
    path: str | None = None
    """A .png or .jpg file on this server's machine, to save the picture in instead
    of returning it."""

    def request(self) -> ui_pb2.ScreenshotRequest:
        request = ui_pb2.ScreenshotRequest(**self.where())
        if self.path:
            request.format = _FORMATS[_picture_file(self.path).suffix.lower()]
        return request

    def answer(self, reply: ui_pb2.ScreenshotResponse) -> Answer:
        answer = ui.pictured(reply)
        if not self.path:
            return answer
        file = _picture_file(self.path)
        try:
            file.write_bytes(reply.image)
        except OSError as error:
            raise Failure.invalid(f"`path`: {error}") from error
        text = f"{answer.text} and saved it as {file}"
        return Answer(text, answer.data | {"path": str(file)})


def _picture_file(path: str) -> Path:
    try:
        file = Path(path).expanduser().resolve()
        in_folder = file.parent.is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        raise Failure.invalid(f"`path`: {error}") from error
    # So that a wrong path cannot destroy anything but another picture.
    if file.suffix.lower() not in _FORMATS:
        raise Failure.invalid(f"`path`: {file} does not end in .png, .jpg or .jpeg")
    if not in_folder:
        raise Failure.invalid(f"`path`: there is no folder {file.parent}")
    return file


class AppWaitFor(ui.Expectation, AppTool):
    """Waits until a target meets a condition, and gives the element with its ref.
    Running out of time is an error that says what the screen showed."""

    name = "app_wait_for"

    def request(self) -> ui_pb2.WaitForRequest:
        request = self.wait(self.device)
        request.driver = self.where()["driver"]
        return request

    def answer(self, reply: ui_pb2.WaitResult) -> Answer:
        return ui.waited(reply)


TOOLS = (AppMap, AppTap, AppType, AppFill, AppScreenshot, AppWaitFor)
