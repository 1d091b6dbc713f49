"""app_batch: other tools' requests as the steps of one Batch RPC."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, PrivateAttr

from uiwire.mcp import service
from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Arguments, Context, Tool
from uiwire.mcp.tools import actions, app, hierarchy, pictures, screen
from uiwire.mcp.tools.ui import LARGE_REPLY_BYTES
from uiwire.mcp.values import duration
from uiwire.v1 import ui_pb2

_STEP_TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for group in (app.TOOLS, hierarchy.TOOLS, screen.TOOLS, actions.TOOLS)
    for tool in group
}
_STEP_FIELDS = {
    field.message_type.full_name: field.name
    for field in ui_pb2.Step.DESCRIPTOR.fields
    if field.message_type
}
# The most that the service allows, so that each step's own timeout is what counts.
_TIMEOUT_MS = 600_000


class Step(Arguments):
    name: str = Field(json_schema_extra={"enum": [*_STEP_TOOLS]})
    arguments: dict[str, Any] = Field(default_factory=dict)
    """That tool's arguments, without a device or a driver."""

    def call(self, tools: dict[str, type[Tool]]) -> Tool:
        if self.name not in tools:
            remedy = f"Use one of {', '.join(tools)}."
            raise Failure("INVALID_ARGUMENT", f"`{self.name}` is no step", remedy)
        for name in ("device", "serial", "driver"):
            if name in self.arguments:
                raise Failure.invalid(f"`{name}`: the batch gives device and driver")
        return tools[self.name].parse(self.arguments)


def build(
    steps: Sequence[Step], tools: dict[str, type[Tool]]
) -> tuple[ui_pb2.BatchRequest, list[Tool]]:
    """Returns a request that names no device yet, and each step's call."""
    batch = ui_pb2.BatchRequest(
        timeout=duration(_TIMEOUT_MS), max_reply_bytes=LARGE_REPLY_BYTES
    )
    calls = []
    for number, step in enumerate(steps, 1):
        try:
            calls.append(step.call(tools))
            request: Any = calls[-1].request()
        except Failure as failure:
            raise failure.in_step(number) from None
        request.ClearField("max_reply_bytes")
        batch.steps.add(**{_STEP_FIELDS[request.DESCRIPTOR.full_name]: request})
    return batch, calls


class AppBatch(app.AppTool):
    """Runs tools in order on one device, with nobody else's input between them.
    All steps are checked before any runs. The first failure ends the batch, and
    nothing is undone."""

    name = "app_batch"
    steps: list[Step] = Field(min_length=1, max_length=100)
    _calls: list[Tool] = PrivateAttr(default_factory=list)

    def request(self) -> ui_pb2.BatchRequest:
        batch, self._calls = build(self.steps, _STEP_TOOLS)
        batch.MergeFrom(ui_pb2.BatchRequest(**self.where()))
        return batch

    async def run(self, context: Context) -> Answer:
        batch = self.request()
        returned = [
            step.screenshot
            for call, step in zip(self._calls, batch.steps, strict=True)
            if step.HasField("screenshot")
            and not step.screenshot.HasField("max_width")
            and not (isinstance(call, app.AppScreenshot) and call.path)
        ]
        await pictures.limit_steps(returned, batch)
        return self.answer(await service.send(batch, context.report))

    def answer(self, reply: ui_pb2.BatchResponse) -> Answer:
        answers = [
            _answer_step(call, result, reply)
            for call, result in zip(self._calls, reply.results, strict=True)
        ]
        numbered = list(enumerate(zip(self.steps, answers, strict=True), 1))
        steps = [
            {"number": n, "name": step.name, "text": answer.text, "data": answer.data}
            for n, (step, answer) in numbered
        ]
        return Answer(
            "\n".join(f"{n}. {answer.text}" for n, (_, answer) in numbered),
            {"serial": reply.serial, "task_id": reply.task_id, "steps": steps},
            [image for answer in answers for image in answer.images],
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


TOOLS = (AppBatch,)
