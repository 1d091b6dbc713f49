"""Catches a WaitFor that nobody reads. It returns at once, so it checks nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import pytest

from uiwire.v1 import ui_pb2_grpc


@grpc.Call.register
class _Call:
    """A streaming call that notes whether anything was asked of it."""

    def __init__(self, call: Any, unread: set[object]):
        self._call = call
        self._unread = unread
        # Not the call itself, since dropping a call must still cancel it.
        self._mark = object()
        unread.add(self._mark)

    def __iter__(self) -> _Call:
        return self

    def __next__(self) -> Any:
        self._unread.discard(self._mark)
        return next(self._call)

    def __getattr__(self, name: str) -> Any:
        self._unread.discard(self._mark)
        return getattr(self._call, name)


@contextmanager
def refusing_unread_waits(
    ui: ui_pb2_grpc.UiServiceStub,
) -> Iterator[ui_pb2_grpc.UiServiceStub]:
    unread: set[object] = set()
    start = ui.WaitFor
    vars(ui)["WaitFor"] = lambda *args, **kwargs: _Call(start(*args, **kwargs), unread)
    yield ui
    if unread:
        pytest.fail(
            "A WaitFor call was never read, so it checked nothing. "
            "Pass it to uiwire.wait_for, or use uiwire.expect.",
            pytrace=False,
        )
