"""Reads tests/cases/agent_frames.txt, whose head describes its form."""

from __future__ import annotations

import re
from pathlib import Path

FRAMES = Path(__file__).parents[1] / "cases" / "agent_frames.txt"

Step = tuple[str, str]  # A line's first word, and the rest.


def read_cases() -> dict[str, list[Step]]:
    cases: dict[str, list[Step]] = {}
    for line in FRAMES.read_text(encoding="utf-8").split("\n"):
        verb, _, rest = line.partition(" ")
        if verb == "case":
            assert rest not in cases, rest
            steps = cases[rest] = []
        elif verb not in ("", "#"):
            steps.append((verb, rest))
    return cases


def unescape(text: str) -> bytes:
    return re.sub(rb"\\x(..)", lambda code: bytes([int(code[1], 16)]), text.encode())


def request_frame(text: str) -> bytes:
    length, _, payload = text.partition(" ")
    return bytes.fromhex(length) + unescape(payload)


def reply_pattern(text: str) -> re.Pattern[bytes]:
    _meaning, length, payload = text.split(" ", 2)
    start = b"...." if length == "*" else re.escape(bytes.fromhex(length))
    parts = (re.escape(unescape(part)) for part in payload.split("*"))
    return re.compile(start + b".*".join(parts), re.DOTALL)
