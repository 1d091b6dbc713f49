"""The service's address, by the same rules as client/cpp/address.cc."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass

_FORM = re.compile(
    r"(https?://|dns:///)?"
    r"([\w.-]+|\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\])(?::(\d{1,5}))?/?",
    re.ASCII | re.IGNORECASE,
)
_TLS = {"http://": False, "https://": True}
_PORTS = {"http://": 80, "https://": 443}


@dataclass(frozen=True)
class Address:
    target: str
    """As gRPC spells it."""
    tls: bool | None
    """What the scheme asks for, if there is one."""
    is_on_this_host: bool

    @classmethod
    def parse(cls, text: str) -> Address:
        if text.startswith("unix:") and text != "unix:":
            return cls(text, None, True)
        parts = _FORM.fullmatch(text) if len(text) < 300 else None
        scheme, host, digits = map(str.lower, parts.groups("") if parts else [""] * 3)
        port = int(digits or _PORTS.get(scheme, 0))
        if not 1 <= port <= 65535:
            # A user name, a query or a fragment may be a secret.
            shown = re.sub(r"(?s)[?#].*", "?***", re.sub(r"(?s)^.*@", "***@", text))
            raise ValueError(
                f"the address '{shown}' is not HOST:PORT, "
                "http://HOST:PORT, https://HOST:PORT or unix:PATH"
            )
        return cls(f"dns:///{host}:{port}", _TLS.get(scheme), _is_this_host(host))


# By its spelling alone, since a lookup may give another answer when gRPC repeats it.
def _is_this_host(host: str) -> bool:
    if host in ("localhost", "[::1]", "0.0.0.0", "[::]"):
        return True
    try:
        return ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return False
