"""Fixtures that pytest finds by itself once the package is installed."""

from collections.abc import Iterator

import grpc
import pytest

import uiwire
from uiwire.v1 import ui_pb2_grpc


@pytest.fixture(scope="session")
def uiwire_credentials() -> uiwire.Credentials:
    """The credentials in the environment. Override it to present others."""
    return uiwire.Credentials.from_environment()


@pytest.fixture(scope="session")
def uiwire_channel(uiwire_credentials: uiwire.Credentials) -> Iterator[grpc.Channel]:
    """A channel to UIWIRE_ADDRESS, for any stub. Override it to connect elsewhere."""
    with uiwire.connect(credentials=uiwire_credentials) as channel:
        yield channel


# Not session-scoped, so that an override of the channel may have any scope.
@pytest.fixture
def uiwire_ui(uiwire_channel: grpc.Channel) -> ui_pb2_grpc.UiServiceStub:
    """A UiService stub on `uiwire_channel`."""
    return ui_pb2_grpc.UiServiceStub(uiwire_channel)
