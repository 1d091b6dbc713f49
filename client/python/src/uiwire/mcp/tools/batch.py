"""app_batch: other tools' requests as the steps of one Batch RPC."""

from typing import Any

from mcp.types import ImageContent
from pydantic import Field

from uiwire.mcp import screen_text
from uiwire.mcp.failure import Failure
from uiwire.mcp.service import LARGE_REPLY_BYTES
from uiwire.mcp.tool import Answer, Arguments, Context, Tool, ToolSet
from uiwire.mcp.tools import pictures
from uiwire.mcp.tools.ui import DriverTool
from uiwire.v1 import ui_pb2

_STEP_FIELDS = {
    field.message_type.full_name: field.name
    for field in ui_pb2.Step.DESCRIPTOR.fields
    if field.message_type
}
# The most that the service allows, so that each step's own timeout is what counts.
_TIMEOUT_MS = 600_000


class _Step(Arguments):
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    """That tool's arguments, without a device or a driver."""

    def call(self, tools: ToolSet) -> Tool:
        if self.name not in tools.steps:
            remedy = f"Use one of {', '.join(tools.steps)}."
            raise Failure("INVALID_ARGUMENT", f"`{self.name}` is no step", remedy)
        for name in ("device", "serial", "driver"):
            if name in self.arguments:
                raise Failure.invalid(f"`{name}`: the batch gives device and driver")
        return tools.steps[self.name].parse(self.arguments, tools.without)


class AppBatch(DriverTool):
    """Runs tools in order on one device, with nobody else's input between them.
    All steps are checked before any runs. The first failure ends the batch, and
    nothing is undone."""

    rpc = ui_pb2.BatchRequest
    steps: list[_Step] = Field(min_length=1, max_length=100, exclude=True)
    evidence: bool = False
    """A failure keeps files for task_evidence."""

    def fields(self) -> dict[str, Any]:
        return self.model_dump() | {
            "evidence": "on_failure" if self.evidence else None,
            "timeout_ms": _TIMEOUT_MS,
            "max_reply_bytes": LARGE_REPLY_BYTES,
        }

    async def run(self, context: Context) -> Answer:
        batch, calls = self.request(), []
        for number, step in enumerate(self.steps, 1):
            try:
                calls.append(step.call(context.tools))
                request = calls[-1].request()
            except Failure as failure:
                raise failure.in_step(number) from None
            request.ClearField("max_reply_bytes")
            batch.steps.add(**{_STEP_FIELDS[request.DESCRIPTOR.full_name]: request})
        await pictures.limit_steps(calls, batch, context)
        try:
            reply = await context.send(batch, report=True)
        except Failure as failure:
            if self.evidence and failure.task_id:
                failure.remedy += f"\nFor task_evidence, task_id is {failure.task_id}"
            raise
        return await screen_text.with_changes(_answer(calls, reply), context)


def _answer(calls: list[Tool], reply: ui_pb2.BatchResponse) -> Answer:
    steps: list[dict[str, Any]] = []
    images: list[ImageContent] = []
    for call, result in zip(calls, reply.results, strict=True):
        answer = _answer_step(call, result, reply)
        text, data = call.present(answer)
        steps.append(
            {"number": result.number, "name": call.name(), "text": text, "data": data}
        )
        images.extend(answer.images)
    return Answer(
        "\n".join(f"{step['number']}. {step['text']}" for step in steps),
        {"serial": reply.serial, "task_id": reply.task_id, "steps": steps},
        images,
    )


def _answer_step(
    call: Tool, result: ui_pb2.StepResult, batch: ui_pb2.BatchResponse
) -> Answer:
    try:
        kind = result.WhichOneof("data")
        if kind is None:
            raise Failure("TOO_LARGE", "its result did not fit in the reply", "")
        return call.answer(getattr(result, kind))
    except Failure as failure:
        failure.remedy = "Every step ran, so repeat this one alone, not the batch."
        failure.retryable = False
        failure.task_id = batch.task_id
        failure.completed = [step.summary for step in batch.results]
        raise failure.in_step(result.number) from None
