"""What the shared cases for connecting cannot reach."""

import pytest

import uiwire
from uiwire._address import Address


def test_a_scheme_has_its_usual_port() -> None:
    assert Address.parse("HTTPS://Lab/") == Address("dns:///lab:443", True, False)
    assert Address.parse("http://[::1]") == Address("dns:///[::1]:80", False, True)


@pytest.mark.parametrize("host", ["localhost.invalid", "127.0.0.1.x", "127.0.0.256"])
def test_a_name_that_only_looks_local_is_another_host(host: str) -> None:
    assert not Address.parse(f"{host}:1").is_on_this_host


@pytest.mark.parametrize("text", ["lab", "lab:0", "unix:", "https://ada:secret@lab:1"])
def test_a_refusal_shows_no_password(text: str) -> None:
    with pytest.raises(ValueError, match="is not HOST:PORT") as refusal:
        Address.parse(text)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("text", ["0", "3601", "1.5", "20s"])
def test_keepalive_is_whole_seconds(text: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("UIWIRE_KEEPALIVE", text)
    with pytest.raises(ValueError, match="UIWIRE_KEEPALIVE"):
        uiwire.connect()
