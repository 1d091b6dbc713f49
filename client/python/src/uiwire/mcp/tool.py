"""What a tool is: its arguments, the request that they make, and its answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, get_type_hints

from google.protobuf.message import Message
from mcp.types import ImageContent
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from uiwire.mcp import api, service
from uiwire.mcp.failure import Failure
from uiwire.v1 import risk_pb2

# The service checks the real ranges. These only keep a value within its field.
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Milliseconds = Annotated[int, Field(gt=0, le=86_400_000)]

DEVICE_ARGUMENTS = ("serial", "device")


@dataclass(frozen=True)
class Answer:
    text: str
    data: dict[str, Any] | None = None
    images: Sequence[ImageContent] = ()


@dataclass(frozen=True)
class Context:
    """What a call has besides its arguments."""

    report: service.Progress
    shown: dict[str, list[str]]
    """For each device, the map that the agent was last given."""


def json_answer(data: dict[str, Any]) -> Answer:
    """Many clients show a model only the text, so that has all of the data."""
    return Answer(json.dumps(data, ensure_ascii=False), data)


class Arguments(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Tool(Arguments):
    """A subclass is a tool, and an instance is one call of it.

    Its docstring and those of its fields are what the agent reads. The return
    annotation of its `request` names its RPC, and so its risk class.
    """

    name: ClassVar[str]
    actions: ClassVar[tuple[str, ...]] = ()
    """The fields of UiAction that it may set."""
    local_write: ClassVar[str | None] = None
    """The argument, if any, that writes on this machine, which no RPC's class shows."""

    def request(self) -> Message:
        raise NotImplementedError

    def answer(self, reply: Any) -> Answer:
        raise NotImplementedError

    async def run(self, context: Context) -> Answer:
        return self.answer(await service.send(self.request(), context.report))

    @classmethod
    def explain(cls, failure: Failure) -> Answer:
        return Answer(failure.text(), failure.data())

    @classmethod
    def request_type(cls) -> type[Message]:
        request: type[Message] = get_type_hints(cls.request)["return"]
        return request

    @classmethod
    def risk(cls) -> risk_pb2.Risk.ValueType:
        return api.risk_of(cls.request_type(), cls.actions)

    @classmethod
    def parse(cls, arguments: dict[str, Any]) -> "Tool":
        arguments = dict(arguments)
        # Either name will do. A tool that is about no device ignores it.
        given = [arguments.pop(name, None) for name in DEVICE_ARGUMENTS]
        devices = [device for device in given if device not in (None, "")]
        if devices and devices[0] != devices[-1]:
            raise Failure.invalid("`serial` and `device` name different devices")
        for name in DEVICE_ARGUMENTS:
            if devices and name in cls.model_fields:
                arguments[name] = devices[0]
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            # Pydantic's own message quotes the values, which may be passwords.
            problems = [_problem(e["loc"], e["type"], e["msg"]) for e in error.errors()]
        known = [info.alias or name for name, info in cls.model_fields.items()]
        raise Failure(
            "INVALID_ARGUMENT",
            "; ".join(problems),
            f"Correct the call. {cls.name} takes {', '.join(known) or 'no arguments'}.",
        )


class DeviceTool(Tool):
    serial: str = ""
    """The device, as device_list names it. Not needed if there is only one."""


def _problem(path: Sequence[int | str], kind: str, message: str) -> str:
    name = ".".join(map(str, path))
    if kind == "extra_forbidden":
        return f"unknown argument `{name}`"
    return f"`{name}`: {message}"
