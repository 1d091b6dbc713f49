"""Tools that say why something failed: the phone's log, and a task's files."""

import time
from typing import Any, Literal

import anyio
from pydantic import Field

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Context, DeviceTool, Tool
from uiwire.mcp.values import short_name
from uiwire.v1 import device_pb2, task_pb2

_MOST_CHARACTERS = 500
_LOG_LINES = 40
_COLLECT_TIMEOUT_S = 30


class AppLogs(DeviceTool):
    """Returns the last lines of the phone's log, or of one app's, with any crash."""

    rpc = device_pb2.WatchLogsRequest
    package: str = ""
    level: Literal["debug", "info", "warning", "error"] | None = None
    lines: int = Field(_LOG_LINES, ge=1, le=500)

    def fields(self) -> dict[str, Any]:
        return self.model_dump(exclude={"lines"}) | {"no_follow": True}

    def answer(self, reply: list[device_pb2.WatchLogsResponse]) -> Answer:
        entries = [entry for message in reply for entry in message.entries]
        lines = [_line(entry) for entry in entries[-self.lines :]]
        if len(entries) > len(lines):
            lines.insert(0, "Earlier lines are left out.")
        return Answer("\n".join(lines) or "the log has no such lines")


def _line(entry: device_pb2.LogEntry) -> str:
    level = short_name(device_pb2.LogLevel.DESCRIPTOR, entry.level)[0].upper()
    return _cut(
        f"{entry.time.ToDatetime():%H:%M:%S} {level} {entry.tag}: {entry.message}"
    )


def _cut(line: str) -> str:
    return line if len(line) <= _MOST_CHARACTERS else line[:_MOST_CHARACTERS] + "…"


class TaskEvidence(Tool):
    """Lists the files that a failed batch kept, with the end of its log."""

    rpc = task_pb2.GetTaskRequest
    task_id: str

    async def run(self, context: Context) -> Answer:
        task = await self._collected(context)
        lines = [task.summary]
        for artifact in task.artifacts:
            lines.append(f"{artifact.name}, {artifact.size} bytes")
            if artifact.name == "failure.log":
                read = task_pb2.GetArtifactRequest(
                    task_id=self.task_id, name=artifact.name
                )
                pieces = await context.send(read)
                log = b"".join(p.content for p in pieces).decode(errors="replace")
                lines += map(_cut, log.splitlines()[-_LOG_LINES:])
        if not task.artifacts:
            lines.append("It kept no evidence.")
        return Answer("\n".join(lines))

    async def _collected(self, context: Context) -> task_pb2.TaskInfo:
        """Evidence is collected after the failure has been answered."""
        deadline = time.monotonic() + _COLLECT_TIMEOUT_S
        while time.monotonic() < deadline:
            task: task_pb2.TaskInfo = (await context.send(self.request())).task
            if not task.artifacts_pending:
                return task
            await anyio.sleep(0.1)
        raise Failure("TIMEOUT", "evidence is still being collected", "Try again.")
