"""Presents credentials to the guarded services that `./dev clients` starts."""

import asyncio
import os
from pathlib import Path

import grpc
import pytest

import uiwire
from uiwire import Credentials
from uiwire.v1 import device_pb2, device_pb2_grpc, error_pb2, ui_pb2, ui_pb2_grpc

PLAIN = os.environ["TEST_TOKEN_ADDRESS"]
TLS = os.environ["TEST_TLS_ADDRESS"]
TLS_SOCKET = os.environ["TEST_TLS_SOCKET"]
MUTUAL = os.environ["TEST_MUTUAL_ADDRESS"]
# The same service, by a name that is not known to be loopback.
AS_IF_REMOTE = PLAIN.replace("127.0.0.1", "[::ffff:127.0.0.1]")

FOLDER = Path(os.environ["TEST_CREDENTIALS"])
TOKEN_FILE, CA = FOLDER / "token", FOLDER / "ca.pem"
CERT, KEY = FOLDER / "certificate-holder.pem", FOLDER / "certificate-holder.key"
TOKEN = TOKEN_FILE.read_text()

INFO = device_pb2.GetServiceInfoRequest()
LONG_WAIT = ui_pb2.WaitForRequest(
    until=[{"selector": {"text": "Never shown"}}], timeout={"seconds": 60}
)


def ask_sync(address, credentials=None):
    with uiwire.connect(address, credentials) as channel:
        return device_pb2_grpc.DeviceServiceStub(channel).GetServiceInfo(INFO).caller


def ask_async(address, credentials=None):
    async def main():
        async with uiwire.connect_async(address, credentials) as channel:
            return await device_pb2_grpc.DeviceServiceStub(channel).GetServiceInfo(INFO)

    return asyncio.run(main()).caller


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch: pytest.MonkeyPatch) -> None:
    """AS_IF_REMOTE would go through the developer's own."""
    for name in ("grpc_proxy", "https_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=[ask_sync, ask_async])
def caller(request):
    return request.param


@pytest.mark.parametrize(
    ("address", "credentials"),
    [
        (PLAIN, Credentials(token=TOKEN, token_file="ignored")),
        (PLAIN, Credentials(token_file=TOKEN_FILE)),
        (AS_IF_REMOTE, Credentials(token=TOKEN, tls=False)),
        (TLS, Credentials(token=TOKEN, ca_file=CA)),
        (TLS_SOCKET, Credentials(token=TOKEN, ca_file=CA)),
    ],
)
def test_a_token_names_the_caller(caller, address, credentials):
    assert caller(address, credentials) == "token-holder"


def test_a_certificate_names_the_caller(caller):
    credentials = Credentials(ca_file=CA, cert_file=CERT, key_file=KEY)
    assert caller(MUTUAL, credentials) == "certificate-holder"


def test_a_wrong_token_is_refused_with_its_detail(caller):
    with pytest.raises(grpc.RpcError) as failure:
        caller(PLAIN, Credentials(token="wrong"))
    assert failure.value.code() == grpc.StatusCode.UNAUTHENTICATED
    assert uiwire.error_detail(failure.value).reason == error_pb2.REASON_UNAUTHENTICATED


@pytest.mark.parametrize(
    ("address", "credentials"),
    [
        (AS_IF_REMOTE, Credentials(token=TOKEN)),
        (PLAIN, Credentials(token=TOKEN, tls=True)),
        (TLS, Credentials(token=TOKEN, ca_file=FOLDER / "other-ca.pem")),
        (MUTUAL, Credentials(ca_file=CA)),
    ],
)
def test_no_call_is_made_without_the_tls_that_is_due(caller, address, credentials):
    with pytest.raises(grpc.RpcError) as failure:
        caller(address, credentials)
    assert failure.value.code() == grpc.StatusCode.UNAVAILABLE


@pytest.mark.parametrize(
    ("address", "variables", "name"),
    [
        (AS_IF_REMOTE, {"TOKEN": TOKEN, "TLS": 0}, "token"),
        (TLS, {"TOKEN_FILE": TOKEN_FILE, "TLS_CA": CA, "TLS": ""}, "token"),
        (MUTUAL, {"TLS_CA": CA, "TLS_CERT": CERT, "TLS_KEY": KEY}, "certificate"),
    ],
)
def test_the_environment_is_the_default(caller, monkeypatch, address, variables, name):
    for variable, value in variables.items():
        monkeypatch.setenv(f"UIWIRE_{variable}", str(value))
    assert caller(address) == f"{name}-holder"


@pytest.mark.parametrize(
    ("credentials", "message"),
    [
        (Credentials(token_file=FOLDER / "absent"), "token file .*absent is missing"),
        (Credentials(ca_file=os.devnull), "CA file .* empty"),
        (Credentials(cert_file=CERT), "go together"),
        (Credentials(key_file=KEY), "go together"),
        (Credentials(token="two words"), "one word"),
    ],
)
def test_bad_credentials_are_explained(caller, credentials, message):
    with pytest.raises(ValueError, match=message):
        caller(PLAIN, credentials)


def test_a_token_is_not_shown():
    assert "secret" not in repr(Credentials(token="secret"))


# On the wire, a stream of one message is the same as a unary call.
@pytest.mark.parametrize("sends", ["unary", "stream"])
@pytest.mark.parametrize("gets", ["unary", "stream"])
def test_every_shape_of_call_has_the_token(sends, gets):
    def start(channel):
        method = getattr(channel, f"{sends}_{gets}")
        call = method("/uiwire.v1.DeviceService/GetServiceInfo")
        return call(b"" if sends == "unary" else iter([b""]), metadata=[("a", "b")])

    async def main():
        async with uiwire.connect_async(PLAIN, Credentials(token=TOKEN)) as channel:
            call = start(channel)
            return await call if gets == "unary" else await call.read()

    with uiwire.connect(PLAIN, Credentials(token=TOKEN)) as channel:
        call = start(channel)
        assert b"token-holder" in (call if gets == "unary" else next(call))
    assert b"token-holder" in asyncio.run(main())


# The token's interceptors wrap an asyncio call in another class.
def test_an_asyncio_wait_with_a_token_fails_and_cancels_as_usual():
    async def main():
        async with uiwire.connect_async(PLAIN, Credentials(token=TOKEN)) as channel:
            ui = ui_pb2_grpc.UiServiceStub(channel)
            with pytest.raises(grpc.RpcError) as failure:
                await uiwire.wait_for_async(ui.WaitFor(ui_pb2.WaitForRequest()))
            detail = uiwire.error_detail(failure.value)
            assert detail.reason == error_pb2.REASON_INVALID_ARGUMENT
            call = ui.WaitFor(LONG_WAIT)
            with pytest.raises(asyncio.CancelledError):
                await uiwire.wait_for_async(call, lambda _: call.cancel())

    asyncio.run(main())


def test_the_fixtures_present_credentials(pytester, monkeypatch):
    monkeypatch.setenv("UIWIRE_ADDRESS", TLS)
    monkeypatch.setenv("UIWIRE_TLS_CA", str(CA))
    monkeypatch.setenv("UIWIRE_TOKEN", TOKEN)
    pytester.makepyfile("""
        from uiwire.v1 import device_pb2, device_pb2_grpc

        def test_caller(uiwire_channel):
            devices = device_pb2_grpc.DeviceServiceStub(uiwire_channel)
            info = devices.GetServiceInfo(device_pb2.GetServiceInfoRequest())
            assert info.caller == "token-holder"
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
