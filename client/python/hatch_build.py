"""Generates the stubs when a wheel is built, so that none are committed."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROTOS = "uiwire/v1/*.proto"
GENERATORS = ("python", "grpc_python", "mypy", "mypy_grpc")


class GenerateStubs(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # An sdist has no checkout around it, so it carries a copy of the protos.
        include = root / "proto"
        if not include.is_dir():
            include = (root / "../../proto").resolve()
        protos = sorted(p.relative_to(include) for p in include.glob(PROTOS))
        if not protos:
            raise FileNotFoundError(f"nothing matches {include / PROTOS}")

        if self.target_name == "sdist":
            for proto in protos:
                build_data["force_include"][str(include / proto)] = f"proto/{proto}"
            return

        # In place, where an editable install and a type checker find them too.
        source = root / "src"
        for stale in source.glob("uiwire/v1/*_pb2*"):
            stale.unlink()
        outputs = [f"--{kind}_out={source}" for kind in GENERATORS]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I."]
        subprocess.run([*protoc, *outputs, *map(str, protos)], cwd=include, check=True)
