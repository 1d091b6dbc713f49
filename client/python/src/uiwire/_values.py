"""Turns Python's values into the API's."""

from __future__ import annotations

import uuid
from typing import Any, Literal

from google.protobuf.duration_pb2 import Duration

from uiwire.v1 import ui_pb2

Direction = Literal["up", "down", "left", "right"]
Point = tuple[int, int]


def duration(seconds: float | None) -> Duration | None:
    if seconds is None:
        return None
    result = Duration()
    result.FromNanoseconds(round(seconds * 1e9))
    return result


def point(at: Point | None) -> ui_pb2.Point | None:
    return None if at is None else ui_pb2.Point(x=at[0], y=at[1])


def enum(prefix: str, word: str | None) -> Any:
    """The name of an enum's value. A message refuses a wrong one with ValueError."""
    return None if word is None else f"{prefix}_{word.upper()}"


def selector(locator: str | None, fields: dict[str, Any]) -> ui_pb2.Selector:
    return ui_pb2.Selector(locator=locator, **fields)


def new_key() -> str:
    return str(uuid.uuid4())
