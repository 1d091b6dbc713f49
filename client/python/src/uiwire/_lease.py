"""Takes a lease, and keeps it."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import grpc

from uiwire._replies import error_detail
from uiwire._retry import DEADLINE_S, PhoneError, send
from uiwire._values import duration, enum, new_key
from uiwire.v1 import device_pb2, device_pb2_grpc, error_pb2

__tracebackhide__ = True

_RENEW_DEADLINE_S = 5.0


@contextmanager
def acquired(
    channel: grpc.Channel,
    *,
    serial: str,
    platform: str | None,
    owner: str,
    wait: float,
    ttl: float,
) -> Iterator[device_pb2.Lease]:
    """Holds a new lease during the block, and releases it."""
    devices = device_pb2_grpc.DeviceServiceStub(channel)
    wanted = device_pb2.DeviceFilter(platform=enum("PLATFORM", platform))
    wanted.serials.extend([serial] if serial else _healthy(devices, wanted))
    request = device_pb2.AcquireLeaseRequest(
        filter=wanted,
        ttl=duration(ttl),
        wait=duration(wait),
        owner=owner,
        idempotency_key=new_key(),
    )
    (lease,) = send(
        lambda: devices.AcquireLease(request, timeout=wait + DEADLINE_S)
    ).leases
    try:
        with _renewing(devices, lease):
            yield lease
    finally:
        release = device_pb2.ReleaseLeaseRequest(lease_id=lease.lease_id)
        # It lapses by itself, and raising would hide the block's own failure.
        with suppress(PhoneError):
            send(lambda: devices.ReleaseLease(release, timeout=DEADLINE_S))


@contextmanager
def borrowed(channel: grpc.Channel, lease_id: str) -> Iterator[device_pb2.Lease]:
    """Renews a lease during the block, and leaves its release to whoever took it."""
    devices = device_pb2_grpc.DeviceServiceStub(channel)
    request = device_pb2.RenewLeaseRequest(lease_id=lease_id)
    lease = send(lambda: devices.RenewLease(request, timeout=DEADLINE_S)).lease
    with _renewing(devices, lease):
        yield lease


def _healthy(
    devices: device_pb2_grpc.DeviceServiceStub, wanted: device_pb2.DeviceFilter
) -> list[str]:
    """The phones to choose from, or none for any.

    The service would give a faulty phone that is free before a healthy one that is
    busy, and that phone would then fail test after test.
    """
    request = device_pb2.ListDevicesRequest()
    usable = [
        device
        for device in send(
            lambda: devices.ListDevices(request, timeout=DEADLINE_S)
        ).devices
        if device.state == device_pb2.DEVICE_STATE_ONLINE
        and not device.out_of_service
        and wanted.platform in (device_pb2.PLATFORM_UNSPECIFIED, device.platform)
    ]
    healthy = [device.qualified_name for device in usable if not device.faults]
    return healthy if len(healthy) < len(usable) else []


@contextmanager
def _renewing(
    devices: device_pb2_grpc.DeviceServiceStub, lease: device_pb2.Lease
) -> Iterator[None]:
    request = device_pb2.RenewLeaseRequest(lease_id=lease.lease_id)
    interval = max(lease.ttl.ToNanoseconds() / 1e9, 1) / 4
    done = threading.Event()

    def renew() -> None:
        pause = interval
        while not done.wait(pause):
            try:
                devices.RenewLease(request, timeout=_RENEW_DEADLINE_S)
                pause = interval
            except grpc.RpcError as error:
                detail = error_detail(error)
                if detail and detail.reason == error_pb2.REASON_LEASE_EXPIRED:
                    return  # The phone's next call says so.
                pause = min(interval, 1)

    thread = threading.Thread(target=renew, name="uiwire-lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
