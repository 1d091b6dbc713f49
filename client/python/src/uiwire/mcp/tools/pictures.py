"""Tools that take screenshots, of a size that model providers accept."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from mcp.types import ImageContent
from pydantic import Field

from uiwire.mcp.failure import Failure
from uiwire.mcp.picture_size import BYTES, SIDE, fitted
from uiwire.mcp.tool import Answer, Context, Count, DeviceTool
from uiwire.mcp.tools.ui import DriverTool, Target
from uiwire.mcp.values import plain, short_name
from uiwire.v1 import ui_pb2

LEFT_OUT = "A picture that is too large, and could not be scaled, is left out."
_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}


class _Picture(DeviceTool):
    rpc = ui_pb2.ScreenshotRequest

    def limited(self) -> bool:
        """Says whether the usual limits on size apply."""
        raise NotImplementedError

    def answer(self, reply: ui_pb2.ScreenshotResponse) -> Answer:
        # A batch's step has no limit in bytes.
        if self.limited():
            if (small := fitted(reply)) is None:
                return Answer(
                    f"took a screenshot. {LEFT_OUT}", plain(reply, "snapshot")
                )
            reply = small
        text = f"took a {reply.width}x{reply.height} screenshot"
        if reply.scale < 1:
            text += f" at {reply.scale:.3g} of the screen's size"
        return Answer(text, plain(reply, "snapshot"), [image(reply)])

    async def run(self, context: Context) -> Answer:
        if not self.limited():
            return await super().run(context)
        request = self.request()
        # The service limits only the width, so the last shape is the best guess.
        widths = {} if request.HasField("selector") else context.session.widths
        request.max_width = guess = widths.get(self.serial, SIDE)
        request.max_reply_bytes = BYTES
        reply = await context.send(request)
        fit = max(1, min(SIDE, reply.width * SIDE // reply.height))
        has_turned = reply.width == guess and fit > guess * 1.01
        if reply.height > SIDE + 1 or has_turned:
            request.max_width = widths[self.serial] = fit
            reply = await context.send(request)
        return self.answer(reply)


class ScreenCapture(_Picture):
    """Returns a picture of the screen, or of one element."""

    selector: Target | None = Field(None, alias="target")
    format: Literal["png", "jpeg"] = "png"
    max_width: Count | None = None
    """Scales the picture down to this many pixels across, in place of the usual
    limits of 2000 a side and 1 MB."""

    def limited(self) -> bool:
        return self.max_width is None


class AppScreenshot(_Picture, DriverTool):
    """Takes a picture of the screen."""

    local_write = "path"
    path: str | None = Field(None, exclude=True)
    """A .png or .jpg file on this server's machine, to save the picture in instead
    of returning it."""

    def limited(self) -> bool:
        return not self.path

    def fields(self) -> dict[str, Any]:
        fields = self.model_dump()
        if self.path:
            fields["format"] = _FORMATS[_picture_file(self.path).suffix.lower()]
        return fields

    def answer(self, reply: ui_pb2.ScreenshotResponse) -> Answer:
        answer = super().answer(reply)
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


async def limit_steps(
    calls: Sequence[object], batch: ui_pb2.BatchRequest, context: Context
) -> None:
    """A step cannot be taken again, so its width must suit the screen either way up."""
    steps = [
        step.screenshot
        for call, step in zip(calls, batch.steps, strict=True)
        if isinstance(call, _Picture) and call.limited()
    ]
    if not steps:
        return
    screen = await context.send(
        ui_pb2.ScreenshotRequest(serial=batch.serial, driver=batch.driver)
    )
    short, long = sorted((screen.width, screen.height))
    for step in steps:
        step.max_width = short * SIDE // long
        # A PNG of a photograph takes megabytes.
        step.format = ui_pb2.IMAGE_FORMAT_JPEG


def image(reply: ui_pb2.ScreenshotResponse) -> ImageContent:
    return ImageContent(
        type="image",
        data=base64.b64encode(reply.image).decode(),
        mime_type=f"image/{short_name(ui_pb2.ImageFormat.DESCRIPTOR, reply.format)}",
    )
