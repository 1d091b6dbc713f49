"""What the core tools share."""

from typing import Any

from uiwire.mcp import screen_text, service
from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Context, Tool
from uiwire.mcp.tools import ui
from uiwire.v1 import ui_pb2


class TextTool(Tool):
    @classmethod
    def explain(cls, failure: Failure) -> Answer:
        return Answer(failure.text())


class PhoneTool(TextTool):
    serial: str = ""


class ScreenTool(PhoneTool):
    """Follows its answer with what changed on the screen."""

    async def run(self, context: Context) -> Answer:
        reply = await service.send(self.request(), context.report)
        changes = await screen_text.changes(reply.serial, context)
        return Answer(f"{self.answer(reply).text}\n{changes}")


class ActionTool(ScreenTool):
    def act(self, kind: str, **fields: Any) -> ui_pb2.ActRequest:
        """A field that is None stays unset."""
        assert kind in self.actions, "the risk class is read from `actions`"
        action: dict[str, Any] = {kind: fields}
        return ui_pb2.ActRequest(serial=self.serial, action=ui_pb2.UiAction(**action))

    def answer(self, reply: ui_pb2.ActResponse) -> Answer:
        return ui.acted(reply)

    def check_given(self, action: str, argument: str, *, needed: bool) -> None:
        if bool(getattr(self, argument)) != needed:
            verb = "needs" if needed else "takes no"
            raise Failure.invalid(f"{action} {verb} `{argument}`")
