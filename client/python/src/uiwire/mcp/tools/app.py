"""The tools that have mobium's names or follow its style, but for app_batch."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Context, Tool
from uiwire.mcp.tools import pictures, ui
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
    driver: Literal["uiautomator2", "agent", "uiautomator", "wda"] | None = None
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
    def act(self, **fields: Any) -> ui_pb2.ActRequest:
        """A field that is None stays unset."""
        (kind,) = self.actions
        action: dict[str, Any] = {kind: fields}
        return ui_pb2.ActRequest(**self.where(), action=ui_pb2.UiAction(**action))

    def answer(self, reply: ui_pb2.ActResponse) -> Answer:
        return ui.acted(reply)


class AppTap(_AppAction):
    """Taps an element, once it is unique, visible, still, enabled and uncovered."""

    name = "app_tap"
    actions = ("tap",)
    target: ui.Target
    offset: ui.Point | None = None
    """Where to tap, in pixels from the element's top left corner."""

    def request(self) -> ui_pb2.ActRequest:
        offset = self.offset and self.offset.model_dump()
        return self.act(target=ui.locate(self.target), offset=offset)


class AppType(_AppAction):
    """Adds text at the end of a field, and reads it back. With no `target` it sends
    keys to whatever has focus, as the boxes of a one-time code need."""

    name = "app_type"
    actions = ("type",)
    target: ui.Target | None = None
    text: str

    def request(self) -> ui_pb2.ActRequest:
        return self.act(target=ui.locate(self.target), text=self.text)


class AppFill(_AppAction):
    """Replaces a field's text, and reads it back. Empty text clears the field."""

    name = "app_fill"
    actions = ("fill",)
    target: ui.Target
    text: str

    def request(self) -> ui_pb2.ActRequest:
        return self.act(target=ui.locate(self.target), text=self.text)


class AppSetValue(_AppAction):
    """Sets a slider or a picker wheel, and reads it back."""

    name = "app_set_value"
    actions = ("set_value",)
    target: ui.Target
    value: str = Field(coerce_numbers_to_str=True)
    """A number in the units that the slider reports, or one of the wheel's entries."""

    def request(self) -> ui_pb2.ActRequest:
        return self.act(target=ui.locate(self.target), value=self.value)


class AppHideKeyboard(_AppAction):
    """Closes the on-screen keyboard, which hides the controls under it. It does
    nothing if none is up."""

    name = "app_hide_keyboard"
    actions = ("hide_keyboard",)

    def request(self) -> ui_pb2.ActRequest:
        return self.act()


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
        answer = pictures.answer(reply)
        if not self.path:
            return answer
        file = _picture_file(self.path)
        try:
            file.write_bytes(reply.image)
        except OSError as error:
            raise Failure.invalid(f"`path`: {error}") from error
        text = f"{answer.text} and saved it as {file}"
        return Answer(text, (answer.data or {}) | {"path": str(file)})

    async def run(self, context: Context) -> Answer:
        if self.path:
            return await super().run(context)
        return self.answer(await pictures.take(self.request()))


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


TOOLS = (
    AppMap,
    AppTap,
    AppType,
    AppFill,
    AppSetValue,
    AppHideKeyboard,
    AppScreenshot,
    AppWaitFor,
)
