"""Sends a call again while the service restarts, and words its failure."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

import grpc

from uiwire._replies import MalformedDumpError, error_detail
from uiwire.v1 import error_pb2

__tracebackhide__ = True  # pytest then shows the test's line, and none of these.

RESTART_S = 60.0
# The service ends an action, a wait or a read sooner than this, unless it has frozen.
DEADLINE_S = 180.0

_DEVICE_S = 10.0
_PAUSE_S = 0.2
_BROKEN = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.UNKNOWN,
)
_RESTARTING = (
    error_pb2.REASON_SHUTTING_DOWN,
    error_pb2.REASON_INTERRUPTED,
    error_pb2.REASON_NODE_UNAVAILABLE,
)
# A service that has just started may not have found its phones yet.
_TEMPORARY = (
    error_pb2.REASON_OVERLOADED,
    error_pb2.REASON_ADB_UNAVAILABLE,
    error_pb2.REASON_DEVICE_OFFLINE,
    error_pb2.REASON_DEVICE_NOT_FOUND,
)

_Reply = TypeVar("_Reply")


class PhoneError(AssertionError):
    """A failed action, expectation or read. It says why, and what to do."""

    __module__ = "uiwire"

    def __init__(self, message: str, detail: error_pb2.ErrorDetail | None = None):
        super().__init__(message)
        self.detail = detail or error_pb2.ErrorDetail()

    @property
    def reason(self) -> str:
        """Such as `TIMEOUT`. Empty if the failure did not come from the service."""
        if self.detail.reason not in error_pb2.Reason.values():
            return str(self.detail.reason)  # From a newer service.
        name = error_pb2.Reason.Name(self.detail.reason).removeprefix("REASON_")
        return name if self.detail.reason else ""

    @property
    def task_id(self) -> str:
        return self.detail.task_id

    def __str__(self) -> str:
        lines = [
            f"{self.reason}: {self.args[0]}" if self.reason else self.args[0],
            self.detail.remedy,
            self.task_id and f"Task: {self.task_id}",
        ]
        return "\n".join(filter(None, lines))


def send(call: Callable[[], _Reply], restart_s: float = RESTART_S) -> _Reply:
    """Returns the reply, or raises PhoneError. `call` must be a read or have a key."""
    # One clock for each kind of failure, so that a slow restart leaves phones theirs.
    deadlines: dict[float, float] = {}
    while True:
        try:
            return call()
        except grpc.RpcError as error:
            failure, patience = _describe(error), _patience(error, restart_s)
        now = time.monotonic()
        # Outside the handler, so that gRPC's error is not chained to it.
        if now >= deadlines.setdefault(patience, now + patience):
            raise failure
        time.sleep(_PAUSE_S)


def _patience(error: grpc.RpcError, restart_s: float) -> float:
    detail = error_detail(error)
    if detail is None:
        return restart_s if error.code() in _BROKEN else 0
    if detail.replayed:  # A key's outcome is final once input was sent.
        return 0
    if detail.reason in _RESTARTING:
        return restart_s
    return _DEVICE_S if detail.reason in _TEMPORARY else 0


def _describe(error: grpc.RpcError) -> PhoneError:
    message, detail = error.details() or "", error_detail(error)
    if detail is not None or isinstance(error, MalformedDumpError):
        return PhoneError(message, detail)
    remedy = "Check that uiwired is running, and UIWIRE_ADDRESS and the TLS settings."
    return PhoneError(
        f"the service did not answer ({error.code().name}): {message}",
        error_pb2.ErrorDetail(remedy=remedy),
    )
