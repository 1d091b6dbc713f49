"""Aims calls at one phone, and gives a key to each that changes it."""

from __future__ import annotations

import hashlib
import math
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import grpc

from uiwire._replies import require_whole, wait_for
from uiwire._retry import DEADLINE_S, send, warn_unverified
from uiwire._reverse import Reverse
from uiwire._values import batch_step, duration, new_key
from uiwire.v1 import app_pb2, app_pb2_grpc, ui_pb2, ui_pb2_grpc

__tracebackhide__ = True

TRANSFER_S = 600.0
CHUNK_BYTES = 1 << 20
# So that no picture is scaled to fit, and no batch's result is left out.
_REPLY_BYTES = 256 << 20
_FRAME_S = 0.016


@dataclass
class _Action:
    thread: int
    began: float
    returned: float = -math.inf


@dataclass(repr=False)  # The lease's id is a secret.
class Calls:
    _channel: grpc.Channel
    lease_id: str
    labels: dict[str, str]
    timeout: float
    evidence: bool
    # For CrashWatch: whether input was sent since it looked, and the apps opened.
    acted: bool = False
    opened: set[str] = field(default_factory=set)
    close_calls: int = 0
    devtools: bool = False
    qualified_name: str = ""
    reverses: dict[int, Reverse] = field(default_factory=dict)
    _last_action: _Action | None = None

    @property
    def channel(self) -> grpc.Channel:
        """Every call takes it, and so comes between an action and an `expect`."""
        self._last_action = None
        return self._channel

    def patience(self, timeout: float | None) -> float:
        return self.timeout if timeout is None else timeout

    def act(self, timeout: float | None = None, /, **kind: Any) -> ui_pb2.ActResponse:
        request = ui_pb2.ActRequest(
            action=ui_pb2.UiAction(**kind),
            ready_timeout=duration(self.patience(timeout)),
            devtools=self.devtools,
            idempotency_key=new_key(),
            **self._task(),
        )
        self.acted = True

        def call() -> ui_pb2.ActResponse:
            ui = self._input()
            self._last_action = mine = _Action(threading.get_ident(), time.monotonic())
            reply = ui.Act(request, timeout=DEADLINE_S)
            mine.returned = time.monotonic()
            return reply

        reply = send(call)
        self.close_calls += reply.close_call
        self._note_app(request.action)
        return reply

    def batch(
        self, steps: Sequence[ui_pb2.Step | Mapping[str, Any]], timeout: float | None
    ) -> ui_pb2.BatchResponse:
        request = ui_pb2.BatchRequest(
            steps=[batch_step(step) for step in steps],
            timeout=duration(timeout),
            idempotency_key=new_key(),
            max_reply_bytes=_REPLY_BYTES,
            **self._task(),
        )
        for step in request.steps:
            kind = step.WhichOneof("kind")
            if self.devtools and kind and kind != "sleep":
                getattr(step, kind).devtools = True
            # Beforehand, since a batch that fails may have run this step.
            self.acted |= kind == "act"
            self._note_app(step.act.action)
        deadline = (timeout or 0) + DEADLINE_S
        reply = send(lambda: self._input().Batch(request, timeout=deadline))
        for result in reply.results:
            self.close_calls += result.act.close_call + result.wait_for.close_call
            for data in (result.act, result.wait_for, result.find):
                warn_unverified(data.unverified, result.summary)
        return reply

    def expect(
        self, until: ui_pb2.Expectation, timeout: float | None
    ) -> ui_pb2.WaitResult:
        """Straight after an action, a capture that the action took may answer."""
        action, now, max_age = self._last_action, time.monotonic(), None
        if (
            action
            and action.thread == threading.get_ident()
            and now - action.returned <= _FRAME_S
            # An older capture would count a change, or a stillness, from before now.
            and until.condition != ui_pb2.CONDITION_IDLE
        ):
            max_age = now - action.began
        return self.wait([until], timeout, max_age=max_age)

    def wait(
        self,
        until: Sequence[ui_pb2.Expectation],
        timeout: float | None,
        *,
        trace: bool = False,
        max_age: float | None = None,
    ) -> ui_pb2.WaitResult:
        """After a restart the wait begins again, with its whole timeout."""
        request = ui_pb2.WaitForRequest(
            until=until,
            max_age=duration(max_age),
            timeout=duration(self.patience(timeout)),
            devtools=self.devtools,
            **self._task(),
        )
        if trace:
            request.evidence = ui_pb2.EVIDENCE_EVERY_STEP
        result = send(lambda: wait_for(self._ui().WaitFor(request, timeout=DEADLINE_S)))
        self.close_calls += result.close_call and not trace
        return result

    def find(
        self, selector: ui_pb2.Selector, timeout: float | None = None, limit: int = 500
    ) -> ui_pb2.FindResponse:
        request = ui_pb2.FindRequest(
            selector=selector,
            limit=limit,
            whole=True,
            timeout=duration(self.patience(timeout)),
            devtools=self.devtools,
            max_reply_bytes=_REPLY_BYTES,
            lease_id=self.lease_id,
        )
        return send(lambda: require_whole(self._ui().Find(request, timeout=DEADLINE_S)))

    def screenshot_request(
        self, selector: ui_pb2.Selector | None, masks: Sequence[ui_pb2.Selector] = ()
    ) -> ui_pb2.ScreenshotRequest:
        return ui_pb2.ScreenshotRequest(
            selector=selector,
            masks=masks,
            devtools=self.devtools,
            max_reply_bytes=_REPLY_BYTES,
            lease_id=self.lease_id,
        )

    def screenshot(self, selector: ui_pb2.Selector | None) -> bytes:
        request = self.screenshot_request(selector)
        return send(lambda: self._ui().Screenshot(request, timeout=DEADLINE_S)).image

    def install(
        self, apks: Sequence[str | os.PathLike[str]], grant_permissions: bool
    ) -> app_pb2.InstallAppResponse:
        digest = hashlib.sha256()
        for piece in _pieces(apks):
            digest.update(piece.content)
        first = app_pb2.InstallAppRequest(
            labels=self.labels,
            idempotency_key=new_key(),
            sha256=digest.hexdigest(),
            timeout=duration(TRANSFER_S),
            grant_permissions=grant_permissions,
            lease_id=self.lease_id,
        )

        def messages() -> Iterator[app_pb2.InstallAppRequest]:
            yield first
            yield from _pieces(apks)
            yield app_pb2.InstallAppRequest(last=True)

        apps = app_pb2_grpc.AppServiceStub(self.channel)
        return send(
            lambda: apps.InstallApp(messages(), timeout=TRANSFER_S + DEADLINE_S)
        )

    def _ui(self) -> ui_pb2_grpc.UiServiceStub:
        return ui_pb2_grpc.UiServiceStub(self.channel)

    def _input(self) -> ui_pb2_grpc.UiServiceStub:
        # After a restart, the app must not get input before its ports are back.
        for reverse in list(self.reverses.values()):
            reverse.require()
        return self._ui()

    def _note_app(self, action: ui_pb2.UiAction) -> None:
        if app := action.open_app.package or action.open_url.package:
            self.opened.add(app)

    def _task(self) -> dict[str, Any]:
        evidence = ui_pb2.EVIDENCE_ON_FAILURE if self.evidence else None
        return {"lease_id": self.lease_id, "labels": self.labels, "evidence": evidence}


def _pieces(
    apks: Sequence[str | os.PathLike[str]],
) -> Iterator[app_pb2.InstallAppRequest]:
    for index, path in enumerate(apks):
        if index:
            yield app_pb2.InstallAppRequest(next_file=True)
        with open(path, "rb") as file:
            while content := file.read(CHUNK_BYTES):
                yield app_pb2.InstallAppRequest(content=content)
