"""Tools that run commands in the phone's shell."""

from uiwire.mcp.tool import Count, DeviceTool, Milliseconds, Tool
from uiwire.v1 import command_pb2


class CommandTemplateList(Tool):
    """Lists the commands that the operator has preset."""

    rpc = command_pb2.ListTemplatesRequest


class _Command(DeviceTool):
    timeout_ms: Milliseconds | None = None
    max_output_bytes: Count | None = None
    """The most to keep of each stream, 1 KiB to 1 MiB. Left out, 64 KiB."""
    background: bool = False
    """Answer at once with a `task_id` for task_wait."""


class ShellExec(_Command):
    """Runs a command in the phone's shell, for 60 s unless told otherwise. An exit
    code other than 0 is a result, not an error."""

    rpc = command_pb2.ExecRequest
    command: str
    working_directory: str = ""


class CommandTemplateRun(_Command):
    """Runs a command from command_template_list on the phone, as it stands."""

    rpc = command_pb2.RunTemplateRequest
    template_id: str


class TestRun(_Command):
    """Runs the operator's preset tests. They passed if the exit code is 0."""

    rpc = command_pb2.RunTestRequest
    template_id: str = "test"
