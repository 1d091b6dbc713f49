"""Holds a client to the rules for connecting, which are in tests/cases/connections.json.

Usage: connections.py PROBE..., from a client's check under `./dev clients`.

The probe is a program on that client. It takes its settings from the environment, and one
more argument. It prints `refused MESSAGE` if the client refuses the settings, and otherwise:

  list   calls ListDevices once, and prints OK or the code's name, such as UNAVAILABLE
  watch  prints `open` at WatchDevices' first event, and the code's name when the stream ends
  poll   does as `list` on one channel, every 0.1 s until it is killed

It sets no deadline, retries nothing, and flushes each line.
"""

import json
import os
import queue
import re
import signal
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any, Self

CASES = Path(__file__).parent.parent / "cases" / "connections.json"
PATIENCE = 60.0
# Go's and Java's gRPC ping every 10 s at most, whatever they are told.
QUICK_PINGS = {"UIWIRE_KEEPALIVE": "2"}
NOTICES_WITHIN = 18.0
TLS_HELLO = b"\x16\x03"


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


class Program:
    """A process, and the lines that it prints."""

    def __init__(self, argv: list[str], env: dict[str, str], *, log: bool = False) -> None:
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        self.process = subprocess.Popen(
            argv,
            env=inherited | env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if log else subprocess.DEVNULL,
        )
        self.lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.lines.put(line.strip())
        self.lines.put("(it exited)")

    def next(self, within: float = PATIENCE) -> str:
        try:
            return self.lines.get(timeout=max(within, 0))
        except queue.Empty:
            return "(nothing)"

    def expect(self, wanted: str, within: float = PATIENCE) -> None:
        line = self.next(within)
        require(line == wanted, f"expected {wanted}, and got {line}")

    def skip_to(self, pattern: str, within: float = PATIENCE) -> re.Match[str]:
        deadline = time.monotonic() + within
        while not (found := re.search(pattern, line := self.next(deadline - time.monotonic()))):
            is_over = line.startswith("(") or time.monotonic() > deadline
            require(not is_over, f"no {pattern} within {within} s")
        return found

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()


def probe(mode: str, address: str, env: dict[str, str]) -> Program:
    return Program([*sys.argv[1:], mode], {"UIWIRE_ADDRESS": address} | env)


@contextmanager
def service(address: str = "127.0.0.1:0") -> Iterator[tuple[Program, str]]:
    adb = f"--adb_server=127.0.0.1:{os.environ['SIM_ADB_PORT']}"
    with tempfile.TemporaryDirectory() as state:
        # It sends no pings of its own, which would hide a client that sends none.
        argv = ["uiwired", f"--listen={address}", adb, f"--state_dir={state}", "--keepalive=10m"]
        with Program(argv, {}, log=True) as program:
            yield program, program.skip_to(r"listening on (\S+)")[1]


@contextmanager
def proxy(*, tunnels: bool) -> Iterator[tuple[dict[str, str], list[bytes]]]:
    """The variables that name a proxy, and what it got: requests, or each tunnel's start."""
    requests: list[bytes] = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            if tunnels:
                while self.rfile.readline().strip():
                    pass
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                requests.append(self.rfile.read(2))
                return
            requests.append(self.rfile.readline())
            self.wfile.write(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}"
        names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]
        try:
            yield dict.fromkeys(names, url), requests
        finally:
            server.shutdown()


def check_call(case: dict[str, Any], values: dict[str, str]) -> None:
    env = {name: Template(text).substitute(values) for name, text in case.get("env", {}).items()}
    address = Template(case["address"]).substitute(values)
    with proxy(tunnels="tunnel" in case) as (variables, requests):
        with probe("list", address, env | (variables if "proxy" in case else {})) as client:
            line = client.next()
        require(line.split(" ")[0] == case["expect"], f"expected {case['expect']}, and got {line}")
        for name in case.get("names", ()):
            require(name in line, f"`{line}` does not name {name}")
        require(values["TOKEN"] not in line, "the message has the token")
        require(bool(requests) == (case.get("proxy") == "used"), f"the proxy got {requests}")
        if "tunnel" in case:
            require(requests[0] == TLS_HELLO, f"the tunnel began with {requests}")


def quiet() -> None:
    with service() as (_, address), probe("watch", address, QUICK_PINGS) as client:
        client.expect("open")
        client.expect("(nothing)", NOTICES_WITHIN)


def freeze() -> None:
    with service() as (frozen, address), probe("watch", address, QUICK_PINGS) as client:
        client.expect("open")
        # Past most clients' first pings, since gRPC may stop sending them on a quiet stream.
        client.expect("(nothing)", 7)
        frozen.process.send_signal(signal.SIGSTOP)
        client.expect("UNAVAILABLE", NOTICES_WITHIN)


def frozen() -> None:
    with service() as (stopped, address):
        stopped.process.send_signal(signal.SIGSTOP)
        with probe("list", address, QUICK_PINGS) as client:
            client.expect("UNAVAILABLE", 45)


def come_back() -> None:
    with service() as (first, address), probe("poll", address, {}) as client:
        client.expect("OK")
        first.process.kill()
        client.skip_to("UNAVAILABLE")
        # Long enough for pauses that keep growing to pass 2 s several times over.
        time.sleep(NOTICES_WITHIN)
        with service(address):
            client.skip_to("OK", 2)


SCENARIOS: dict[str, Callable[[], None]] = {
    "quiet": quiet,
    "freeze": freeze,
    "frozen": frozen,
    "return": come_back,
}


def main() -> int:
    cases = json.loads(CASES.read_text())
    credentials = os.environ["TEST_CREDENTIALS"]
    # The scenarios mostly wait, so they run at once, beside one call after another.
    with service() as (_, plain), ThreadPoolExecutor(8) as slow, ThreadPoolExecutor(1) as quick:
        values = {
            "PLAIN": plain,
            "PLAIN_PORT": plain.rpartition(":")[2],
            "GUARDED": os.environ["TEST_TOKEN_ADDRESS"],
            "TLS": os.environ["TEST_TLS_ADDRESS"],
            "CREDENTIALS": credentials,
            "TOKEN": Path(credentials, "token").read_text().strip(),
        }
        outcomes = [
            slow.submit(SCENARIOS[case["scenario"]])
            if "scenario" in case
            else quick.submit(check_call, case, values)
            for case in cases
        ]
        failures = [
            f"{case['name']}: {problem!r}"
            for case, outcome in zip(cases, outcomes, strict=True)
            if (problem := outcome.exception())
        ]
    print(*failures, f"Connections: {len(cases) - len(failures)} of {len(cases)} pass.", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
