"""Tools that run commands in the phone's shell."""

from typing import Any

from uiwire.mcp.tool import Answer, Count, DeviceTool, Milliseconds, Tool, json_answer
from uiwire.mcp.values import duration, plain
from uiwire.v1 import command_pb2


class CommandTemplateList(Tool):
    """Lists the commands that the operator has preset."""

    name = "command_template_list"

    def request(self) -> command_pb2.ListTemplatesRequest:
        return command_pb2.ListTemplatesRequest()

    def answer(self, reply: command_pb2.ListTemplatesResponse) -> Answer:
        return json_answer(plain(reply))


class _Command(DeviceTool):
    timeout_ms: Milliseconds | None = None
    max_output_bytes: Count | None = None
    """The most to keep of each stream, 1 KiB to 1 MiB. Left out, 64 KiB."""
    background: bool = False
    """Answer at once with a `task_id` for task_wait."""

    def fields(self) -> dict[str, Any]:
        timeout = duration(self.timeout_ms)
        return self.model_dump(exclude={"timeout_ms"}) | {"timeout": timeout}

    def answer(
        self,
        reply: command_pb2.ExecResponse
        | command_pb2.RunTemplateResponse
        | command_pb2.RunTestResponse,
    ) -> Answer:
        return json_answer(plain(reply, "replayed"))


class ShellExec(_Command):
    """Runs a command in the phone's shell, for 60 s unless told otherwise. An exit
    code other than 0 is a result, not an error."""

    name = "shell_exec"
    command: str
    working_directory: str = ""

    def request(self) -> command_pb2.ExecRequest:
        return command_pb2.ExecRequest(**self.fields())


class CommandTemplateRun(_Command):
    """Runs a command from command_template_list on the phone, as it stands."""

    name = "command_template_run"
    template_id: str

    def request(self) -> command_pb2.RunTemplateRequest:
        return command_pb2.RunTemplateRequest(**self.fields())


class TestRun(_Command):
    """Runs the operator's preset tests. They passed if the exit code is 0."""

    name = "test_run"
    template_id: str = "test"

    def request(self) -> command_pb2.RunTestRequest:
        return command_pb2.RunTestRequest(**self.fields())


TOOLS = (CommandTemplateList, ShellExec, CommandTemplateRun, TestRun)
