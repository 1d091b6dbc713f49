"""Converts between protobuf values and the plain JSON that tools speak."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

_Convert = Callable[[Any], Any]


def duration(milliseconds: float) -> Duration:
    whole, nanos = divmod(round(milliseconds * 1_000_000), 1_000_000_000)
    return Duration(seconds=whole, nanos=nanos)


def seconds(value: Duration) -> float:
    return value.ToMicroseconds() / 1_000_000


_WELL_KNOWN: dict[str, _Convert] = {
    "google.protobuf.Duration": seconds,
    "google.protobuf.Timestamp": Timestamp.ToJsonString,
}


def short_name(enum: Any, number: int) -> str:
    """Returns `online` for DEVICE_STATE_ONLINE."""
    if number not in enum.values_by_number:  # From a newer service.
        return str(number)
    name: str = enum.values_by_number[number].name
    return name.removeprefix(_prefix(enum)).lower()


def full_name(enum: Any, name: str) -> str:
    """The inverse of `short_name`."""
    return _prefix(enum) + name.upper()


def snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def _prefix(enum: Any) -> str:
    return snake_case(enum.name).upper() + "_"


def plain(message: Message, *without: str) -> dict[str, Any]:
    """Returns a message's fields, but for bytes and those named.

    Unlike protobuf's JSON, it keeps false and 0, gives null for what is unset, and
    has numbers for 64-bit integers and for durations, whose names gain `_s`.
    """
    data: dict[str, Any] = {}
    for name, key, convert, may_be_unset, is_choice in _plan(message.DESCRIPTOR):
        if name in without:
            continue
        if not may_be_unset or message.HasField(name):
            value = getattr(message, name)
            data[key] = convert(value) if convert else value
        elif not is_choice:
            data[key] = None
    return data


@cache
def _plan(message: Any) -> list[tuple[str, str, _Convert | None, bool, bool]]:
    """Descriptors are slow to read, and a map has thousands of entries."""
    plan = []
    for field in message.fields:
        if field.type == field.TYPE_BYTES:
            continue
        is_time = field.message_type == Duration.DESCRIPTOR and not field.is_repeated
        key = f"{field.name}_s" if is_time else field.name
        oneof = field.containing_oneof
        is_choice = oneof is not None and len(oneof.fields) > 1
        plan.append((field.name, key, _converter(field), field.has_presence, is_choice))
    return plan


def _converter(field: Any) -> _Convert | None:
    one: _Convert | None = None
    if field.enum_type:
        one = partial(short_name, field.enum_type)
    elif kind := field.message_type:
        if kind.GetOptions().map_entry:
            return dict
        one = _WELL_KNOWN.get(kind.full_name, plain)
    if not field.is_repeated:
        return one
    return (lambda items: [*map(one, items)]) if one else list
