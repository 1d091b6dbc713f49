"""Channels to the service."""

from __future__ import annotations

import os
from typing import Any

import grpc

from uiwire import _credentials
from uiwire._credentials import Credentials


def default_address() -> str:
    """Returns UIWIRE_ADDRESS, or else 127.0.0.1:50051."""
    return os.environ.get("UIWIRE_ADDRESS") or "127.0.0.1:50051"


def connect(
    address: str | None = None, credentials: Credentials | None = None
) -> grpc.Channel:
    """Returns a channel to HOST:PORT or unix:PATH. It connects on the first call.

    `credentials` defaults to those in the environment. Bad ones raise ValueError.
    """
    address = address or default_address()
    token, tls = _credentials.resolve(address, credentials)
    if tls is None:
        channel = grpc.insecure_channel(address, _options(address))
    else:
        channel = grpc.secure_channel(address, tls, _options(address))
    return grpc.intercept_channel(channel, *_credentials.interceptors(token))


def connect_async(
    address: str | None = None, credentials: Credentials | None = None
) -> grpc.aio.Channel:
    """As `connect`, for asyncio. Call it in the loop that will use the channel."""
    address = address or default_address()
    token, tls = _credentials.resolve(address, credentials)
    options, bearer = _options(address), _credentials.async_interceptors(token)
    if tls is None:
        return grpc.aio.insecure_channel(address, options, interceptors=bearer)
    return grpc.aio.secure_channel(address, tls, options, interceptors=bearer)


def _options(address: str) -> list[tuple[str, Any]]:
    options: list[tuple[str, Any]] = [
        # Each request's `max_reply_bytes` is the limit.
        ("grpc.max_receive_message_length", -1),
        # gRPC's own delays grow to 2 min, long after a restarted service is back.
        ("grpc.initial_reconnect_backoff_ms", 200),
        ("grpc.max_reconnect_backoff_ms", 2000),
    ]
    if address.startswith("unix:"):
        # Or TLS would look for the socket's path in the certificate.
        options.append(("grpc.default_authority", "localhost"))
    return options
