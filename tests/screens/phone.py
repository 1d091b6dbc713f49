"""A simulated phone that shows one screen, with its own adb server and service."""

import json
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dumps import Screen

Json = dict[str, Any]

# Only a hung program meets this.
PATIENCE_SECONDS = 30
# The caller's own device, lease and credentials mean nothing to this service.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("UIWIRE_", "ANDROID_", "ADB_"))
}

interrupted = threading.Event()


class StepError(Exception):
    """A step did not do what it must."""


@dataclass(frozen=True)
class Phone:
    programs: Path
    address: str
    adb_server: str
    driver: str

    def call(self, *arguments: str) -> Json:
        """Runs the CLI, and returns its last message."""
        if interrupted.is_set():
            raise KeyboardInterrupt
        options = ["--json", f"--address={self.address}", f"--driver={self.driver}"]
        try:
            done = subprocess.run(
                [self.programs / "uiwire", *options, *arguments],
                capture_output=True,
                encoding="utf-8",
                env=ENVIRONMENT,
                timeout=PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise StepError(str(error)) from error
        try:
            reply: Json = json.loads(done.stdout.rstrip("\n").rpartition("\n")[2])
        except ValueError:
            raise StepError(f"exit {done.returncode}: {done.stderr.strip()}") from None
        if failure := reply.get("error"):
            reason = failure.get("reason", "").removeprefix("REASON_")
            raise StepError(f"{reason}: {failure['message']}")
        if done.returncode:
            raise StepError(f"exit {done.returncode}: {done.stderr.strip()}")
        return reply

    def inputs(self) -> list[str]:
        """Every input that an Android phone has received."""
        # The adb command would start a server, and leave it, if ours had died.
        host, _, port = self.adb_server.rpartition(":")
        try:
            with (
                socket.create_connection((host, int(port)), PATIENCE_SECONDS) as link,
                link.makefile("rb") as replies,
            ):
                for request in (b"host:transport-any", b"exec:simctl inputs"):
                    link.sendall(b"%04x%s" % (len(request), request))
                    if replies.read(4) != b"OKAY":
                        raise OSError(replies.read()[4:].decode())
                return replies.read().decode().splitlines()
        except OSError as error:
            raise StepError(f"simctl inputs: {error}") from error


@contextmanager
def showing(screen: Screen, programs: Path) -> Iterator[Phone]:
    # With one file in its folder, a tap leaves the phone on the same screen.
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (scratch / "screen.xml").write_bytes(screen.xml)
        is_ios = screen.driver == "wda"

        flags = [f"--screens={scratch}", "--capture_time=0s"]
        flags += ["--phones=0", "--iphones=1"] if is_ios else []
        log = launch(stack, scratch, programs / "uiwire-sim", flags, r"(?m)^ready$")
        adb_server = word_after("adb_server", log)

        flags = ["--listen=127.0.0.1:0", f"--adb_server={adb_server}"]
        flags += [f"--wda={word_after('wda', log)}"] if is_ios else []
        log = launch(stack, scratch, programs / "uiwired", flags, r"listening on .*\n")
        yield Phone(
            programs, word_after("listening on", log), adb_server, screen.driver
        )


def launch(
    stack: ExitStack, scratch: Path, program: Path, flags: list[str], ready: str
) -> str:
    """Runs a program until `stack` closes. Returns its log once `ready` is in it."""
    log = scratch / f"{program.name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [program, *flags],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=ENVIRONMENT | {"XDG_STATE_HOME": str(scratch)},
        )
    stack.callback(stop, process)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not re.search(ready, text := log.read_text("utf-8", "replace")):
        if process.poll() is not None or time.monotonic() > deadline:
            said = log.read_text("utf-8", "replace").strip()
            raise StepError(f"{program.name} did not start: {said}")
        time.sleep(0.02)
    return text


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def word_after(prefix: str, log: str) -> str:
    if found := re.search(rf"\b{prefix} (\S+)", log):
        return found[1]
    raise StepError(f"no `{prefix}` in: {log}")
