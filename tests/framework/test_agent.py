"""The agent's protocol, on Android's own framework code. check-agent runs these."""

from __future__ import annotations

import os
import socket
import struct
import time
import unittest
from collections.abc import Callable, Iterator
from functools import partialmethod
from typing import Any

from frames import Step, read_cases, reply_pattern, request_frame, unescape
from phone import SOCKET_NAME, TIMEOUT, Agent, Client, Node, Phone, Tree, await_tree, read_to_end

KEY_BACK = 4
KEY_LEFT = 21
KEY_DELETE = 67
ALWAYS = 1_000_000
LEVEL = int(os.environ["API_LEVEL"].replace("newest", "37"))

# By their names in the file of frames.
FAULTS = {
    "null-root": ("rootless-app", 0, ALWAYS),
    "input-denied": ("input", 0, ALWAYS),
    "second-event-denied": ("input", 1, 1),
    "clipboard-denied": ("clipboard", 0, ALWAYS),
}

phone: Phone


def setUpModule() -> None:
    global phone
    phone = Phone(os.environ["API_LEVEL"])


def tearDownModule() -> None:
    phone.stop()


def actions(events: list[list[Any]]) -> list[str]:
    return [event[0].removeprefix("ACTION_") for event in events]


def stdout_of(agent: Agent) -> Iterator[bytes]:
    line = agent.first_line
    while True:
        yield line.encode() + b"\n"
        line = agent.next_line()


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


class Notices(AgentTest):
    def test_a_change_after_a_quiet_spell_is_pushed(self) -> None:
        self.agent.await_quiet()
        phone.do("show", "home")
        self.assertRegex(self.agent.next_line(), r"^changed \d+$")

    def test_a_flood_is_numbered_and_coalesced(self) -> None:
        self.client.tap(self.client.tree()["#email"])
        start = time.monotonic()
        before = self.agent.lines.qsize()
        self.client.do("type", text="a" * 300)
        count = self.agent.lines.qsize()
        self.assertLessEqual(count - before, (time.monotonic() - start) / 0.020 + 3)
        self.assertGreater(count - before, 1)
        lines = [self.agent.next_line() for _ in range(count)]
        self.assertEqual(lines, [f"changed {n + 1}" for n in range(count)])

    def test_a_toast_comes_and_goes_with_notices(self) -> None:
        self.client.tap(self.show("playground")["#toast"])
        tree = self.until_shown("Saved")
        shown = time.monotonic()
        toast = tree["Saved"]
        self.assertIs(tree.root[-1], toast.element)
        self.assertEqual(
            toast.element.attrib,
            {"class": "android.widget.Toast", "text": "Saved", "package": "com.example.demo"},
        )
        self.assert_text(toast, "Saved")
        self.until(lambda tree: "Saved" not in tree)
        self.assertGreater(time.monotonic() - shown, 2)
        self.assertEqual(self.client.outcome("node", **toast.name), "stale")


class Trees(AgentTest):
    def test_the_login_screen(self) -> None:
        tree = self.client.tree()
        self.assertEqual((tree.header["width"], tree.header["height"]), (1080, 2400))
        self.assertEqual(tree.root.attrib, {"rotation": "0"})
        self.assertEqual(
            [window.attrib for window in tree.windows],
            [
                {
                    "type": "TYPE_APPLICATION",
                    "layer": "0",
                    "active": "true",
                    "bounds": "[0,0][1080,2400]",
                }
            ],
        )
        password = tree["#password"]
        self.assertEqual(password["class"], "android.widget.EditText")
        self.assertEqual(password["package"], "com.example.demo")
        self.assertEqual(password.bounds, [48, 640, 1032, 780])
        for attribute in ("password", "showing-hint", "clickable", "enabled"):
            self.assertEqual(password[attribute], "true")
        self.assertEqual(password["hint"], "Password")
        self.assertEqual(tree["#submit"]["enabled"], "false")
        # A layout is not important for accessibility.
        self.assertEqual(tree.parent(password)["class"], "android.widget.FrameLayout")

    def test_an_unchanged_screen_gives_the_same_bytes(self) -> None:
        first, second = self.show("widgets"), self.client.tree()
        self.assertEqual(first.xml, second.xml)
        self.assertGreater(second.header["tree"], first.header["tree"])

    def test_a_change_with_no_event_is_seen(self) -> None:
        self.show("silent")
        self.agent.await_quiet()
        first, second = (self.client.tree().nodes[-1]["text"] for _ in range(2))
        self.assertNotEqual(first, second)

    def test_eight_trees_are_remembered(self) -> None:
        titles = [self.client.tree()["#title"] for _ in range(9)]
        self.assertEqual(self.client.outcome("node", **titles[0].name), "stale")
        self.assertEqual(self.client.reread(titles[1]).element.attrib, titles[1].element.attrib)

    def test_a_node_is_read_afresh_until_it_is_gone(self) -> None:
        tree = self.client.tree()
        self.assertEqual(len(self.client.reread(tree.nodes[0]).element), 0)
        self.client.tap(tree["#remember"])
        self.assertEqual(self.client.reread(tree["#remember"])["checked"], "true")
        self.show("home")
        self.assertEqual(self.client.outcome("node", **tree["#remember"].name), "stale")

    def test_the_active_window_comes_before_a_popup_above_it(self) -> None:
        self.client.tap(self.show("widgets")["#popup"])
        tree = self.until_shown("Got it")
        self.assertEqual(
            [(window.get("active"), window.get("layer")) for window in tree.windows],
            [("true", "0"), ("false", "1")],
        )
        self.client.tap(tree["Got it"])
        self.until(lambda tree: "tap on Got it" in tree and len(tree.windows) == 1)

    @unittest.skipIf(LEVEL < 34, "links need API 34")
    def test_a_link_is_a_child_that_can_be_tapped(self) -> None:
        for words in ("Terms", "Privacy policy of this demo app"):
            tree = self.show("widgets")
            link = tree[words]
            self.assertEqual(link["class"], "android.text.style.ClickableSpan")
            self.assertIs(tree.parent(link).element, tree["#terms"].element)
            self.assertEqual(link.bounds[1::2], tree["Terms"].bounds[1::2])
            self.assertEqual(self.client.reread(link).bounds, link.bounds)
            self.client.tap(link)
            self.until_shown("Opened " + words)

    @unittest.skipIf(LEVEL < 34, "links need API 34")
    def test_links_never_get_each_others_positions(self) -> None:
        first = self.show("links")
        self.assertEqual(len({node["bounds"] for node in first.nodes[-20:]}), 20)
        for _ in range(50):
            self.assertEqual(self.client.tree().xml, first.xml)

    def test_a_link_that_is_cut_off_does_not_crash_the_app(self) -> None:
        self.assertEqual(len(self.show("cut-off-link")["#preview"].element), 0)
        self.assertIn("Welcome", self.show("home"))

    def test_what_xml_forbids_is_stripped(self) -> None:
        text = self.show("bad-characters").nodes[-1]["text"]
        # Robolectric's Parcel may put "?" for the lone surrogate.
        self.assertEqual(text.replace("?", ""), "a<&>\"'\t\r\n😀z")

    def test_limits(self) -> None:
        self.assertEqual(len(self.show("1000-levels").nodes), 1000)
        for screen in ("1001-levels", "17-mib"):
            phone.do("show", screen)
            self.assertEqual(self.client.outcome("tree"), "too_large")

    def test_a_cycle_ends(self) -> None:
        texts = [node["text"] for node in self.show("cycle").nodes if node["text"]]
        self.assertEqual(texts, ["Node 1", "Node 2"])

    def test_a_child_that_is_always_null_is_skipped(self) -> None:
        texts = [node["text"] for node in self.show("null-child").nodes if node["text"]]
        self.assertEqual(texts, ["Node 1", "Node 3"])

    def test_a_null_child_is_skipped_on_a_debuggable_build(self) -> None:
        phone.do("debuggable")
        self.test_a_child_that_is_always_null_is_skipped()

    def test_a_passing_null_loses_nothing(self) -> None:
        whole = self.show("feed").xml
        for passed, failed in ((0, 2), (1, 1), (1, 2), (2, 1)):
            with self.subTest(passed=passed, failed=failed):
                phone.do("fault", "query", passed, failed)
                self.assertEqual(self.client.tree().xml, whole)

    def test_an_app_that_dies_in_mid_walk_is_unreadable(self) -> None:
        whole = self.show("feed").xml
        phone.do("fault", "query", 1, ALWAYS)
        self.assertEqual(self.client.outcome("tree"), "unreadable")
        phone.do("fault", "query", 0, 0)
        self.assertEqual(self.client.tree().xml, whole)

    def test_with_no_windows_the_active_root_has_no_wrappers(self) -> None:
        whole = len(self.show("feed").nodes)
        phone.do("fault", "no-windows", 0, ALWAYS)
        # Many times, since a prefetch that runs on can race with the next query.
        for _ in range(40):
            tree = self.client.tree()
            self.assertEqual([child.tag for child in tree.root], ["node"])
            self.assertEqual(len(tree.nodes), whole)

    def test_the_bars_alone_are_not_the_screen(self) -> None:
        phone.do("fault", "only-bar", 0, ALWAYS)
        tree = self.client.tree()
        self.assertEqual([child.tag for child in tree.root], ["node"])
        self.assertIn("#email", tree)
        # The first query is for the bar's root.
        phone.do("fault", "query", 1, ALWAYS)
        self.assertEqual(self.client.outcome("tree"), "unreadable")

    @unittest.skipIf(LEVEL >= 29, "Android lists it by itself")
    def test_a_window_that_registered_late_gets_listed(self) -> None:
        phone.do("fault", "late-app", 0, ALWAYS)
        self.assertEqual(self.client.tree().windows, [])
        self.assertEqual(self.client.tree().windows[0].get("type"), "TYPE_APPLICATION")

    def test_a_root_that_may_be_on_another_display_is_not_given(self) -> None:
        phone.do("second-display")
        self.assertIn("#email", self.client.tree())
        phone.do("fault", "none-active", 0, ALWAYS)
        self.assertIn("#email", self.client.tree())
        phone.do("fault", "only-bar", 0, ALWAYS)
        self.assertEqual(self.client.outcome("tree"), "unreadable")

    def test_what_the_keyboard_hides_is_an_ordinary_node(self) -> None:
        bare = self.show("faded")["Under"].element.attrib
        phone.do("fault", "keyboard", 0, ALWAYS)
        tree = self.client.tree()
        self.assertEqual(tree.windows[1].get("type"), "TYPE_INPUT_METHOD")
        self.assertEqual(tree["Under"].element.attrib, bare)
        self.assertEqual(self.client.reread(tree["Under"]).element.attrib, bare)
        self.assertNotIn("Above", tree)

    @unittest.skipIf(LEVEL < 36, "supplemental descriptions came with API 36")
    def test_a_supplemental_description_stands_in_for_a_hint(self) -> None:
        tree = self.show("supplements")
        self.assertEqual([node["hint"] for node in tree.nodes[-2:]], ["Surname", "City"])

    def test_only_a_system_window_may_lack_its_root(self) -> None:
        phone.do("fault", "rootless-app", 0, ALWAYS)
        self.assertEqual(self.client.outcome("tree"), "unreadable")
        phone.do("fault", "rootless-bar", 0, ALWAYS)
        self.assertEqual(
            [(window.get("type"), len(window)) for window in self.client.tree().windows],
            [("TYPE_APPLICATION", 1), ("TYPE_SYSTEM", 0)],
        )


class StaleGuard(AgentTest):
    def test_a_node_in_motion(self) -> None:
        tree = self.show("playground")
        self.client.tap(tree["#slide"])
        self.assert_stale(tree["#mover"], "moved")
        # The animation sends no events, so there is no notice to wait for.
        deadline = time.monotonic() + TIMEOUT
        while self.client.try_tap(mover := self.client.tree()["#mover"]) == "stale":
            self.assertLess(time.monotonic(), deadline)
        self.assertLess(mover.bounds[0], 100)
        self.until_shown("tap on Mover")

    def test_a_node_that_was_checked(self) -> None:
        box = self.client.tree()["#remember"]
        self.client.tap(box)
        self.assert_stale(box, "changed")

    def test_a_node_that_is_gone(self) -> None:
        box = self.client.tree()["#remember"]
        self.show("home")
        self.assert_stale(box, "gone")

    def test_a_recycled_row(self) -> None:
        tree = self.show("settings")
        row = tree.parent(tree["Bluetooth"])
        self.client.tap(tree["#reverse"])
        self.until_shown("Developer mode")
        self.assertEqual(self.client.reread(row).bounds, row.bounds)
        self.assert_stale(row, "content")

    def test_a_window_that_came_up(self) -> None:
        for opener, words in (("#dialog", "Delete it?"), ("#popup", "Got it")):
            tree = self.show("widgets")
            self.client.tap(tree[opener])
            self.until_shown(words)
            self.assert_stale(tree["#shout"], "windows")

    def test_the_two_reads_are_35_ms_apart(self) -> None:
        spans = []
        for _ in range(5):
            start = time.monotonic()
            title = self.client.tree()["#title"]
            self.client.do("touch", fingers=[[[0, *title.middle]]], expect=title.name)
            spans.append(time.monotonic() - start)
        self.assertGreaterEqual(min(spans), 0.035)


class Touches(AgentTest):
    def play(self, fingers: list[list[list[int]]], status: str) -> list[list[Any]]:
        self.show("playground")
        self.client.do("touch", fingers=fingers)
        self.until_shown(status)
        return phone.take_input()

    def test_a_long_press_sends_nothing_while_it_rests(self) -> None:
        events = self.play([[[0, 500, 2000], [1200, 500, 2000]]], "long press on Pad")
        self.assertEqual(actions(events), ["DOWN", "UP"])

    def test_a_double_tap(self) -> None:
        taps = [[[ms, 500, 2000], [ms + 20, 500, 2000]] for ms in (0, 100)]
        events = self.play(taps, "double tap on Pad")
        self.assertEqual(actions(events), ["DOWN", "UP", "DOWN", "UP"])
        self.assertEqual(events[2][1] - events[1][1], 80)

    def test_a_swipe_goes_through_its_points(self) -> None:
        path = [[0, 900, 1800], [203, 300, 1800], [400, 300, 2000]]
        events = self.play([path], "swipe left on Pad")
        places = [event[2][1:] for event in events]
        self.assertEqual((places[0], places[-1]), ([900, 1800], [300, 2000]))
        self.assertIn([300, 1800], places)
        self.assertTrue(all(x == 300 or y == 1800 for x, y in places))
        self.assertTrue(8 < len(events) <= 400 / 8 + 4, len(events))

    def test_a_list_flings_unless_the_finger_rests_first(self) -> None:
        drag = [[0, 500, 2000], [100, 500, 1600]]
        for rest, flings in (([], True), ([[160, 500, 1600]], False)):
            self.show("settings")
            self.client.do("touch", fingers=[drag + rest])
            self.agent.await_quiet()
            self.assertEqual("Airplane mode" not in self.client.tree(), flings)

    def test_a_pinch(self) -> None:
        fingers = [[[0, 480, 1950], [300, 60, 1950]], [[0, 600, 1950], [350, 1020, 1950]]]
        events = self.play(fingers, "pinch out on Pad")
        self.assertEqual(
            [action for action in actions(events) if action != "MOVE"],
            ["DOWN", "POINTER_DOWN(1)", "POINTER_UP(0)", "UP"],
        )
        self.assertEqual(events[-1][2:], [[1, 1020, 1950]])

    def test_a_refusal_is_denied_at_first_and_failed_later(self) -> None:
        swipe = [[[0, 900, 1800], [100, 300, 1800]]]
        phone.do("fault", "input", 0, 2)
        self.assertEqual(self.client.outcome("touch", fingers=swipe), "denied")
        self.assertEqual(self.client.outcome("key", code=KEY_BACK), "denied")
        self.assertEqual(phone.take_input(), [])
        phone.do("fault", "input", 1, 1)
        self.assertEqual(self.client.outcome("touch", fingers=swipe), "failed")
        self.assertEqual(actions(phone.take_input()), ["DOWN", "CANCEL"])
        phone.do("fault", "input", 1, 1)
        self.assertEqual(self.client.outcome("type", text="ab"), "failed")
        self.assertEqual(actions(phone.take_input()), ["KEY_DOWN", "KEY_UP"])

    def test_input_does_not_wait_for_animations(self) -> None:
        self.client.tap(self.client.tree()["#remember"])
        self.client.do("key", code=KEY_LEFT)
        self.assertEqual(phone.take_effects(), [])

    def test_a_press_may_close_its_window_but_a_swipe_may_not(self) -> None:
        for end, outcome in ((900, "ok"), (600, "failed")):
            self.client.tap(self.show("widgets")["#menu"])
            self.until_shown("Rename")
            outside = [[[0, 900, 100], [1500, end, 100]]]
            self.assertEqual(self.client.outcome("touch", fingers=outside), outcome)
            self.assertEqual(phone.take_effects(), ["touch lost its window"])

    def test_back_closes_a_menu_and_then_the_screen(self) -> None:
        self.client.tap(self.show("widgets")["#menu"])
        self.until_shown("Rename")
        self.client.do("key", code=KEY_BACK)
        self.until_shown("#menu")
        self.client.do("key", code=KEY_BACK)
        self.until_shown("Welcome")


class Typing(AgentTest):
    def test_ascii_goes_as_keys(self) -> None:
        field = self.focus("widgets", "#message")
        phone.take_input()
        text = "".join(map(chr, range(32, 127)))
        self.client.do("type", text=text)
        self.assert_text(field, text)
        self.assertEqual(actions(phone.take_input()).count("KEY_DOWN"), len(text))
        self.client.do("key", code=KEY_DELETE)
        self.assert_text(field, text[:-1])

    def test_other_text_replaces_the_hint_with_no_keys(self) -> None:
        for text in ("日本語 é 😀", "one\ntwo", "a\tb"):
            field = self.focus("widgets", "#message")
            phone.take_input()
            self.client.do("type", text=text)
            self.assert_text(field, text)
            self.assertEqual(phone.take_input(), [])

    def test_text_goes_in_at_the_cursor_and_append_at_the_end(self) -> None:
        field = self.focus("widgets", "#message")
        self.client.do("type", text="ad")
        self.client.do("key", code=KEY_LEFT)
        self.client.do("type", text="😀")
        self.client.do("type", text="c")
        self.assert_text(field, "a😀cd")
        self.client.do("set_text", text="e", append=True)
        self.client.do("set_text", text="f", append=True)
        self.client.do("key", code=KEY_LEFT)
        self.client.do("set_text", text="語", append=True)
        self.assert_text(field, "a😀cdef語")

    def test_set_text_replaces_and_clears(self) -> None:
        field = self.focus("login", "#email")
        self.client.do("type", text="old")
        self.client.do("set_text", text="né", append=False, expect=field.name)
        self.assert_text(field, "né")
        self.assertEqual(self.client.reread(field)["showing-hint"], "false")
        self.client.do("set_text", text="", append=False)
        self.assertEqual(self.client.reread(field)["showing-hint"], "true")

    def test_a_mask_formats_both_ways_of_typing(self) -> None:
        field = self.focus("widgets", "#phone")
        self.client.do("type", text="5551234567")
        self.assert_text(field, "(555) 123-4567")
        self.client.do("set_text", text="2025550100", append=False)
        self.assert_text(field, "(202) 555-0100")

    def test_a_password_stays_on_the_phone(self) -> None:
        field = self.focus("login", "#password")
        self.client.do("type", text="語")
        self.client.do("type", text="xyz")
        self.assert_text(field, "••••")
        self.assertEqual(self.client.outcome("type", text="語"), "unsupported")
        self.assertEqual(self.client.outcome("set_text", text="語", append=True), "unsupported")
        self.assertEqual(self.client.tree()["#password"]["text"], "••••")
        self.assertEqual(self.show("bare-password").nodes[-1]["text"], "•••")

    def test_no_focus(self) -> None:
        field = self.focus("login", "#email")
        other = self.client.tree()["#password"].name
        self.assertEqual(self.client.outcome("set_text", text="x", expect=other), "no_focus")
        self.assert_text(field, "Email")
        self.show("stopwatch")
        self.assertEqual(self.client.outcome("type", text="語"), "no_focus")
        self.assertEqual(self.client.outcome("set_text", text="x"), "no_focus")


class OtherOps(AgentTest):
    def test_set_progress(self) -> None:
        tree = self.show("widgets")
        slider = tree["#volume"]
        self.assertEqual(slider["text"], "30")
        self.client.do("set_progress", value=30, **slider.name)
        self.client.do("set_progress", value=72.5, **slider.name)
        self.assert_text(slider, "72")
        self.assertEqual(self.client.outcome("set_progress", value=5, **slider.name), "stale")
        title = tree["#title"].name
        self.assertEqual(self.client.outcome("set_progress", value=5, **title), "rejected")

    def test_clipboard(self) -> None:
        self.client.do("set_clipboard", text="two\nlines 😀")
        self.assertEqual(self.client.do("get_clipboard").decode(), "two\nlines 😀")
        phone.do("fault", "clipboard", 0, 2)
        self.assertEqual(self.client.outcome("get_clipboard"), "denied")
        self.assertEqual(self.client.outcome("set_clipboard", text="x"), "denied")

    def test_the_clipboard_is_read_back_or_denied(self) -> None:
        self.assertEqual(self.client.do("get_clipboard"), b"")
        self.client.do("set_clipboard", text="né 😀")
        self.assertEqual(self.client.do("get_clipboard").decode(), "né 😀")
        for fault in ("clipboard", "locked"):
            phone.do("fault", fault, 0, ALWAYS)
            self.assertEqual(self.client.outcome("get_clipboard"), "denied")
            phone.do("fault", fault, 0, 0)

    def test_setting_the_clipboard_raises_no_preview(self) -> None:
        self.client.do("set_clipboard", text="x")
        self.assertEqual(phone.take_effects(), [])

    def test_the_clipboard_is_that_of_the_user_in_front(self) -> None:
        phone.do("fault", "second-user", 0, ALWAYS)
        if LEVEL < 29:
            self.assertEqual(self.client.outcome("set_clipboard", text="x"), "unsupported")
            self.assertEqual(self.client.outcome("get_clipboard"), "denied")
            return
        self.client.do("set_clipboard", text="x")
        self.assertEqual(self.client.do("get_clipboard"), b"x")
        numbers = "[10, 0]" if LEVEL >= 34 else "[10]"
        self.assertEqual(phone.take_effects(), ["clipboard of user and device " + numbers])


class DemoApp(AgentTest):
    def test_the_demo_flow(self) -> None:
        for key, text in (("#email", "ada@example.com"), ("#password", "correct horse")):
            field = self.client.tree()[key]
            self.client.tap(field)
            self.client.do("set_text", text=text, append=False, expect=field.name)
        self.client.tap(self.client.tree()["Sign in"])
        self.client.tap(self.until_shown("Allow")["Allow"])
        self.client.tap(self.until_shown("Welcome")["Settings"])
        self.assertNotIn("Battery saver", self.until_shown("Bluetooth"))
        for _ in range(2):
            drag = [[0, 500, 2100], [300, 500, 600], [500, 500, 600]]
            self.client.do("touch", fingers=[drag])
        self.client.tap(self.until_shown("Battery saver")["Battery saver"])
        tree = self.until_shown("On")
        self.assertEqual(tree.parent(tree["On"]).element[0].get("text"), "Battery saver")

    def test_screencap(self) -> None:
        login = phone.ask("screencap")
        self.assertEqual(login[:4], b"\x89PNG")
        self.assertEqual(struct.unpack(">II", login[16:24]), (1080, 2400))
        self.show("home")
        self.assertNotEqual(phone.ask("screencap"), login)
