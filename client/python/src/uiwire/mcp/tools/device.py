"""Tools that describe devices and read their state."""

from typing import ClassVar

from uiwire.mcp.failure import Failure, reason_name
from uiwire.mcp.tool import Answer, DeviceTool, Tool, json_answer
from uiwire.mcp.values import enum_value, plain
from uiwire.v1 import device_pb2, error_pb2, state_pb2


class DeviceList(Tool):
    """Lists the attached devices, usable or not."""

    name = "device_list"

    def request(self) -> device_pb2.ListDevicesRequest:
        return device_pb2.ListDevicesRequest()

    def answer(self, reply: device_pb2.ListDevicesResponse) -> Answer:
        return json_answer(plain(reply))


class DeviceStatus(DeviceTool):
    """Says whether a device is online, and who holds its lease."""

    name = "device_status"

    def request(self) -> device_pb2.GetDeviceRequest:
        return device_pb2.GetDeviceRequest(serial=self.serial)

    def answer(self, reply: device_pb2.GetDeviceResponse) -> Answer:
        return json_answer(plain(reply.device))


class DeviceInfoGet(DeviceStatus):
    """Returns a device's model, OS version, drivers and capabilities."""

    name = "device_info_get"

    def answer(self, reply: device_pb2.GetDeviceResponse) -> Answer:
        return json_answer(plain(reply.device) | plain(reply, "device"))


class _State(DeviceTool):
    section: ClassVar[str]

    def request(self) -> state_pb2.ReadStateRequest:
        section = enum_value(state_pb2.StateSection, self.section)
        return state_pb2.ReadStateRequest(serial=self.serial, sections=[section])

    def answer(self, reply: state_pb2.ReadStateResponse) -> Answer:
        # The RPC succeeds without a section, but this tool asked for nothing else.
        for problem in reply.problems:
            late = problem.reason == error_pb2.REASON_TIMEOUT
            remedy = "Try again." if late else "Look in the phone's settings instead."
            raise Failure(reason_name(problem.reason), problem.message, remedy, late)
        state = plain(getattr(reply, self.section))
        return json_answer({"serial": reply.serial} | state)


class DeviceBatteryGet(_State):
    """Returns the battery's charge, health and power sources."""

    name = "device_battery_get"
    section = "battery"


class DeviceNetworkGet(_State):
    """Returns the phone's connections and addresses."""

    name = "device_network_get"
    section = "network"


class DeviceStorageGet(_State):
    """Returns the size and free space of the data partition."""

    name = "device_storage_get"
    section = "storage"


class DisplayStatus(_State):
    """Says whether the display is awake and locked, with its size and rotation."""

    name = "display_status"
    section = "display"


class AudioStatus(_State):
    """Returns each stream's volume and range."""

    name = "audio_status"
    section = "audio"


class FlashlightStatus(_State):
    """Says whether the flashlight is on."""

    name = "flashlight_status"
    section = "flashlight"


class LocationGet(_State):
    """Returns the last location that the phone has kept. It asks for no new one."""

    name = "location_get"
    section = "location"


TOOLS = (
    DeviceList,
    DeviceStatus,
    DeviceInfoGet,
    DeviceBatteryGet,
    DeviceNetworkGet,
    DeviceStorageGet,
    DisplayStatus,
    AudioStatus,
    FlashlightStatus,
    LocationGet,
)
