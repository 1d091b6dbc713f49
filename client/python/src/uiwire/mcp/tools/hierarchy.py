"""The tools that have adb-automation-mcp's names, arguments and answers."""

from typing import Any, Literal

from pydantic import Field

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, DeviceTool, json_answer
from uiwire.mcp.tools.ui import LARGE_REPLY_BYTES, whole
from uiwire.mcp.values import duration, enum_value, plain
from uiwire.v1 import ui_pb2


class _Enveloped(DeviceTool):
    @classmethod
    def explain(cls, failure: Failure) -> Answer:
        return json_answer(failure.data())


def _success(message: str, data: dict[str, Any]) -> Answer:
    return json_answer(
        {"status": "success", "message": message, "data": data, "error": None}
    )


class _Criteria(_Enveloped):
    text: str | None = None
    """The whole text, exactly."""
    text_contains: str | None = None
    """A part of the text, case-sensitive."""
    resource_id: str | None = None
    """The whole id, or the name after `:id/`."""
    content_desc: str | None = None
    """The whole accessibility description."""
    class_name: str | None = None
    """The full class name, or its last segment."""
    package: str | None = None
    clickable: bool | None = None
    enabled: bool | None = None

    def selector(self) -> ui_pb2.Selector:
        criteria = set(_Criteria.model_fields) - {"serial"}
        return ui_pb2.Selector(**self.model_dump(include=criteria))


class DumpUiHierarchy(_Enveloped):
    """Returns the screen's hierarchy as XML, with passwords blanked."""

    name = "dump_ui_hierarchy"

    def request(self) -> ui_pb2.DumpRequest:
        return ui_pb2.DumpRequest(serial=self.serial, max_reply_bytes=LARGE_REPLY_BYTES)

    def answer(self, reply: ui_pb2.DumpResponse) -> Answer:
        whole(reply)
        data = {
            "serial": reply.serial,
            "xml": reply.xml if reply.node_count else "",
            "node_count": reply.node_count,
            "success": True,
            "output": reply.output,
        }
        return _success(f"read {reply.node_count} nodes on {reply.serial}", data)


class FindUiElements(_Criteria):
    """Returns the elements that meet all the criteria given, of which there must be
    at least one. No match is not an error."""

    name = "find_ui_elements"
    limit: int = Field(50, ge=1, le=500)

    def request(self) -> ui_pb2.FindRequest:
        return ui_pb2.FindRequest(
            serial=self.serial,
            selector=self.selector(),
            limit=self.limit,
            include_locators=True,
        )

    def answer(self, reply: ui_pb2.FindResponse) -> Answer:
        data = plain(whole(reply), "malformed", "snapshot")
        return _success(f"{reply.match_count} matched on {reply.serial}", data)


class WaitForUiElement(_Criteria):
    """Waits until some element meets all the criteria given, or until none does.
    Running out of time is an error."""

    name = "wait_for_ui_element"
    condition: Literal["present", "absent"] = "present"
    timeout_s: float = Field(10, gt=0, le=120)
    poll_interval_s: float = Field(1, ge=0.1, le=30)

    def request(self) -> ui_pb2.WaitForRequest:
        until = ui_pb2.Expectation(
            selector=self.selector(),
            condition=enum_value(ui_pb2.Condition, self.condition),
        )
        return ui_pb2.WaitForRequest(
            serial=self.serial,
            until=[until],
            timeout=duration(self.timeout_s * 1000),
            poll_interval=duration(self.poll_interval_s * 1000),
        )

    def answer(self, reply: ui_pb2.WaitResult) -> Answer:
        data = plain(reply, "matched_index", "summary", "snapshot", "task_id")
        return _success(reply.summary, data)


TOOLS = (DumpUiHierarchy, FindUiElements, WaitForUiElement)
