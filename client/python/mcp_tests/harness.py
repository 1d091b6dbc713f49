"""The SDK's client on a real uiwire-mcp, and direct ways to see what that did."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

import uiwire
from uiwire.v1 import task_pb2, task_pb2_grpc

COMMAND = str(Path(sys.executable).with_name("uiwire-mcp"))
PATIENCE_S = 30


class Agent:
    def __init__(self, client):
        self.client = client

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def call(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, text(result)
        assert text(result)
        return result

    async def data(self, tool, /, **arguments):
        return (await self.call(tool, **arguments)).structured_content

    async def text(self, tool, /, **arguments):
        return text(await self.call(tool, **arguments))

    async def error(self, tool, /, **arguments):
        """Returns the error, having checked what every error must have."""
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, text(result)
        envelope = result.structured_content
        assert (envelope["status"], envelope["data"]) == ("error", None)
        assert "\n" not in envelope["message"]
        error = envelope["error"]
        assert error["remedy"]
        assert error["code"] in text(result)
        assert error["remedy"] in text(result)
        return error


def text(result):
    return result.content[0].text


@asynccontextmanager
async def start(*flags, mode="auto", **environment):
    server = StdioServerParameters(
        command=COMMAND, args=list(flags), env=os.environ | environment
    )
    async with Client(server, mode=mode, read_timeout_seconds=PATIENCE_S) as client:
        yield Agent(client)


@contextmanager
def saved_screens(folder: Path) -> Iterator[str]:
    """Yields the address of a second service, whose phone shows these dumps in turn."""
    script = """set -euo pipefail
        source .dev/common.sh
        start_simulated_farm --capture_time 5ms --screens "$1" >&2
        echo "$UIWIRE_ADDRESS"
        read -r || true"""
    # Leaving the block closes its input, and then it stops what it started.
    with subprocess.Popen(
        ["bash", "-c", script, "bash", folder],
        cwd=Path(__file__).parents[3],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as farm:
        address = farm.stdout.readline().strip()
        assert address, "the second service did not start"
        yield address


def shell(command):
    """Runs a command on the phone, through the simulator's own adb server."""
    adb = ["adb", "-P", os.environ["SIM_ADB_PORT"], "shell", command]
    return subprocess.run(adb, check=True, capture_output=True, text=True).stdout


def inputs():
    return shell("simctl inputs").splitlines()


class Watch:
    def __init__(self, stream):
        self.stream = stream

    async def next(self, event):
        with anyio.fail_after(PATIENCE_S):
            while not (message := await self.stream.read()).HasField(event):
                pass
        return getattr(message, event)


@asynccontextmanager
async def watch_tasks():
    async with uiwire.connect_async() as channel:
        tasks = task_pb2_grpc.TaskServiceStub(channel)
        watch = Watch(tasks.WatchTasks(task_pb2.WatchTasksRequest()))
        await watch.next("synced")
        yield watch
        watch.stream.cancel()
