"""Grades the Map's labels and locators, and prints the results."""

import re
from collections.abc import Callable

from dumps import Screen
from phone import Json
from steps import Result, describe, quoted

# Small screens have few twins, and so flatter the shares.
LARGE_SCREEN_NODES = 40


def words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text)
    return re.findall(r"[^\W_]+", spaced.casefold())


def has_poor_label(entry: Json, _screen: Screen) -> bool:
    """The label is empty, or says nothing that the id does not."""
    if not entry["label"].strip():
        return True
    label = words(entry["label"])
    name = words(entry["element"]["resource_id"].rpartition(":id/")[2])
    return bool(label) and (set(label) <= set(name) or "".join(label) == "".join(name))


def has_poor_label_unseen(entry: Json, screen: Screen) -> bool:
    """Leaves out the likes of a "Save" button whose id is `save`."""
    label = entry["label"].strip()
    return has_poor_label(entry, screen) and not (label and label in screen.captions)


def has_positional_locator(entry: Json, _screen: Screen) -> bool:
    bare = re.sub(r'"(?:\\.|[^"\\])*"', '""', entry["locator"])
    return bool(re.search(r",nth=\d|xpath=.*(\[\s*\d+\s*\]|position\(|last\()", bare))


GRADES: list[tuple[str, str, Callable[[Json, Screen], bool]]] = [
    ("poor-label", "labels empty or from the id", has_poor_label),
    ("unseen", "  and not also text on the screen", has_poor_label_unseen),
    ("positional", "locators by nth or position", has_positional_locator),
]


def print_screen(result: Result, verbose: bool) -> None:
    screen = result.screen
    if verbose:
        print(f"{screen.name}: {screen.node_count} nodes, {screen.driver}")
        for entry in result.entries:
            marks = [mark for mark, _, applies in GRADES if applies(entry, screen)]
            marks += ["covered?"] if entry["locator"] in result.maybe_covered else []
            facts = quoted(entry["label"]), entry["locator"], describe(entry["element"])
            print("", *facts, *marks, sep="  ")
    for failure in result.failures:
        print(f"FAILED {screen.name}: {failure}")


def print_totals(results: list[Result]) -> None:
    def row(title: str, value: object) -> None:
        print(f"{title:<36}{value}")

    print()
    row("screens", len(results))
    row("entries", sum(len(result.entries) for result in results))
    for kind in ("dump", "map", "find", "tap", "refusal", "wait"):
        passed = sum(result.passed[kind] for result in results)
        failed = sum(result.failed[kind] for result in results)
        row(f"{kind}s", f"{passed} ok, {failed} failed")
    row("taps with `covered` unverified", sum(len(r.maybe_covered) for r in results))
    large = [r for r in results if r.screen.node_count >= LARGE_SCREEN_NODES]
    for _, title, applies in GRADES:
        row(
            title,
            f"{share(results, applies)}; on screens of {LARGE_SCREEN_NODES}+ nodes, "
            f"{share(large, applies)}",
        )


def share(results: list[Result], applies: Callable[[Json, Screen], bool]) -> str:
    grades = [applies(entry, r.screen) for r in results for entry in r.entries]
    if not grades:
        return "no entries"
    return f"{sum(grades)} of {len(grades)} ({sum(grades) / len(grades):.1%})"
