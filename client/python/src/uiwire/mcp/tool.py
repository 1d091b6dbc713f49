"""What a tool is: its arguments, the request that they make, and its answer."""

import json
import os
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from google.protobuf.message import Message
from mcp.types import ImageContent
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from uiwire.mcp import api, service
from uiwire.mcp.caveats import Caveats
from uiwire.mcp.failure import Failure
from uiwire.mcp.flow.journal import Journal
from uiwire.mcp.leases import Leases
from uiwire.mcp.values import plain, snake_case
from uiwire.v1 import risk_pb2

# The service checks the real ranges. These only keep a value within its field.
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Milliseconds = Annotated[int, Field(gt=0, le=86_400_000)]

DEVICE_ARGUMENTS = ("serial", "device")


@dataclass(frozen=True)
class Answer:
    text: str = ""
    """If empty, `data` as JSON, since many clients show a model only the text."""
    data: dict[str, Any] = field(default_factory=dict)
    images: Sequence[ImageContent] = ()
    failed: bool = False


@dataclass(frozen=True)
class ToolSet:
    tools: dict[str, type["Tool"]]
    steps: dict[str, type["Tool"]]
    """The tools that app_batch can run."""
    without: Set[str]
    """Arguments that its tools have only in the other set."""
    brief: bool
    """Answers are text alone, and say what changed on the screen."""
    instructions: str


@dataclass
class Session:
    """What lasts from one call to the next."""

    leases: Leases
    journal: Journal = field(default_factory=Journal)
    shown: dict[str, list[str]] = field(default_factory=dict)
    """For each device, the map that the agent was last given."""
    widths: dict[str, int] = field(default_factory=dict)
    """For each device as it was named, the width at which its last picture fitted."""
    devtools: bool = False


@dataclass(frozen=True)
class Context:
    """What a call has besides its arguments."""

    tools: ToolSet
    progress: service.Progress
    session: Session
    caveats: Caveats = field(default_factory=Caveats)

    async def send(
        self, request: Any, rest: Iterable[Message] = (), *, report: bool = False
    ) -> Any:
        """Only one request of a call may `report`, since its progress must rise."""
        progress = self.progress if report else None
        if "lease_id" not in request.DESCRIPTOR.fields_by_name:
            _name_device(request)
            return await service.send(request, rest, progress, self.caveats)
        await self._complete(request)
        journal = self.session.journal
        seen = await journal.before(request)
        try:
            with self.session.leases.in_use(request.lease_id):
                reply = await service.send(request, rest, progress, self.caveats)
        except Failure as failure:
            failure.lease_id = request.lease_id
            journal.failed(request, failure)
            raise
        await journal.after(request, reply, seen)
        return reply

    async def _complete(self, request: Any) -> None:
        _name_device(request)
        await self.session.leases.attach(request, changes=api.changes_phone(request))
        steps = getattr(request, "steps", ())
        for part in [request, *(getattr(s, s.WhichOneof("kind")) for s in steps)]:
            if self.session.devtools and hasattr(part, "devtools"):
                part.devtools = True


def _name_device(request: Any) -> None:
    if getattr(request, "serial", None) == "":
        request.serial = os.environ.get("ANDROID_SERIAL", "")


class Arguments(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Tool(Arguments):
    """A subclass is a tool, and an instance is one call of it.

    AppTap is the tool app_tap. Its docstring and those of its fields are what the
    agent reads. By default, its arguments are the fields of its request, and its
    answer is the reply.
    """

    rpc: ClassVar[type[Any]]
    """Its request's type, which names its RPC, and so its risk class."""
    actions: ClassVar[tuple[str, ...]] = ()
    """The fields of UiAction that it may set."""
    local_write: ClassVar[str | None] = None
    """The argument, if any, that writes on this machine, which no RPC's class shows."""

    def fields(self) -> dict[str, Any]:
        """Those of its request, as `api.proto_fields` takes them."""
        return self.model_dump()

    def request(self) -> Any:
        return self.rpc(**api.proto_fields(self.rpc.DESCRIPTOR, self.fields()))

    def answer(self, reply: Any) -> Answer:
        return Answer(data=plain(reply, "replayed"))

    async def run(self, context: Context) -> Answer:
        return self.answer(await context.send(self.request(), report=True))

    @classmethod
    def present(cls, answer: Answer) -> tuple[str, dict[str, Any]]:
        """Returns the text and the structured content."""
        return answer.text or json.dumps(answer.data, ensure_ascii=False), answer.data

    @classmethod
    def name(cls) -> str:
        return snake_case(cls.__name__)

    @classmethod
    def risk(cls) -> risk_pb2.Risk.ValueType:
        return api.risk_of(cls.rpc, cls.actions)

    @classmethod
    def parse(cls, arguments: dict[str, Any], without: Set[str]) -> "Tool":
        arguments = dict(arguments)
        # Either name will do. A tool that is about no device ignores it.
        given = [arguments.pop(name, None) for name in DEVICE_ARGUMENTS]
        devices = [device for device in given if device not in (None, "")]
        if devices and devices[0] != devices[-1]:
            raise Failure.invalid("`serial` and `device` name different devices")
        if devices and "serial" in cls.model_fields:
            arguments["serial"] = devices[0]
        problems = [_unknown(name) for name in arguments if name in without]
        try:
            if not problems:
                return cls.model_validate(arguments)
        except ValidationError as error:
            # Pydantic's own message quotes the values, which may be passwords.
            problems = [_problem(e["loc"], e["type"], e["msg"]) for e in error.errors()]
        names = (info.alias or name for name, info in cls.model_fields.items())
        known = ", ".join(name for name in names if name not in without)
        remedy = f"Correct the call. {cls.name()} takes {known or 'no arguments'}."
        raise Failure("INVALID_ARGUMENT", "; ".join(problems), remedy)


class DeviceTool(Tool):
    serial: str = ""
    """The device, as device_list names it. Not needed if there is only one."""


def _problem(path: Sequence[int | str], kind: str, message: str) -> str:
    name = ".".join(map(str, path))
    return _unknown(name) if kind == "extra_forbidden" else f"`{name}`: {message}"


def _unknown(name: str) -> str:
    return f"unknown argument `{name}`"
