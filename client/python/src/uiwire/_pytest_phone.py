"""The `phone` fixture, its options, and the evidence of a failed test."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
import pytest

from uiwire._phone import Phone
from uiwire._retry import DEADLINE_S, RESTART_S, PhoneError, send
from uiwire.v1 import device_pb2, device_pb2_grpc

__tracebackhide__ = True

# Each is a flag, `--uiwire-NAME`, and a setting, `uiwire_NAME`.
_OPTIONS = {
    "app": ("", "the package to clear and open before each test"),
    "apk": ("", "an APK to install once on each phone; it names the app too"),
    "platform": ("", "android or ios (either)"),
    "timeout": ("10", "seconds that an action or an expectation may wait (10)"),
    "lease_wait": ("600", "seconds that a test may wait for a free phone (600)"),
    "evidence": ("uiwire-evidence", "the folder for failures' files, or `off`"),
}


@dataclass
class _Run:
    # How long to wait for the service. Until it has answered, it may not exist.
    restart_s: float = 10
    # The package that the APK gave, for each phone that has it.
    installed: dict[str, str] = field(default_factory=dict)


_RUN = pytest.StashKey[_Run]()
_PHONE = pytest.StashKey[Phone]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("uiwire")
    for name, (default, meaning) in _OPTIONS.items():
        group.addoption(f"--uiwire-{name.replace('_', '-')}", help=meaning)
        parser.addini(f"uiwire_{name}", meaning, default=default)


@pytest.fixture
def phone(request: pytest.FixtureRequest, uiwire_leased_phone: Phone) -> Phone:
    """A phone that is leased for this test, with the app cleared and open."""
    try:
        _prepare_app(uiwire_leased_phone, request.config)
    except PhoneError as error:
        if error.reason != "OUTCOME_UNKNOWN":
            raise
        # Unlike a test's own input, this does no harm twice.
        _prepare_app(uiwire_leased_phone, request.config)
    return uiwire_leased_phone


# Apart from `phone`, so that an app that fails to open still leaves its evidence.
@pytest.fixture
def uiwire_leased_phone(
    request: pytest.FixtureRequest, uiwire_channel: grpc.Channel
) -> Iterator[Phone]:
    """As `phone`, with the app left as it is."""
    config, test = request.config, request.node.nodeid
    run = config.stash.setdefault(_RUN, _Run())
    lease_id = _lease_in_environment(config)
    _await_service(uiwire_channel, run)
    platform: Any = _option(config, "platform") or None
    with Phone(
        os.environ.get("ANDROID_SERIAL"),
        lease_id=lease_id,
        channel=uiwire_channel,
        platform=platform,
        timeout=float(_option(config, "timeout")),
        labels={"test": _fit(test)},
        evidence=_option(config, "evidence") != "off",
        owner=_fit(f"pytest {test}"),
        lease_wait=float(_option(config, "lease_wait")),
    ) as leased:
        request.node.user_properties.append(("uiwire_serial", leased.serial))
        request.node.stash[_PHONE] = leased
        yield leased


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    report = (yield).get_result()
    leased = item.stash.get(_PHONE, None)
    if leased is None or not report.failed or report.when == "teardown":
        return
    error = call.excinfo.value if call.excinfo else None
    task_id = error.task_id if isinstance(error, PhoneError) else ""
    if task_id:
        item.user_properties.append(("uiwire_task", task_id))
    # With no reason, the service is gone, and asking it would only add a wait.
    if _option(item.config, "evidence") == "off" or (
        isinstance(error, PhoneError) and not error.reason
    ):
        return
    folder = _path(item.config, "evidence") / _folder_name(item.nodeid)
    try:
        said = "\n".join(map(str, leased.save_evidence(folder, task_id)))
        item.user_properties.append(("uiwire_evidence", str(folder)))
    except (PhoneError, OSError) as problem:
        said = f"It could not be saved: {problem}"
    report.sections.append(("uiwire evidence", said))


def _option(config: pytest.Config, name: str) -> str:
    return str(config.getoption(f"uiwire_{name}") or config.getini(f"uiwire_{name}"))


def _path(config: pytest.Config, name: str) -> Path:
    flag = config.getoption(f"uiwire_{name}")
    base = config.invocation_params.dir if flag else config.rootpath
    return base / _option(config, name)


def _lease_in_environment(config: pytest.Config) -> str:
    """This process's share of the leases that `uiwire lease run` gave, if any."""
    given = os.environ.get("UIWIRE_LEASE_ID") or os.environ.get("UIWIRE_LEASE_IDS", "")
    leases = given.split()
    if not leases:
        return ""
    worker = getattr(config, "workerinput", {"workerid": "gw0", "workercount": 1})
    index = int(worker["workerid"].removeprefix("gw"))
    workers = max(worker["workercount"], index + 1)
    if workers > len(leases):
        pytest.fail(
            f"{workers} workers need a lease each, and the environment has "
            f"{len(leases)}. Use `uiwire lease run --count {workers}`.",
            pytrace=False,
        )
    return leases[index]


def _await_service(channel: grpc.Channel, run: _Run) -> None:
    """Keeps a service that is absent from costing each test a long wait."""
    devices = device_pb2_grpc.DeviceServiceStub(channel)
    request = device_pb2.GetServiceInfoRequest()
    patience, run.restart_s = run.restart_s, 0
    send(lambda: devices.GetServiceInfo(request, timeout=DEADLINE_S), patience)
    run.restart_s = RESTART_S


def _prepare_app(leased: Phone, config: pytest.Config) -> None:
    run, name = config.stash[_RUN], leased.qualified_name
    if _option(config, "apk") and name not in run.installed:
        run.installed[name] = leased.install(_path(config, "apk")).package
    package = _option(config, "app") or run.installed.get(name)
    if not package:
        return
    try:
        leased.clear_app(package)
    except PhoneError as error:
        if error.reason != "UNSUPPORTED":  # iOS cannot, so its app is only restarted.
            raise
    leased.open_app(package, restart=True)


def _fit(text: str) -> str:
    """The end of the text, within the 256 bytes of a label or an owner."""
    return text.encode(errors="replace")[-256:].decode(errors="ignore")


def _folder_name(test: str) -> str:
    # The hash parts tests whose names differ only in what is replaced or cut.
    digest = hashlib.sha256(test.encode(errors="replace")).hexdigest()[:6]
    return re.sub(r"[^A-Za-z0-9_]+", "-", test)[-100:].strip("-") + f"-{digest}"
