"""What is tried on each screen, and what must come of it."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dumps import Screen
from phone import Json, Phone, StepError, showing

# The screen never changes, so this only has to cover a busy machine.
TIMEOUT = "--timeout=2s"


@dataclass
class Result:
    screen: Screen
    entries: list[Json] = field(default_factory=list)
    passed: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)
    maybe_covered: list[str] = field(default_factory=list)

    @contextmanager
    def step(self, kind: str, subject: str = "") -> Iterator[None]:
        try:
            yield
        except StepError as error:
            self.failed[kind] += 1
            self.failures.append(f"{kind} {subject}".rstrip() + f": {error}")
        else:
            self.passed[kind] += 1


def check(screen: Screen, programs: Path) -> Result:
    result = Result(screen)
    with result.step("start"), showing(screen, programs) as phone:
        with result.step("dump"):
            dump(phone, screen)
        with result.step("map"):
            result.entries = phone.call("map")["entries"]
        for entry in result.entries:
            with result.step("find", entry["locator"]):
                find(phone, entry)
            if not entry["element"]["enabled"] and screen.has_disabled_node:
                with result.step("refusal", entry["locator"]):
                    expect_refusal(phone, entry)
                continue
            with result.step("tap", entry["locator"]):
                if "covered" in tap(phone, entry)["unverified"]:
                    result.maybe_covered.append(entry["locator"])
        for text in screen.visible_texts:
            with result.step("wait", quoted(text)):
                phone.call("wait", "--for=visible", TIMEOUT, f"--text={text}")
    return result


def dump(phone: Phone, screen: Screen) -> None:
    count = phone.call("dump")["node_count"]
    if count != screen.node_count:
        raise StepError(f"{count} nodes, but the file has {screen.node_count}")


def find(phone: Phone, entry: Json) -> None:
    reply = phone.call("find", entry["locator"])
    if reply["match_count"] != 1:
        raise StepError(f"{reply['match_count']} matches")
    found, meant = reply["elements"][0], entry["element"]
    # Find sets neither of these two.
    keys = (found.keys() | meant.keys()) - {"locator", "ref"}
    if differing := sorted(key for key in keys if found.get(key) != meant.get(key)):
        raise StepError(
            f"found {describe(found)}, not {describe(meant)}: "
            f"they differ in {', '.join(differing)}"
        )


def tap(phone: Phone, entry: Json) -> Json:
    has_shell = phone.driver != "wda"
    earlier = len(phone.inputs()) if has_shell else 0
    reply = phone.call("tap", TIMEOUT, entry["locator"])
    if "point" not in reply:
        raise StepError("the reply has no point")
    x, y = reply["point"]["x"], reply["point"]["y"]
    left, top, right, bottom = edges(entry["element"])
    if not (left <= x < right and top <= y < bottom):
        raise StepError(f"({x},{y}) is outside {describe(entry['element'])}")
    if has_shell and (received := phone.inputs()[earlier:]) != [f"tap {x} {y}"]:
        raise StepError(f"reported ({x},{y}), but the phone received {received}")
    return reply


def expect_refusal(phone: Phone, entry: Json) -> None:
    try:
        phone.call("tap", TIMEOUT, entry["locator"])
    except StepError as error:
        if str(error).startswith("NOT_ACTIONABLE"):
            return
        raise
    raise StepError("a disabled control was tapped")


def edges(element: Json) -> list[int]:
    bounds = element.get("bounds", {})
    return [bounds.get(side, 0) for side in ("left", "top", "right", "bottom")]


def describe(element: Json) -> str:
    return "{} [{},{}][{},{}]".format(element["class_name"], *edges(element))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
