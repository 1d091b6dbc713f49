"""Tools that follow and stop tasks."""

from pydantic import Field

from uiwire.mcp.tool import Answer, Tool, json_answer
from uiwire.mcp.tools.pictures import image
from uiwire.mcp.values import duration, plain
from uiwire.v1 import task_pb2


class _TaskTool(Tool):
    task_id: str


def _brief(task: task_pb2.TaskInfo) -> Answer:
    return json_answer(plain(task, "progress", "results", "last_xml", "truncated"))


def _full(task: task_pb2.TaskInfo) -> Answer:
    answer = json_answer(plain(task, "last_xml"))
    images = [image(step.screenshot) for step in task.results if step.screenshot.image]
    return Answer(answer.text, answer.data, images)


class TaskStatus(_TaskTool):
    """Says where a task stands: queued, running, succeeded, failed or cancelled."""

    name = "task_status"

    def request(self) -> task_pb2.GetTaskRequest:
        return task_pb2.GetTaskRequest(task_id=self.task_id)

    def answer(self, reply: task_pb2.GetTaskResponse) -> Answer:
        return _brief(reply.task)


class TaskResult(TaskStatus):
    """Returns a task with its results so far, or why it failed."""

    name = "task_result"

    def answer(self, reply: task_pb2.GetTaskResponse) -> Answer:
        return _full(reply.task)


class TaskWait(_TaskTool):
    """Returns a task with its results once it has ended, or as it is when the time
    runs out, which is no error."""

    name = "task_wait"
    wait_ms: int = Field(4000, ge=0, le=30_000)

    def request(self) -> task_pb2.WaitTaskRequest:
        wait = duration(self.wait_ms)
        return task_pb2.WaitTaskRequest(task_id=self.task_id, wait=wait)

    def answer(self, reply: task_pb2.WaitTaskResponse) -> Answer:
        return _full(reply.task)


class TaskCancel(_TaskTool):
    """Stops a task, and answers once it has ended."""

    name = "task_cancel"

    def request(self) -> task_pb2.CancelTaskRequest:
        return task_pb2.CancelTaskRequest(task_id=self.task_id)

    def answer(self, reply: task_pb2.CancelTaskResponse) -> Answer:
        return _brief(reply.task)


TOOLS = (TaskStatus, TaskResult, TaskWait, TaskCancel)
