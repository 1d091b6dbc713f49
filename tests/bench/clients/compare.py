"""compare.py BUILT NODES INTERFACE...: times each job in turn with its baseline."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE
from typing import IO
from urllib.parse import urlsplit

BUILT, NODES = Path(sys.argv[1]), int(sys.argv[2])
FILE_BYTES = 1000 if NODES < 1000 else 8_000_000
TARGET = 2
Job = Callable[[], float]
"""Does it once, and gives the milliseconds."""
Pairs = Iterator[tuple[str, Job, Job]]


def medians(ours: Job, baseline: Job, seconds: float) -> tuple[float, float]:
    pairs: list[tuple[float, float]] = []
    end = time.monotonic() + seconds
    while len(pairs) < 3 or time.monotonic() < end:
        # Each goes first in turn, since one may leave the other a warm cache.
        if len(pairs) % 2:
            pairs.append((ours(), baseline()))
        else:
            pairs.append((baseline(), ours())[::-1])
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def rested(job: Job) -> float:
    time.sleep(0.1)  # The service holds a tap for this long after the last.
    return job()


def compare(what: str, ours: Job, baseline: Job) -> bool:
    if "tap" in what:
        ours, baseline = partial(rested, ours), partial(rested, baseline)
    ours(), baseline()
    mine, other = medians(ours, baseline, 0.2)
    # A few samples settle most rows. One that is near its target gets many.
    if mine / other > 0.75 * TARGET:
        mine, other = medians(ours, baseline, 2)
    met = mine / other <= TARGET
    print(
        f"{'met' if met else 'MISSED':6} {what:56} {mine / other:7.2f} (<= {TARGET})  "
        f"{mine:.1f} ms, {other:.1f} ms",
        flush=True,
    )
    return met


def timed(work: Callable[..., object], *arguments: object) -> Job:
    def job() -> float:
        began = time.perf_counter()
        work(*arguments)
        return (time.perf_counter() - began) * 1000

    return job


@contextmanager
def started(*command: object, stop: bool = False) -> Iterator[tuple[IO[bytes], ...]]:
    """Gives its input and output. It must end with its input, unless `stop`."""
    errors = DEVNULL if stop else None
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdin=PIPE, stdout=PIPE, stderr=errors) as process:
        assert process.stdin
        assert process.stdout
        try:
            yield process.stdin, process.stdout
        finally:
            if stop:
                process.terminate()


def ask(pipes: tuple[IO[bytes], ...], line: str) -> bytes:
    pipes[0].write(f"{line}\n".encode())
    pipes[0].flush()
    return pipes[1].readline()


def cli(*commands: str) -> Job:
    def run() -> None:
        for command in commands:
            words = ["uiwire", *command.split()]
            done = subprocess.run(words, stdout=DEVNULL, stderr=PIPE)
            assert done.returncode == 0, done.stderr

    return timed(run)


def layer(*command: object) -> Pairs:
    def run(job: str) -> float:
        return float(ask(pipes, job))

    with started(*command, FILE_BYTES) as pipes:
        for job in ("tap", "expect", "count", "texts", "screenshot", "write", "read"):
            size = f"{FILE_BYTES // 1000} kB" if job in ("write", "read") else "NODES"
            ours, stub = partial(run, f"{job} layer"), partial(run, f"{job} stub")
            yield f"{job}, {size} / stub", ours, stub


@contextmanager
def mcp_server(tools: str) -> Iterator[Callable[..., Job]]:
    def send(method: str, **params: object) -> float:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        began = time.perf_counter()
        reply = ask(pipes, json.dumps(request))
        took = (time.perf_counter() - began) * 1000
        assert not json.loads(reply)["result"].get("isError"), reply
        return took

    def tool(name: str, **arguments: object) -> Job:
        return partial(send, "tools/call", name=name, arguments=arguments)

    with started(BUILT / "python/bin/uiwire-mcp", "--tools", tools) as pipes:
        me = {"name": "bench", "version": "1"}
        send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        pipes[0].write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        yield tool


def mcp() -> Pairs:
    tap, button = "tap testid=next", "testid=next"
    with mcp_server("core") as tool:
        # These answer with the screen once it has settled, so their baselines do too.
        look = ("wait --settle 2s", "map --max-age 2s")
        ours = tool("app_tap", target=button)
        yield "tap, NODES / CLI tap, settle and map", ours, cli(tap, *look)
        ours = tool("app_wait_for", target=button)
        yield (
            "wait, NODES / CLI wait, settle and map",
            ours,
            cli(f"wait {button}", *look),
        )
        words = "find --text-regex . --limit 500 --max-age 2s"
        yield "map, NODES / CLI map and find", tool("app_map"), cli("map", words)
        scaled = cli("screenshot - --max-width 899")
        yield "screenshot, NODES / CLI", tool("app_screenshot"), scaled
    with mcp_server("all") as tool:
        yield "(all) tap, NODES / CLI", tool("app_tap", target=button), cli(tap)
        yield "(all) map, NODES / CLI", tool("app_map"), cli("--json map")
        ours = tool("find_ui_elements", resource_id="buy", limit=500)
        find = "--json find testid=buy --limit 500 --locators"
        yield "(all) find, NODES / CLI", ours, cli(find)
        tree = "--json dump --tree --max-nodes 500"
        yield "(all) tree, NODES / CLI", tool("ui_inspect"), cli(tree)
        yield "(all) dump, NODES / CLI", tool("dump_ui_hierarchy"), cli("--json dump")


def inspector() -> Pairs:
    def post(method: str, fields: dict[str, object]) -> None:
        fields |= {"lease_id": os.environ["UIWIRE_LEASE_ID"]}
        headers = {
            "Content-Type": "application/json",
            "X-Uiwire-Token": url.fragment.removeprefix("token="),
        }
        with closing(HTTPConnection(url.netloc)) as http:
            http.request(
                "POST", f"/rpc/UiService/{method}", json.dumps(fields), headers
            )
            lines = http.getresponse().read()
        assert lines.endswith(b'{"done":true}\n'), lines[-500:]

    def call(method: str, **fields: object) -> Job:
        return timed(post, method, fields)

    with started("uiwire", "inspect", stop=True) as (_, output):
        url = urlsplit(output.readline().decode().strip())
        named = {"include_locators": True, "max_reply_bytes": 32 << 20}
        ours = call("Act", action={"tap": {"target": {"locator": "testid=next"}}})
        yield "tap, NODES / CLI", ours, cli("tap testid=next")
        ours = call("Dump", max_reply_bytes=32 << 20)
        yield "dump, NODES / CLI", ours, cli("dump")
        ours = call("Dump", include_nodes=True, **named)
        yield "tree, NODES / CLI", ours, cli("--json dump --tree")
        ours = call("Find", selector={"locator": "testid=buy"}, limit=500, **named)
        yield "find, NODES / CLI", ours, cli("find testid=buy --limit 500 --locators")
        ours = call("Screenshot", format="IMAGE_FORMAT_JPEG", max_width=900)
        picture = "screenshot - --format jpeg --max-width 900"
        yield "screenshot, NODES / CLI", ours, cli(picture)


INTERFACES = {
    "python": ("Python", layer(sys.executable, Path(__file__).with_name("driver.py"))),
    "js": ("TypeScript", layer("node", BUILT / "js/driver.mjs")),
    "java": ("Java", layer("java", "Driver")),
    "mcp": ("MCP", mcp()),
    "inspector": ("inspector", inspector()),
}

results = [
    compare(f"{name} {what.replace('NODES', f'{NODES} nodes')}", ours, baseline)
    for name, pairs in (INTERFACES[interface] for interface in sys.argv[3:])
    for what, ours, baseline in pairs
]
sys.exit(not all(results))
