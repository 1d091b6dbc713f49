"""The one framework phone that the agent's tests share, since it is slow to start."""

from __future__ import annotations

import os
import time
import unittest
from collections.abc import Callable
from typing import Any

from phone import TIMEOUT, Agent, Client, Node, Phone, Tree, await_tree

ALWAYS = 1_000_000
LEVEL = int(os.environ["API_LEVEL"].replace("newest", "37"))

phone = Phone(os.environ["API_LEVEL"])


def actions(events: list[list[Any]]) -> list[str]:
    return [event[0].removeprefix("ACTION_") for event in events]


class AgentTest(unittest.TestCase):
    """Each test gets a new app on its first screen, and a new agent."""

    def setUp(self) -> None:
        phone.do("restart")
        phone.take_input()
        phone.take_effects()
        self.agent = Agent(phone)
        self.assertEqual(self.agent.first_line, "ready")
        self.addCleanup(self.stop_agent)
        self.client = self.connect()

    def stop_agent(self) -> None:
        if self.agent.stream.fileno() >= 0:
            self.agent.close_stdin()

    def connect(self, uid: int = 2000) -> Client:
        client = Client(phone, uid)
        self.addCleanup(client.close)
        return client

    def show(self, screen: str) -> Tree:
        phone.do("show", screen)
        return self.client.tree()

    def until(self, holds: Callable[[Tree], bool]) -> Tree:
        return await_tree(self.agent, self.client, holds)

    def until_shown(self, key: str) -> Tree:
        # As a window goes, a tree may fall back to the active root, and a touch on it is stale.
        return self.until(lambda tree: key in tree and bool(tree.windows))

    def focus(self, screen: str, key: str) -> Node:
        self.client.tap(self.show(screen)[key])
        return self.until(lambda tree: tree[key]["focused"] == "true")[key]

    def assert_text(self, node: Node, text: str) -> None:
        self.assertEqual(self.client.reread(node)["text"], text)

    def assert_stale(self, node: Node, why: str) -> None:
        phone.take_input()
        header, _ = self.client.exchange(
            {"op": "touch", "fingers": [[[0, *node.middle]]], "expect": node.name}
        )
        self.assertEqual(header.get("error"), "stale")
        self.assertIn(why, header["message"])
        self.assertEqual(phone.take_input(), [])

    def hold_a_finger_down(self) -> None:
        self.show("playground")
        self.client.send({"op": "touch", "fingers": [[[0, 500, 2000], [30000, 500, 2000]]]})
        deadline = time.monotonic() + TIMEOUT
        while actions(phone.take_input()) != ["DOWN"]:
            self.assertLess(time.monotonic(), deadline)
