"""Drives the simulator's login screen through the service at UIWIRE_ADDRESS."""

import grpc
from google.protobuf.duration_pb2 import Duration

import uiwire
from uiwire.v1 import error_pb2, ui_pb2, ui_pb2_grpc


def find(ui: ui_pb2_grpc.UiServiceStub) -> None:
    request = ui_pb2.FindRequest(selector=ui_pb2.Selector(text="Sign in"))
    button = uiwire.require_whole(ui.Find(request)).elements[0]
    print(f"found: {button.text} at {button.bounds.center_x},{button.bounds.center_y}")


def wait_request(selector: ui_pb2.Selector, seconds: int) -> ui_pb2.WaitForRequest:
    return ui_pb2.WaitForRequest(
        until=[ui_pb2.Expectation(selector=selector)], timeout=Duration(seconds=seconds)
    )


def stream_a_wait(ui: ui_pb2_grpc.UiServiceStub) -> None:
    result = uiwire.wait_for(
        ui.WaitFor(wait_request(ui_pb2.Selector(resource_id="title"), seconds=10)),
        on_progress=lambda p: print(f"progress: poll {p.poll_count}: {p.observed}"),
    )
    print(f"waited: {result.elements[0].text}")


def run_a_batch(ui: ui_pb2_grpc.UiServiceStub) -> None:
    email = ui_pb2.Selector(locator="testid=email")
    box = ui_pb2.Selector(locator="text=Remember me")
    actions = [
        ui_pb2.UiAction(fill=ui_pb2.FillAction(target=email, text="ada@example.com")),
        ui_pb2.UiAction(set_checked=ui_pb2.SetCheckedAction(target=box, checked=True)),
    ]
    steps = [ui_pb2.Step(act=ui_pb2.ActRequest(action=action)) for action in actions]
    for step in ui.Batch(ui_pb2.BatchRequest(steps=steps)).results:
        print(f"step {step.number}: {step.summary}")


def catch_a_timeout(ui: ui_pb2_grpc.UiServiceStub) -> None:
    request = wait_request(ui_pb2.Selector(text="Sign In"), seconds=1)
    try:
        uiwire.wait_for(ui.WaitFor(request))
    except grpc.RpcError as error:
        detail = uiwire.error_detail(error)
        if detail is None or detail.reason != error_pb2.REASON_TIMEOUT:
            raise
        reason = error_pb2.Reason.Name(detail.reason).removeprefix("REASON_")
        print(f"failed: {reason}, {'retryable' if detail.retryable else 'final'}")
        print(f"the screen showed: {detail.details['observed']}")


def cancel_a_wait(ui: ui_pb2_grpc.UiServiceStub) -> None:
    call = ui.WaitFor(wait_request(ui_pb2.Selector(text="Never shown"), seconds=60))
    try:
        uiwire.wait_for(call, on_progress=lambda _: call.cancel())
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.CANCELLED:
            raise
        print("cancelled a wait")


def main() -> None:
    with uiwire.connect() as channel:
        ui = ui_pb2_grpc.UiServiceStub(channel)
        find(ui)
        stream_a_wait(ui)
        run_a_batch(ui)
        catch_a_timeout(ui)
        cancel_a_wait(ui)


if __name__ == "__main__":
    main()
