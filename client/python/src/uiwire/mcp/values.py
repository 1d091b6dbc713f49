"""Converts between protobuf values and the plain JSON that tools speak."""

import re
from typing import Any

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp


def duration(milliseconds: float) -> Duration:
    whole, nanos = divmod(round(milliseconds * 1_000_000), 1_000_000_000)
    return Duration(seconds=whole, nanos=nanos)


def seconds(value: Duration) -> float:
    return value.ToMicroseconds() / 1_000_000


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
    fields: Any = message.DESCRIPTOR.fields
    for field in fields:
        if field.name in without or field.type == field.TYPE_BYTES:
            continue
        value = getattr(message, field.name)
        name = f"{field.name}_s" if isinstance(value, Duration) else field.name
        if field.has_presence and not message.HasField(field.name):
            if not field.containing_oneof or len(field.containing_oneof.fields) == 1:
                data[name] = None
        elif field.message_type and field.message_type.GetOptions().map_entry:
            data[name] = dict(value)
        elif field.is_repeated:
            data[name] = [_one(field, item) for item in value]
        else:
            data[name] = _one(field, value)
    return data


def _one(field: Any, value: Any) -> Any:
    if isinstance(value, Duration):
        return seconds(value)
    if isinstance(value, Timestamp):
        return value.ToJsonString()
    if isinstance(value, Message):
        return plain(value)
    return short_name(field.enum_type, value) if field.enum_type else value
