"""Tools that read the screen."""

from typing import Literal

from uiwire.mcp.tool import Answer, Context, Count, DeviceTool
from uiwire.mcp.tools import pictures, ui
from uiwire.mcp.values import enum_value, plain
from uiwire.v1 import ui_pb2


class ScreenCapture(DeviceTool):
    """Returns a picture of the screen, or of one element."""

    name = "screen_capture"
    target: ui.Target | None = None
    format: Literal["png", "jpeg"] = "png"
    max_width: Count | None = None
    """Scales the picture down to this many pixels across, in place of the usual
    limits of 2000 a side and 1 MB."""

    def request(self) -> ui_pb2.ScreenshotRequest:
        return ui_pb2.ScreenshotRequest(
            serial=self.serial,
            selector=ui.locate(self.target),
            format=enum_value(ui_pb2.ImageFormat, self.format),
            max_width=self.max_width,
        )

    def answer(self, reply: ui_pb2.ScreenshotResponse) -> Answer:
        return pictures.answer(reply)

    async def run(self, context: Context) -> Answer:
        if self.max_width is not None:
            return await super().run(context)
        return self.answer(await pictures.take(self.request()))


class UiInspect(DeviceTool):
    """Returns the screen as a tree of nodes, each with a locator and its bounds.
    app_map is shorter, if only the controls matter."""

    name = "ui_inspect"
    max_depth: Count | None = None
    max_nodes: Count = 500

    def request(self) -> ui_pb2.DumpRequest:
        return ui_pb2.DumpRequest(
            serial=self.serial,
            include_nodes=True,
            include_locators=True,
            max_depth=self.max_depth,
            max_nodes=self.max_nodes,
            max_reply_bytes=ui.LARGE_REPLY_BYTES,
        )

    def answer(self, reply: ui_pb2.DumpResponse) -> Answer:
        data = plain(ui.whole(reply), "xml", "output", "malformed", "snapshot")
        heading = f"{len(reply.nodes)} of {reply.node_count} nodes"
        return Answer("\n".join([heading, *map(_line, reply.nodes)]), data)


def _line(node: ui_pb2.Node) -> str:
    element, box = node.element, node.element.bounds
    parts = [
        ui.describe(element),
        element.HasField("bounds")
        and f"[{box.left},{box.top}][{box.right},{box.bottom}]",
        element.clickable and "clickable",
        element.checkable and ("checked" if element.checked else "unchecked"),
        not element.enabled and "disabled",
        not element.visible and "hidden",
    ]
    return "  " * node.depth + " ".join(part for part in parts if part)


class UiWait(ui.Expectation, DeviceTool):
    """Waits until a target meets a condition, as app_wait_for does."""

    name = "ui_wait"

    def request(self) -> ui_pb2.WaitForRequest:
        return self.wait(self.serial)

    def answer(self, reply: ui_pb2.WaitResult) -> Answer:
        return ui.waited(reply)


TOOLS = (ScreenCapture, UiInspect, UiWait)
