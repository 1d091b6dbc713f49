"""The agent's process, connections and frames."""

from __future__ import annotations

import socket
import struct
import time
from collections.abc import Iterator
from functools import partialmethod
from typing import Any

from frames import Step, read_cases, reply_pattern, request_frame, unescape
from harness import ALWAYS, AgentTest, actions, phone
from phone import SOCKET_NAME, TIMEOUT, Agent, read_to_end

# By their names in the file of frames.
FAULTS = {
    "null-root": ("rootless-app", 0, ALWAYS),
    "input-denied": ("input", 0, ALWAYS),
    "second-event-denied": ("input", 1, 1),
    "clipboard-denied": ("clipboard", 0, ALWAYS),
}


def stdout_of(agent: Agent) -> Iterator[bytes]:
    line = agent.first_line
    while True:
        yield line.encode() + b"\n"
        line = agent.next_line()


class Frames(AgentTest):
    """Has a test for each case in the file of frames."""

    def play(self, steps: list[Step]) -> None:
        lines = stdout_of(self.agent)
        for verb, rest in steps:
            if verb == "screen":
                phone.do("show", rest)
            elif verb == "fault":
                phone.do("fault", *FAULTS[rest])
            elif verb == ">":
                self.client.socket.sendall(request_frame(rest))
            elif verb == "<":
                frame = self.client.read_frame()
                self.assertTrue(reply_pattern(rest).fullmatch(frame), f"{frame!r} is not {rest}")
            elif verb == "closed":
                self.assertEqual(read_to_end(self.client.socket), b"")
            elif verb == "out":
                self.assertEqual(next(lines), unescape(rest.partition(" ")[2]))
            elif verb == "start":
                second = Agent(phone, "another")
                self.addCleanup(second.await_exit)
                lines = stdout_of(second)
            else:
                self.assertIn(verb, ("input", "unsimulated"))


for name, steps in read_cases().items():
    setattr(Frames, "test_" + name, partialmethod(Frames.play, steps))


class Process(AgentTest):
    def test_a_second_agent_fails_and_the_first_goes_on(self) -> None:
        second = Agent(phone, "another")
        self.assertEqual(second.first_line, "failed: already registered")
        second.await_exit()
        self.assertIn("#email", self.client.tree())

    def test_exits_at_the_end_of_stdin_and_can_start_again(self) -> None:
        self.client.tree()
        self.agent.close_stdin()
        self.assertEqual(read_to_end(self.client.socket), b"")
        self.assertEqual(phone.ask("socket", SOCKET_NAME), b"0")
        self.agent = Agent(phone)
        self.assertEqual(self.agent.first_line, "ready")
        self.assertIn("#email", self.connect().tree())

    def test_exit_leaves_the_rotation_alone(self) -> None:
        self.agent.close_stdin()
        self.assertEqual(phone.take_effects(), [])

    def test_ready_waits_for_a_root(self) -> None:
        self.agent.close_stdin()
        phone.do("fault", "query", 0, 20)
        self.agent = Agent(phone)
        self.assertIn("#email", self.connect().tree())

    def test_ready_comes_after_2_s_with_no_root(self) -> None:
        self.agent.close_stdin()
        phone.do("fault", "query", 0, ALWAYS)
        start = time.monotonic()
        self.agent = Agent(phone)
        self.assertEqual(self.agent.first_line, "ready")
        self.assertGreaterEqual(time.monotonic() - start, 2)
        self.assertEqual(self.connect().outcome("tree"), "unreadable")

    def test_exit_cancels_a_gesture(self) -> None:
        self.hold_a_finger_down()
        self.agent.close_stdin()
        self.assertEqual(actions(phone.take_input()), ["CANCEL"])


class Connections(AgentTest):
    def test_an_app_is_refused_and_does_not_displace_the_client(self) -> None:
        self.assertEqual(read_to_end(self.connect(uid=10123).socket), b"")
        self.assertIn("#email", self.client.tree())

    def test_a_new_connection_replaces_the_old_and_keeps_its_trees(self) -> None:
        title = self.client.tree()["#title"]
        root = self.connect(uid=0)
        self.assertEqual(read_to_end(self.client.socket), b"")
        self.assertEqual(root.reread(title)["text"], "Demo account")

    def test_a_new_connection_cancels_a_gesture(self) -> None:
        self.hold_a_finger_down()
        self.connect().tree()
        self.assertEqual(actions(phone.take_input()), ["CANCEL"])

    def test_typing_stops_when_the_client_leaves(self) -> None:
        self.focus("widgets", "#message")
        phone.take_input()
        self.client.send({"op": "type", "text": "a" * 4000})
        deadline = time.monotonic() + TIMEOUT
        while not (events := phone.take_input()):
            self.assertLess(time.monotonic(), deadline)
        self.client.close()
        self.agent.await_quiet()
        keys = actions(events + phone.take_input())
        self.assertLess(keys.count("KEY_DOWN"), 2000)
        self.assertEqual(keys[-1], "KEY_UP")

    def test_requests_sent_together_are_answered_in_order(self) -> None:
        for _ in range(3):
            self.client.send({"op": "tree"})
        for number in (1, 2, 3):
            self.assertIn(b'"tree":%d,' % number, self.client.read_frame())

    def test_bad_requests_send_nothing_and_quote_nothing(self) -> None:
        tree = self.client.tree().header["tree"]
        point = [0, 100, 900]
        requests: list[Any] = [
            b"",
            b"secret",
            b"[]",
            b"{op:tree}",
            b'{"op":"tree"} secret',
            b'{"op":"type","text":"secret',
            b'{"op":"type","text":"secret\xff"}',
            b'{"op":"touch","fingers":[[[0,1e99,0]]]}',
            b"[" * 60000,
            {},
            {"op": "secret"},
            {"op": "tree", "secret": 1},
            {"op": "type"},
            {"op": "type", "text": None},
            {"op": "type", "text": ["secret"]},
            {"op": "key", "code": "4"},
            {"op": "key", "code": 4.5},
            {"op": "key", "code": -1},
            {"op": "node", "tree": tree, "node": 9999},
            {"op": "set_text", "text": "secret", "append": "yes"},
            {"op": "set_progress", "tree": tree, "node": 0},
            {"op": "touch", "fingers": []},
            {"op": "touch", "fingers": [[]]},
            {"op": "touch", "fingers": [[[0, 1]]]},
            {"op": "touch", "fingers": [[point]] * 11},
            {"op": "touch", "fingers": [[point, [30001, 1, 1]]]},
            {"op": "touch", "fingers": [[[5, 1, 1], point]]},
            {"op": "touch", "fingers": [[point]], "expect": {"tree": tree}},
        ]
        for request in requests:
            with self.subTest(request=str(request)[:80]):
                header, _ = self.client.exchange(request)
                self.assertEqual(header.get("error"), "bad_request")
                self.assertNotIn("secret", header["message"])
        self.assertEqual(phone.take_input(), [])
        self.assertIn("#email", self.client.tree())

    def test_a_bad_frame_closes_only_its_connection(self) -> None:
        header, _ = self.client.exchange(b'{"op":"tree"}'.ljust(65536))
        self.assertTrue(header["ok"])
        for size in (65537, 0xFFFFFFFF):
            client = self.connect()
            client.socket.sendall(struct.pack(">I", size))
            self.assertEqual(read_to_end(client.socket), b"")
        client = self.connect()
        client.socket.sendall(struct.pack(">I", 100) + b'{"op":"tree"}')
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(read_to_end(client.socket), b"")
        self.assertIn("#email", self.connect().tree())
