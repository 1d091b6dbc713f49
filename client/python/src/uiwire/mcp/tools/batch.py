"""app_batch: other tools' requests as the steps of one Batch RPC."""

from typing import Any

from pydantic import Field, PrivateAttr

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Arguments, Tool
from uiwire.mcp.tools import actions, app, hierarchy, screen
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

    def call(self) -> Tool:
        if self.name not in _STEP_TOOLS:
            remedy = f"Use one of {', '.join(_STEP_TOOLS)}."
            raise Failure("INVALID_ARGUMENT", f"`{self.name}` is no step", remedy)
        for name in ("device", "serial", "driver"):
            if name in self.arguments:
                raise Failure.invalid(f"`{name}`: the batch gives device and driver")
        return _STEP_TOOLS[self.name].parse(self.arguments)


class AppBatch(app.AppTool):
    """Runs tools in order on one device, with nobody else's input between them.
    All steps are checked before any runs. The first failure ends the batch, and
    nothing is undone."""

    name = "app_batch"
    steps: list[Step] = Field(min_length=1, max_length=100)
    _calls: list[Tool] = PrivateAttr(default_factory=list)

    def request(self) -> ui_pb2.BatchRequest:
        batch = ui_pb2.BatchRequest(
            **self.where(),
            timeout=duration(_TIMEOUT_MS),
            max_reply_bytes=LARGE_REPLY_BYTES,
        )
        self._calls = []
        for number, step in enumerate(self.steps, 1):
            try:
                self._calls.append(step.call())
                request: Any = self._calls[-1].request()
            except Failure as failure:
                raise failure.in_step(number) from None
            request.ClearField("max_reply_bytes")
            batch.steps.add(**{_STEP_FIELDS[request.DESCRIPTOR.full_name]: request})
        return batch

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
