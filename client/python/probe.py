"""The probe that tests/clients/connections.py drives."""

import sys
import time

import grpc

import uiwire
from uiwire.v1 import device_pb2, device_pb2_grpc


def list_devices(devices: device_pb2_grpc.DeviceServiceStub) -> str:
    try:
        devices.ListDevices(device_pb2.ListDevicesRequest())
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def watch(devices: device_pb2_grpc.DeviceServiceStub) -> str:
    try:
        events = devices.WatchDevices(device_pb2.WatchDevicesRequest())
        for seen, _ in enumerate(events):
            if not seen:
                print("open", flush=True)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def main(mode: str) -> None:
    try:
        channel = uiwire.connect()
    except ValueError as error:
        print("refused", error, flush=True)
        return
    with channel:
        devices = device_pb2_grpc.DeviceServiceStub(channel)
        while mode == "poll":
            print(list_devices(devices), flush=True)
            time.sleep(0.1)
        print(watch(devices) if mode == "watch" else list_devices(devices), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
