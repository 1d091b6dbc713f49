"""The core app_batch, whose steps are actions and waits."""

from typing import Any

from pydantic import Field

from uiwire.mcp.core import actions, reads
from uiwire.mcp.core.tool import ScreenTool
from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Context, Tool
from uiwire.mcp.tools import apps, batch, ui
from uiwire.v1 import ui_pb2

_STEP_TOOLS: dict[str, type[Tool]] = {
    tool.name: tool for tool in (*actions.TOOLS, apps.AppManage, reads.AppWaitFor)
}


class Step(batch.Step):
    name: str = Field(json_schema_extra={"enum": [*_STEP_TOOLS]})
    arguments: dict[str, Any] = Field(default_factory=dict)


class AppBatch(ScreenTool):
    """Runs tools in order, until one fails. With `evidence`, a failure keeps files
    for task_evidence."""

    name = "app_batch"
    steps: list[Step] = Field(min_length=1, max_length=100)
    evidence: bool = False

    def request(self) -> ui_pb2.BatchRequest:
        request, _ = batch.build(self.steps, _STEP_TOOLS)
        request.serial = self.serial
        if self.evidence:
            request.evidence = ui_pb2.EVIDENCE_ON_FAILURE
        return request

    def answer(self, reply: ui_pb2.BatchResponse) -> Answer:
        return Answer("\n".join(map(_line, reply.results)))

    async def run(self, context: Context) -> Answer:
        try:
            return await super().run(context)
        except Failure as failure:
            if self.evidence and failure.task_id:
                failure.remedy += f"\nFor task_evidence, task_id is {failure.task_id}"
            raise


def _line(step: ui_pb2.StepResult) -> str:
    text = ui.acted(step.act).text if step.HasField("act") else step.summary
    return f"{step.number}. {text}"


TOOLS = (AppBatch,)
