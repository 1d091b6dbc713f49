"""What the tools that call UiService share."""

import json
from typing import Annotated, Literal, TypeVar

from pydantic import Field

import uiwire
from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Arguments, Count
from uiwire.mcp.values import duration, enum_value, plain
from uiwire.v1 import ui_pb2

# Room for the largest hierarchy that the service reads, or a batch's pictures.
LARGE_REPLY_BYTES = 64 << 20

Target = Annotated[
    str,
    Field(description="A ref such as @e3, or a locator such as text=Sign in."),
]

_Reading = TypeVar("_Reading", ui_pb2.DumpResponse, ui_pb2.FindResponse)


class Point(Arguments):
    """A position in screen pixels."""

    x: Count
    y: Count


class Expectation(Arguments):
    target: Target
    condition: Literal[
        "visible",
        "hidden",
        "text",
        "value",
        "enabled",
        "disabled",
        "checked",
        "unchecked",
        "focused",
        "count",
    ] = "visible"
    text: str | None = None
    """For `text`, a part of the target's text. For `value`, all that a field holds."""
    exact: bool = False
    """For `text`, compare the whole text."""
    count: Count | None = None
    """For `count`, the number of visible matches."""
    negate: bool = Field(False, alias="not")
    """Wait for the opposite."""
    timeout_ms: int = Field(10_000, gt=0, le=120_000)

    def wait(self, serial: str) -> ui_pb2.WaitForRequest:
        until = ui_pb2.Expectation(
            selector=locate(self.target),
            condition=enum_value(ui_pb2.Condition, self.condition),
            text=self.text,
            exact=self.exact,
            count=self.count,
            negate=self.negate,
        )
        return ui_pb2.WaitForRequest(
            serial=serial, until=[until], timeout=duration(self.timeout_ms)
        )


def locate(target: str | None) -> ui_pb2.Selector | None:
    return None if target is None else ui_pb2.Selector(locator=target)


def whole(reply: _Reading) -> _Reading:
    try:
        return uiwire.require_whole(reply)
    except uiwire.MalformedDumpError as error:
        remedy = "Read the screen again. This says nothing about what is on it."
        raise Failure("MALFORMED_DUMP", str(error), remedy, retryable=True) from error


def describe(element: ui_pb2.Element) -> str:
    words = element.text or element.content_desc or element.hint
    is_hint = element.showing_hint or not (element.text or element.content_desc)
    parts = [
        element.ref,
        element.role or element.class_name.rpartition(".")[2],
        words and ("hint=" if is_hint else "") + json.dumps(words, ensure_ascii=False),
        element.locator,
    ]
    return " ".join(filter(None, parts))


def acted(reply: ui_pb2.ActResponse) -> Answer:
    text = reply.summary
    if reply.unverified:
        text += f" (not verified: {', '.join(reply.unverified)})"
    data = plain(reply, "snapshot", "replayed")
    if data["point"]:
        del data["point"]["percent"]  # Only a request sets it.
    return Answer(text, data)


def waited(reply: ui_pb2.WaitResult) -> Answer:
    data = plain(reply, "snapshot", "matched_index")
    data["element"] = next(iter(data["elements"]), None)
    found = f": {describe(reply.elements[0])}" if reply.elements else ""
    return Answer(reply.summary + found, data)
