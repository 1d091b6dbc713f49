"""What replies admit that they did not check or read, which the agent must be told."""

from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import Message

from uiwire.mcp.values import short_name
from uiwire.v1 import ui_pb2

# These list nothing from their capture, so its gaps would mislead.
_NOT_READS = (ui_pb2.ActResponse, ui_pb2.ScreenshotResponse)
_PARTIAL = "What is not listed may still be there."

# Names, by batch step. Step 0 is the call itself.
_ByStep = dict[int, set[str]]


@dataclass
class Caveats:
    """Those of all the replies in one tool call."""

    unverified: _ByStep = field(default_factory=dict)
    gaps: _ByStep = field(default_factory=dict)

    def collect(self, reply: Message, step: int = 0) -> None:
        """Goes by the fields' names, at any depth, so that a new RPC needs nothing."""
        if isinstance(reply, ui_pb2.StepResult):
            step = reply.number
            if reply.truncated:  # Its checks were left out with its data.
                self.unverified.setdefault(step, set()).add("result")
        for known, value in reply.ListFields():
            if known.name == "unverified":
                self.unverified.setdefault(step, set()).update(value)
            elif known.name == "gaps":
                names = (short_name(known.enum_type, gap) for gap in value)
                self.gaps.setdefault(step, set()).update(names)
            elif known.name != "snapshot" or not isinstance(reply, _NOT_READS):
                for part in value if known.is_repeated else [value]:
                    if isinstance(part, Message):
                        self.collect(part, step)

    def lines(self) -> list[str]:
        lines = _lines("not verified", self.unverified)
        if self.gaps:
            lines += [*_lines("screen read only in part", self.gaps), _PARTIAL]
        return lines

    def data(self) -> dict[str, Any]:
        """Empty if there is nothing to tell."""
        found = {
            "unverified": sorted(set().union(*self.unverified.values())),
            "gaps": sorted(set().union(*self.gaps.values())),
            "warning": " ".join(self.lines()),
        }
        return {name: value for name, value in found.items() if value}


def _lines(words: str, found: _ByStep) -> list[str]:
    lines = []
    for step, names in found.items():
        where = f" in step {step}" if step else ""
        lines.append(f"({words}{where}: {', '.join(sorted(names))})")
    return lines
