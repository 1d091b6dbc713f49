"""Screenshots of a size that model providers accept."""

import base64
from collections.abc import Sequence

from mcp.types import ImageContent

from uiwire.mcp import service
from uiwire.mcp.tool import Answer
from uiwire.mcp.values import plain, short_name
from uiwire.v1 import ui_pb2

# One under the largest allowed, since the service rounds a scaled height.
_SIDE = 1998
# 1 MB once it is in base64.
_BYTES = 750_000


async def take(request: ui_pb2.ScreenshotRequest) -> ui_pb2.ScreenshotResponse:
    request.max_width, request.max_reply_bytes = _SIDE, _BYTES
    reply: ui_pb2.ScreenshotResponse = await service.send(request)
    # The service limits only the width, and the shape is not known beforehand.
    if reply.height > _SIDE:
        request.max_width = max(1, reply.width * _SIDE // reply.height)
        reply = await service.send(request)
    return reply


async def limit_steps(
    steps: Sequence[ui_pb2.ScreenshotRequest], batch: ui_pb2.BatchRequest
) -> None:
    """A step cannot be taken again, so its width must suit the screen either way up."""
    if not steps:
        return
    screen = await service.send(
        ui_pb2.ScreenshotRequest(serial=batch.serial, driver=batch.driver)
    )
    short, long = sorted((screen.width, screen.height))
    for step in steps:
        step.max_width = short * _SIDE // long
        # A step has no limit in bytes, and a PNG of a photograph takes megabytes.
        step.format = ui_pb2.IMAGE_FORMAT_JPEG


def answer(reply: ui_pb2.ScreenshotResponse) -> Answer:
    text = f"took a {reply.width}x{reply.height} screenshot"
    if reply.scale < 1:
        text += f" at {reply.scale:.3g} of the screen's size"
    return Answer(text, plain(reply, "snapshot"), [image(reply)])


def image(reply: ui_pb2.ScreenshotResponse) -> ImageContent:
    return ImageContent(
        type="image",
        data=base64.b64encode(reply.image).decode(),
        mime_type=f"image/{short_name(ui_pb2.ImageFormat.DESCRIPTOR, reply.format)}",
    )
