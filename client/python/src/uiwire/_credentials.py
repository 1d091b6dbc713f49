"""Tokens and TLS, by the same rules as client/cpp/connect.cc."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from uiwire._address import Address

_File = str | os.PathLike[str] | None


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """What to present to the service. All of it is optional."""

    token: str | None = field(default=None, repr=False)
    """UIWIRE_TOKEN."""
    token_file: _File = None
    """UIWIRE_TOKEN_FILE: holds the token, if that is unset."""
    ca_file: _File = None
    """UIWIRE_TLS_CA: trusted in place of gRPC's own roots."""
    cert_file: _File = None
    """UIWIRE_TLS_CERT: for mutual TLS, with `key_file`."""
    key_file: _File = None
    """UIWIRE_TLS_KEY."""
    tls: bool | None = None
    """UIWIRE_TLS, 1 or 0. Unset means TLS if the address starts with https://, if any
    of the three files above is named, or if a token would otherwise leave this host in
    the clear."""

    @classmethod
    def from_environment(cls) -> Credentials:
        tls = os.environ.get("UIWIRE_TLS")
        return cls(
            token=os.environ.get("UIWIRE_TOKEN"),
            token_file=os.environ.get("UIWIRE_TOKEN_FILE"),
            ca_file=os.environ.get("UIWIRE_TLS_CA"),
            cert_file=os.environ.get("UIWIRE_TLS_CERT"),
            key_file=os.environ.get("UIWIRE_TLS_KEY"),
            tls=tls != "0" if tls else None,
        )


def resolve(
    address: Address, given: Credentials | None
) -> tuple[str, grpc.ChannelCredentials | None]:
    """Returns the token, which may be empty, and the TLS settings, if TLS is due."""
    given = given or Credentials.from_environment()
    if bool(given.cert_file) != bool(given.key_file):
        raise ValueError("a client certificate and its key go together")
    token = (given.token or "").encode() or _read("token", given.token_file) or b""
    token = token.strip()
    ca = _read("CA", given.ca_file)
    cert = _read("certificate", given.cert_file)
    key = _read("key", given.key_file)
    if not re.fullmatch(rb"[!-~]*", token):
        raise ValueError("a token is one word of printable ASCII")
    tls = _uses_tls(address, given, has_token=bool(token))
    return token.decode(), grpc.ssl_channel_credentials(ca, key, cert) if tls else None


def _read(what: str, path: _File) -> bytes | None:
    if not path:
        return None
    problem = ValueError(f"the {what} file {path} is missing, unreadable or empty")
    try:
        contents = Path(path).read_bytes()
    except OSError as error:
        raise problem from error
    if not contents:
        raise problem
    return contents


def _uses_tls(address: Address, given: Credentials, *, has_token: bool) -> bool:
    if given.tls is not None and not given.tls:
        if address.tls:
            raise ValueError(
                "the address starts with https://, but UIWIRE_TLS=0 turns TLS off"
            )
        return False
    if given.tls:
        need = "UIWIRE_TLS=1 asks for it"
    elif given.ca_file:
        need = "UIWIRE_TLS_CA names a CA"
    elif given.cert_file:
        need = "UIWIRE_TLS_CERT names a certificate"
    elif has_token and not address.is_on_this_host:
        need = (
            "the token would leave this host in the clear; "
            "use https://, or allow that with UIWIRE_TLS=0"
        )
    else:
        return bool(address.tls)
    if address.tls is False:
        raise ValueError(
            f"the address starts with http://, which has no TLS, but {need}"
        )
    return True


def interceptors(token: str) -> list[Any]:
    """Sends the token. gRPC's call credentials would not go over a plain connection."""

    def intercept(_: object, proceed: Any, details: Any, request: Any) -> Any:
        metadata = (*(details.metadata or ()), ("authorization", f"Bearer {token}"))
        return proceed(details._replace(metadata=metadata), request)

    return _for_each_shape(grpc, intercept) if token else []


def async_interceptors(token: str) -> list[Any]:
    """As `interceptors`, for asyncio."""

    async def intercept(_: object, proceed: Any, details: Any, request: Any) -> Any:
        metadata = grpc.aio.Metadata(*(details.metadata or ()))
        metadata.add("authorization", f"Bearer {token}")
        return await proceed(details._replace(metadata=metadata), request)

    return _for_each_shape(grpc.aio, intercept) if token else []


# One object each, since grpc.aio uses an interceptor for only its first shape.
def _for_each_shape(api: Any, intercept: object) -> list[Any]:
    bases = {
        "intercept_unary_unary": api.UnaryUnaryClientInterceptor,
        "intercept_unary_stream": api.UnaryStreamClientInterceptor,
        "intercept_stream_unary": api.StreamUnaryClientInterceptor,
        "intercept_stream_stream": api.StreamStreamClientInterceptor,
    }
    return [
        type("BearerToken", (base,), {method: intercept})()
        for method, base in bases.items()
    ]
