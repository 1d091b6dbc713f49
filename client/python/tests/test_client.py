"""Runs the installed package against the service that `./dev clients` starts."""

import asyncio
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import grpc
import pytest

import uiwire
from uiwire.v1 import device_pb2, device_pb2_grpc, error_pb2, ui_pb2, ui_pb2_grpc

FIND = ui_pb2.FindRequest(selector={"text": "Sign in"})
SHORT_WAIT = ui_pb2.WaitForRequest(until=[{"selector": {"resource_id": "title"}}])
LONG_WAIT = ui_pb2.WaitForRequest(
    until=[{"selector": {"text": "Never shown"}}], timeout={"seconds": 60}
)


def simctl(*words):
    port = os.environ["SIM_ADB_PORT"]
    subprocess.run(["adb", "-P", port, "shell", "simctl", *words], check=True)


def is_busy(ui):
    """Whether the one call that this service allows is open."""
    try:
        ui.Find(FIND)
    except grpc.RpcError as error:
        if uiwire.error_detail(error).reason != error_pb2.REASON_OVERLOADED:
            raise
        return True
    return False


def await_free(ui):
    """Asks until the service is free, since a cancellation is not acknowledged."""
    deadline = time.monotonic() + 10  # Long before LONG_WAIT would end by itself.
    while is_busy(ui):
        assert time.monotonic() < deadline, "the wait is still open"


def test_the_channel_fixture_serves_any_stub(uiwire_channel):
    stub = device_pb2_grpc.DeviceServiceStub(uiwire_channel)
    (device,) = stub.ListDevices(device_pb2.ListDevicesRequest()).devices
    assert device.state == device_pb2.DEVICE_STATE_ONLINE


def test_an_empty_variable_means_the_default_address(monkeypatch):
    monkeypatch.setenv("UIWIRE_ADDRESS", "")
    assert uiwire.default_address() == "127.0.0.1:50051"


def test_a_large_reply_arrives_over_a_unix_socket(tmp_path, monkeypatch):
    reply = ui_pb2.DumpResponse(xml="x" * (5 << 20))

    class Service(ui_pb2_grpc.UiServiceServicer):
        def Dump(self, request, context):
            return reply

    async def dump():
        async with uiwire.connect_async() as channel:
            return await ui_pb2_grpc.UiServiceStub(channel).Dump(ui_pb2.DumpRequest())

    address = f"unix:{tmp_path}/s"
    monkeypatch.setenv("UIWIRE_ADDRESS", address)
    server = grpc.server(ThreadPoolExecutor(1))
    ui_pb2_grpc.add_UiServiceServicer_to_server(Service(), server)
    server.add_insecure_port(address)
    server.start()
    try:
        with uiwire.connect() as channel:
            ui = ui_pb2_grpc.UiServiceStub(channel)
            assert ui.Dump(ui_pb2.DumpRequest()) == reply
        assert asyncio.run(dump()) == reply
    finally:
        server.stop(None).wait()


def test_a_failure_has_its_detail(uiwire_ui):
    timeout = {"until": LONG_WAIT.until, "timeout": {"nanos": 300_000_000}}
    with pytest.raises(grpc.RpcError) as failure:
        uiwire_ui.Batch(
            ui_pb2.BatchRequest(steps=[{"find": FIND}, {"wait_for": timeout}])
        )
    detail = uiwire.error_detail(failure.value)
    assert failure.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert detail.reason == error_pb2.REASON_TIMEOUT
    assert (detail.step, len(detail.completed)) == (2, 1)


def test_an_unreachable_service_gives_no_detail(tmp_path):
    channel = uiwire.connect(f"unix:{tmp_path}/absent")
    with channel, pytest.raises(grpc.RpcError) as failure:
        ui_pb2_grpc.UiServiceStub(channel).Find(FIND)
    assert failure.value.code() == grpc.StatusCode.UNAVAILABLE
    assert uiwire.error_detail(failure.value) is None


def test_an_unreadable_trailer_gives_no_detail():
    trailers = grpc.aio.Metadata(("grpc-status-details-bin", b"\xff"))
    error = grpc.aio.AioRpcError(grpc.StatusCode.UNKNOWN, grpc.aio.Metadata(), trailers)
    assert uiwire.error_detail(error) is None


def test_cancelling_from_another_thread_ends_the_wait(uiwire_ui):
    polled = Event()
    call = uiwire_ui.WaitFor(LONG_WAIT)
    with ThreadPoolExecutor(1) as pool:
        wait = pool.submit(uiwire.wait_for, call, lambda _: polled.set())
        assert polled.wait(30)
        assert is_busy(uiwire_ui)
        call.cancel()
        assert wait.exception().code() == grpc.StatusCode.CANCELLED
    await_free(uiwire_ui)


def test_a_failing_callback_ends_the_wait(uiwire_ui):
    call = uiwire_ui.WaitFor(LONG_WAIT)  # Held, since collecting it would cancel it.
    with pytest.raises(ZeroDivisionError):
        uiwire.wait_for(call, lambda _: 1 / 0)
    await_free(uiwire_ui)


@pytest.mark.parametrize(
    "read",
    [lambda ui: ui.Dump(ui_pb2.DumpRequest()), lambda ui: ui.Find(FIND)],
    ids=["Dump", "Find"],
)
def test_a_malformed_reply_is_an_error(uiwire_ui, read):
    simctl("fault", "cut-off", "3")
    with pytest.raises(uiwire.MalformedDumpError) as failure:
        uiwire.require_whole(read(uiwire_ui))
    assert failure.value.code() == grpc.StatusCode.DATA_LOSS
    assert uiwire.error_detail(failure.value) is None
    whole = read(uiwire_ui)
    assert uiwire.require_whole(whole) is whole


def test_asyncio_follows_a_wait_and_reads_a_detail():
    polls = []

    async def record(progress):
        polls.append(progress.poll_count)

    async def main():
        async with uiwire.connect_async() as channel:
            ui = ui_pb2_grpc.UiServiceStub(channel)
            result = await uiwire.wait_for_async(ui.WaitFor(SHORT_WAIT), record)
            assert (result.elements[0].text, polls) == ("Demo account", [1])
            with pytest.raises(grpc.RpcError) as failure:
                await uiwire.wait_for_async(ui.WaitFor(ui_pb2.WaitForRequest()))
            detail = uiwire.error_detail(failure.value)
            assert detail.reason == error_pb2.REASON_INVALID_ARGUMENT

    asyncio.run(main())


@pytest.mark.parametrize("during", ["read", "callback"])
def test_cancelling_an_asyncio_task_ends_the_wait(uiwire_ui, during):
    async def main():
        polled = asyncio.Event()

        def on_progress(_):
            polled.set()
            return asyncio.Future() if during == "callback" else None

        async with uiwire.connect_async() as channel:
            call = ui_pb2_grpc.UiServiceStub(channel).WaitFor(LONG_WAIT)
            task = asyncio.create_task(uiwire.wait_for_async(call, on_progress))
            await asyncio.wait_for(polled.wait(), 30)
            assert await asyncio.to_thread(is_busy, uiwire_ui)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            # With the channel open, since closing it would end the wait anyway.
            await asyncio.to_thread(await_free, uiwire_ui)

    asyncio.run(main())
