"""Tools that list, install and reset apps."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import anyio

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Context, DeviceTool
from uiwire.mcp.tools.ui import Action, ActionTool
from uiwire.v1 import app_pb2

_CHUNK_BYTES = 1 << 20


class AppList(DeviceTool):
    """Lists the apps that were installed, or gives one's version and permissions."""

    rpc = app_pb2.ListAppsRequest
    package: str = ""

    async def run(self, context: Context) -> Answer:
        if not self.package:
            apps = (await context.send(self.rpc(serial=self.serial))).apps
            return Answer("\n".join(app.package for app in apps) or "no apps")
        request = app_pb2.GetAppRequest(serial=self.serial, package=self.package)
        app = await context.send(request)
        state = "running" if app.running else "not running"
        lines = [f"{app.package} {app.version_name} ({app.version_code}), {state}"]
        for permission in app.permissions:
            held = "granted" if permission.granted else "denied"
            lines.append(f"{held} {permission.name}")
        return Answer("\n".join(lines))


class AppManage(ActionTool):
    """Installs `apks` (files on this machine: an app and its splits), or changes a
    `package`. `clear` erases its data. `permissions` are names such as camera, or
    all."""

    actions = ("stop_app", "clear_app", "set_permissions")
    action: Literal["install", "uninstall", "stop", "clear", "grant", "revoke"]
    package: str = ""
    permissions: list[str] | None = None
    apks: list[str] | None = None

    def ui_action(self, given: dict[str, Any]) -> Action:
        self._check()
        if self.action in ("install", "uninstall"):
            raise Failure.invalid(f"{self.action} cannot be a step")
        if self.permissions:
            change = {"package": self.package, self.action: self.permissions}
            return "set_permissions", change
        return f"{self.action}_app", {"package": self.package}

    async def run(self, context: Context) -> Answer:
        self._check()
        if self.apks:
            return Answer(await _install(self.serial, self.apks, context))
        if self.action == "uninstall":
            request = app_pb2.UninstallAppRequest(
                serial=self.serial, package=self.package
            )
            return Answer((await context.send(request)).summary)
        return await super().run(context)

    def _check(self) -> None:
        action = self.action
        self.check_given(action, "apks", needed=action == "install")
        self.check_given(action, "package", needed=action != "install")
        self.check_given(action, "permissions", needed=action in ("grant", "revoke"))


async def _install(serial: str, paths: Sequence[str], context: Context) -> str:
    try:
        sha256 = await anyio.to_thread.run_sync(_hash, paths)
    except (OSError, RuntimeError, ValueError) as error:
        raise Failure.invalid(f"`apks`: {error}") from error
    first = app_pb2.InstallAppRequest(serial=serial, sha256=sha256)
    reply: app_pb2.InstallAppResponse = await context.send(first, rest=_pieces(paths))
    return reply.summary


def _hash(paths: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(paths):
        digest.update(piece.content)
    return digest.hexdigest()


def _pieces(paths: Sequence[str]) -> Iterator[app_pb2.InstallAppRequest]:
    for number, path in enumerate(paths):
        apk = Path(path).expanduser().resolve()
        # So that a wrong path sends no other file off this machine.
        if apk.suffix.lower() != ".apk" or not apk.is_file():
            raise ValueError(f"{apk} is not an .apk file")
        with apk.open("rb") as file:
            next_file = number > 0
            while content := file.read(_CHUNK_BYTES):
                yield app_pb2.InstallAppRequest(content=content, next_file=next_file)
                next_file = False
    yield app_pb2.InstallAppRequest(last=True)
