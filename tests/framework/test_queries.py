"""Bounds the agent's queries to the app, each of which is a Binder round trip on a phone."""

from __future__ import annotations

from harness import LEVEL, AgentTest, phone
from phone import Tree


class Queries(AgentTest):
    def show_at_rest(self, screen: str) -> Tree:
        # An event makes the agent drop the nodes that it has, and so costs queries.
        tree = self.show(screen)
        self.agent.await_quiet()
        phone.take_queries()
        return tree

    def assert_capture(self, screen: str, nodes: int, before_33: int, from_33: int) -> None:
        first = self.show_at_rest(screen)
        self.assertEqual(len(first.nodes), nodes)
        for _ in range(2):
            self.assertEqual(self.client.tree().xml, first.xml)
            counts = phone.take_queries()
            self.assertLessEqual(counts["app"], before_33 if LEVEL < 33 else from_33)
            self.assertEqual(counts["system"], counts["app"] + 1)  # The list of windows.
            # Nothing is kept from the last capture.
            self.assertGreaterEqual(counts["nodes"], nodes)

    def assert_queries(self, app: int, system: int) -> None:
        counts = phone.take_queries()
        self.assertEqual((counts["app"], counts["system"]), (app, system))

    def test_a_small_screen_takes_one(self) -> None:
        self.assert_capture("login", nodes=9, before_33=1, from_33=1)

    def test_a_grid_takes_one_a_row(self) -> None:
        self.assert_capture("grid", nodes=1121, before_33=37, from_33=36)

    def test_cards(self) -> None:
        self.assert_capture("cards", nodes=1217, before_33=109, from_33=86)

    def test_a_list_that_recycles_its_rows(self) -> None:
        self.assert_capture("recycling-list", nodes=205, before_33=19, from_33=18)

    def test_a_list_whose_rows_all_exist(self) -> None:
        self.assert_capture("scrolling-list", nodes=86, before_33=277, from_33=290)

    def test_a_deep_tree(self) -> None:
        self.assert_capture("deep", nodes=185, before_33=8, from_33=92)

    def test_a_node_and_the_check_before_a_touch_take_one(self) -> None:
        tree = self.show_at_rest("recycling-list")
        text = tree["Item 3"]
        self.client.reread(text)
        self.assert_queries(app=1, system=1)
        for node in (text, tree.parent(text)):
            self.agent.await_quiet()
            phone.take_queries()
            self.client.tap(node)
            self.assert_queries(app=1, system=2)

    def test_a_failed_query_for_a_parent_loses_nothing(self) -> None:
        whole = self.show_at_rest("grid").xml
        # The second query is for the row in which the root's reply ended.
        phone.do("fault", "query", 1, 1)
        self.assertEqual(self.client.tree().xml, whole)
