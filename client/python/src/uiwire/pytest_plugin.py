"""Fixtures that pytest finds by itself once the package is installed."""

from collections.abc import Iterator

import grpc
import pytest

import uiwire
from uiwire._pytest_phone import (
    phone,
    pytest_addoption,
    pytest_configure,
    pytest_pycollect_makeitem,
    pytest_runtest_makereport,
    uiwire_leased_phone,
)
from uiwire._unread_waits import refusing_unread_waits
from uiwire.v1 import ui_pb2_grpc

__all__ = [
    "phone",
    "pytest_addoption",
    "pytest_configure",
    "pytest_pycollect_makeitem",
    "pytest_runtest_makereport",
    "uiwire_channel",
    "uiwire_credentials",
    "uiwire_leased_phone",
    "uiwire_ui",
]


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
def uiwire_ui(uiwire_channel: grpc.Channel) -> Iterator[ui_pb2_grpc.UiServiceStub]:
    """A UiService stub on `uiwire_channel`. A WaitFor that nobody reads is an error."""
    with refusing_unread_waits(ui_pb2_grpc.UiServiceStub(uiwire_channel)) as ui:
        yield ui
