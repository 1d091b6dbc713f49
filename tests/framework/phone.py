"""A client of the framework phone, and of the agent on it."""

from __future__ import annotations

import json
import queue
import re
import socket
import struct
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

TIMEOUT = 30.0
SOCKET_NAME = "uiwire-test"

Json = dict[str, Any]


def read_to_end(connection: socket.socket) -> bytes:
    data = b""
    try:
        while chunk := connection.recv(1 << 16):
            data += chunk
    except ConnectionResetError:
        pass  # The peer closed with our bytes unread.
    return data


class Phone:
    def __init__(self, level: str) -> None:
        self.process = subprocess.Popen(
            [Path(__file__).with_name("run"), level],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.process.stdout
        ready = re.fullmatch(rb"framework phone ready (\d+)\n", self.process.stdout.readline())
        assert ready, "the framework phone did not start"
        self.port = int(ready[1])

    def stop(self) -> None:
        self.process.communicate(timeout=TIMEOUT)
        assert self.process.returncode == 0

    def open(self, *command: str | int) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port), TIMEOUT)
        connection.sendall(json.dumps(command).encode() + b"\n")
        return connection

    def ask(self, *command: str | int) -> bytes:
        with self.open(*command) as connection:
            return read_to_end(connection)

    def do(self, *command: str | int) -> None:
        assert self.ask(*command) == b"ok\n", command

    def take_input(self) -> list[list[Any]]:
        """The events injected since the last call, each as [action, time, details...]."""
        events: list[list[Any]] = json.loads(self.ask("input-log"))
        return events

    def take_effects(self) -> list[str]:
        """What a real phone would also have done since the last call."""
        effects: list[str] = json.loads(self.ask("effects"))
        return effects

    def take_queries(self) -> dict[str, int]:
        """Since the last call: the agent's calls to "system" and "app", and the "nodes" it got."""
        counts: dict[str, int] = json.loads(self.ask("queries"))
        return counts


class Agent:
    """The agent's process."""

    def __init__(self, phone: Phone, name: str = SOCKET_NAME) -> None:
        self.stream = phone.open("app_process", "/", "uiwire.agent.Main", name)
        self.stream.settimeout(None)
        self.lines: queue.Queue[str] = queue.Queue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()
        self.first_line = self.next_line()

    def _read(self) -> None:
        with self.stream.makefile(newline="\n") as stdout:
            for line in stdout:
                self.lines.put(line.rstrip("\n"))

    def next_line(self, timeout: float = TIMEOUT) -> str:
        return self.lines.get(timeout=timeout)

    def await_quiet(self) -> None:
        """Drops notices until none has come for longer than Android holds an event back."""
        deadline = time.monotonic() + TIMEOUT
        try:
            while time.monotonic() < deadline:
                self.next_line(timeout=0.5)
        except queue.Empty:
            return
        raise AssertionError("notices never stop")

    def await_exit(self) -> None:
        self.reader.join(TIMEOUT)
        assert not self.reader.is_alive(), "the agent did not exit"
        self.stream.close()

    def close_stdin(self) -> None:
        self.stream.shutdown(socket.SHUT_WR)
        self.await_exit()


@dataclass
class Node:
    element: ElementTree.Element
    name: Json  # As requests name it.

    def __getitem__(self, attribute: str) -> str:
        return self.element.attrib[attribute]

    @property
    def bounds(self) -> list[int]:
        return [int(number) for number in re.findall(r"-?\d+", self["bounds"])]

    @property
    def middle(self) -> tuple[int, int]:
        left, top, right, bottom = self.bounds
        return (left + right) // 2, (top + bottom) // 2


class Tree:
    def __init__(self, header: Json, xml: bytes) -> None:
        assert header.get("ok"), header
        self.header = header
        self.xml = xml
        self.root = ElementTree.fromstring(xml)
        self.windows = self.root.findall("display/window")
        self.nodes = [
            Node(element, {"tree": header["tree"], "node": number})
            for number, element in enumerate(self.root.iter("node"))
        ]

    def find(self, key: str) -> Node | None:
        """The first node with this text, or with this id after a "#"."""
        attribute = "resource-id" if key.startswith("#") else "text"
        value = "com.example.demo:id/" + key[1:] if key.startswith("#") else key
        return next((node for node in self.nodes if node.element.get(attribute) == value), None)

    def __contains__(self, key: object) -> bool:
        return self.find(str(key)) is not None

    def __getitem__(self, key: str) -> Node:
        node = self.find(key)
        assert node, f"no {key} in {self.xml[:20000]!r}"
        return node

    def parent(self, child: Node) -> Node:
        return next(node for node in self.nodes if child.element in node.element)


class Client:
    """A connection to the agent's socket."""

    def __init__(self, phone: Phone, uid: int = 2000) -> None:
        self.socket = phone.open("socket", SOCKET_NAME, uid)
        self.replies = self.socket.makefile("rb")
        assert self.replies.read(1) == b"1"

    def close(self) -> None:
        self.replies.close()
        self.socket.close()

    def send(self, request: Json | bytes) -> None:
        if not isinstance(request, bytes):
            request = json.dumps(request, ensure_ascii=False).encode()
        self.socket.sendall(struct.pack(">I", len(request)) + request)

    def read_frame(self) -> bytes:
        length = self.replies.read(4)
        return length + self.replies.read(*struct.unpack(">I", length))

    def exchange(self, request: Json | bytes) -> tuple[Json, bytes]:
        self.send(request)
        header, body = self.read_frame()[4:].split(b"\n", 1)
        return json.loads(header), body

    def outcome(self, op: str, **fields: Any) -> str:
        """The error's code, or "ok"."""
        header, _ = self.exchange({"op": op, **fields})
        return "ok" if header.get("ok") else str(header["error"])

    def do(self, op: str, **fields: Any) -> bytes:
        header, body = self.exchange({"op": op, **fields})
        assert header == {"ok": True}, header
        return body

    def tree(self) -> Tree:
        return Tree(*self.exchange({"op": "tree"}))

    def reread(self, node: Node) -> Node:
        (element,) = ElementTree.fromstring(self.do("node", **node.name))
        return Node(element, node.name)

    def try_tap(self, node: Node) -> str:
        x, y = node.middle
        return self.outcome("touch", fingers=[[[0, x, y], [20, x, y]]], expect=node.name)

    def tap(self, node: Node) -> None:
        outcome = self.try_tap(node)
        assert outcome == "ok", outcome


def await_tree(agent: Agent, client: Client, holds: Callable[[Tree], bool]) -> Tree:
    """Reads again only after a notice, so a lost notice fails the test."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        header, xml = client.exchange({"op": "tree"})
        if header.get("error") != "unreadable" and holds(tree := Tree(header, xml)):
            return tree
        try:
            agent.next_line()
        except queue.Empty:
            break
    raise AssertionError(f"the screen stayed as {header} {xml[:20000]!r}")
