"""A service that goes silent is treated as one that restarts."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import pytest

import uiwire
from uiwire.v1 import device_pb2, device_pb2_grpc, task_pb2


def test_a_waiting_tap_outlives_a_freeze(
    lab: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("UIWIRE_KEEPALIVE", "2")
    with uiwire.Phone() as phone, ThreadPoolExecutor(1) as pool:
        phone.clear_app("com.example.demo")
        phone.open_app("com.example.demo")
        before = len(lab.inputs(phone.serial))
        every = task_pb2.ListTasksRequest()
        known = {task.task_id for task in lab.tasks.ListTasks(every).tasks}
        tap = pool.submit(phone.locator("text=Settings").tap, timeout=60)
        lab.until(lambda: {t.task_id for t in lab.tasks.ListTasks(every).tasks} - known)
        lab.service.send_signal(signal.SIGSTOP)
        # Its other threads serve on until the one that got the signal is scheduled.
        os.waitpid(lab.service.pid, os.WUNTRACED)
        try:
            # It shares the tap's connection, so both end together.
            devices = device_pb2_grpc.DeviceServiceStub(phone.channel)
            with pytest.raises(grpc.RpcError) as failure:
                devices.ListDevices(device_pb2.ListDevicesRequest(), timeout=30)
        finally:
            lab.service.send_signal(signal.SIGCONT)
        lab.shell(phone.serial, "simctl screen home")
        tap.result()
        assert failure.value.code() == grpc.StatusCode.UNAVAILABLE
        assert len(lab.inputs(phone.serial)) == before + 1
