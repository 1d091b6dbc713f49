"""What the agent reads from the screen, and its notices of change."""

from __future__ import annotations

import time
import unittest

from harness import ALWAYS, LEVEL, AgentTest, phone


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
