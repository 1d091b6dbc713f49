"""The agent's touches, text and other input, and its checks before them."""

from __future__ import annotations

import struct
import time
from typing import Any

from harness import ALWAYS, LEVEL, AgentTest, actions, phone
from phone import TIMEOUT

KEY_BACK = 4
KEY_LEFT = 21
KEY_DELETE = 67
SLIDE_START = 548


class StaleGuard(AgentTest):
    def test_a_node_in_motion(self) -> None:
        tree = self.show("playground")
        self.client.tap(tree["#slide"])
        self.assert_stale(tree["#mover"], "moved")
        # The animation sends no events, so there is no notice to wait for.
        deadline = time.monotonic() + TIMEOUT
        # It rests at its start for three frames, which the service waits out and the agent cannot.
        while self.client.tree()["#mover"].bounds[0] == SLIDE_START:
            self.assertLess(time.monotonic(), deadline)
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
