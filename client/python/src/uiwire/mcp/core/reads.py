"""Core tools that list phones, and read or wait for the screen."""

from uiwire.mcp import screen_text
from uiwire.mcp.core.tool import PhoneTool, ScreenTool, TextTool
from uiwire.mcp.tool import Answer, Context
from uiwire.mcp.tools import pictures, ui
from uiwire.mcp.values import short_name
from uiwire.v1 import device_pb2, ui_pb2


class DeviceList(TextTool):
    """Lists the phones, each by its serial."""

    name = "device_list"

    def request(self) -> device_pb2.ListDevicesRequest:
        return device_pb2.ListDevicesRequest()

    def answer(self, reply: device_pb2.ListDevicesResponse) -> Answer:
        return Answer("\n".join(map(_line, reply.devices)) or "no phone is attached")


def _line(device: device_pb2.DeviceInfo) -> str:
    state = short_name(device_pb2.DeviceState.DESCRIPTOR, device.state)
    leased = "leased" if device.HasField("holder") else ""
    return " ".join(filter(None, [device.serial, device.model, state, leased]))


class AppMap(PhoneTool):
    """Lists the screen's text and controls. Use a control's ref (@e3) or a locator
    (text=Sign in, label=Email, testid=submit) as a target."""

    name = "app_map"

    def request(self) -> ui_pb2.MapRequest:
        return ui_pb2.MapRequest(serial=self.serial)

    async def run(self, context: Context) -> Answer:
        return Answer(await screen_text.whole(self.request(), context))


class AppScreenshot(PhoneTool):
    """Takes a picture of the screen."""

    name = "app_screenshot"

    def request(self) -> ui_pb2.ScreenshotRequest:
        return ui_pb2.ScreenshotRequest(serial=self.serial)

    async def run(self, context: Context) -> Answer:
        return pictures.answer(await pictures.take(self.request()))


class AppWaitFor(ui.Expectation, ScreenTool):
    """Waits until a target meets a condition."""

    name = "app_wait_for"

    def request(self) -> ui_pb2.WaitForRequest:
        return self.wait(self.serial)

    def answer(self, reply: ui_pb2.WaitResult) -> Answer:
        return ui.waited(reply)


TOOLS = (DeviceList, AppMap, AppScreenshot, AppWaitFor)
