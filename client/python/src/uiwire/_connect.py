"""Channels to the service."""

from __future__ import annotations

import os
import re
from typing import Any

import grpc

from uiwire import _credentials
from uiwire._address import Address
from uiwire._credentials import Credentials


def default_address() -> str:
    """Returns UIWIRE_ADDRESS, or else 127.0.0.1:50051."""
    return os.environ.get("UIWIRE_ADDRESS") or "127.0.0.1:50051"


def connect(
    address: str | None = None, credentials: Credentials | None = None
) -> grpc.Channel:
    """Returns a channel, which connects on the first call.

    `address` is HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH.
    `credentials` defaults to those in the environment. Settings that are bad, or that
    contradict each other, raise ValueError.
    """
    to = Address.parse(address or default_address())
    token, tls = _credentials.resolve(to, credentials)
    if tls is None:
        channel = grpc.insecure_channel(to.target, _options(to))
    else:
        channel = grpc.secure_channel(to.target, tls, _options(to))
    return grpc.intercept_channel(channel, *_credentials.interceptors(token))


def connect_async(
    address: str | None = None, credentials: Credentials | None = None
) -> grpc.aio.Channel:
    """As `connect`, for asyncio. Call it in the loop that will use the channel."""
    to = Address.parse(address or default_address())
    token, tls = _credentials.resolve(to, credentials)
    options, bearer = _options(to), _credentials.async_interceptors(token)
    if tls is None:
        return grpc.aio.insecure_channel(to.target, options, interceptors=bearer)
    return grpc.aio.secure_channel(to.target, tls, options, interceptors=bearer)


def _options(address: Address) -> list[tuple[str, Any]]:
    keepalive_ms = 1000 * _keepalive_s()
    options: list[tuple[str, Any]] = [
        # Each request's `max_reply_bytes` is the limit.
        ("grpc.max_receive_message_length", -1),
        ("grpc.keepalive_time_ms", keepalive_ms),
        ("grpc.keepalive_timeout_ms", keepalive_ms),
        ("grpc.http2.ping_timeout_ms", keepalive_ms),
        # Or the pings would stop on a quiet stream.
        ("grpc.http2.max_pings_without_data", 0),
        # Despite its name, this is how long an attempt to connect may take.
        ("grpc.min_reconnect_backoff_ms", keepalive_ms),
        # gRPC's own delays grow to 2 min, long after a restarted service is back.
        ("grpc.initial_reconnect_backoff_ms", 200),
        ("grpc.max_reconnect_backoff_ms", 500),
    ]
    if address.is_on_this_host:
        options.append(("grpc.enable_http_proxy", 0))
    if address.target.startswith("unix:"):
        # Or TLS would look for the socket's path in the certificate.
        options.append(("grpc.default_authority", "localhost"))
    return options


def _keepalive_s() -> int:
    text = os.environ.get("UIWIRE_KEEPALIVE") or "20"
    if not (re.fullmatch("[0-9]{1,9}", text.strip()) and 1 <= int(text) <= 3600):
        message = "UIWIRE_KEEPALIVE is a whole number of seconds, from 1 to 3600"
        raise ValueError(message)
    return int(text)
