"""What the proto files say about a request: its RPC and its risk class."""

from collections.abc import Iterable
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from uiwire.v1 import (
    app_pb2,
    command_pb2,
    device_pb2,
    file_pb2,
    risk_pb2,
    task_pb2,
    ui_pb2,
)

# No two RPCs share a request type.
_METHODS: dict[str, MethodDescriptor] = {
    method.input_type.full_name: method
    for module in (app_pb2, command_pb2, device_pb2, file_pb2, task_pb2, ui_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def method_of(request: type[Message]) -> MethodDescriptor:
    return _METHODS[request.DESCRIPTOR.full_name]


def risk_of(request: type[Message], actions: Iterable[str]) -> risk_pb2.Risk.ValueType:
    """Returns the highest class that a request with one of these actions can need."""
    options = method_of(request).GetOptions()
    fields = ui_pb2.UiAction.DESCRIPTOR.fields_by_name
    risks = [_read(fields[name].GetOptions(), risk_pb2.field_risk) for name in actions]
    if not risks:
        return _read(options, risk_pb2.risk)
    return max(_read(options, risk_pb2.least_risk), *risks)


def _read(options: Any, extension: object) -> risk_pb2.Risk.ValueType:
    return risk_pb2.Risk.ValueType(options.Extensions[extension])
