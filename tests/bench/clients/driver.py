"""Does the job on each line of its input, such as `tap stub`, and prints the ms."""

import hashlib
import sys
import time
import uuid
from collections.abc import Callable, Iterator

from uiwire import Phone, expect
from uiwire.v1 import file_pb2, file_pb2_grpc, ui_pb2, ui_pb2_grpc

PATH, CONTENT, CHUNK = "/sdcard/Download/bench", bytes(int(sys.argv[1])), 1 << 20
phone = Phone()
lease = phone.lease_id
ui = ui_pb2_grpc.UiServiceStub(phone.channel)
files = file_pb2_grpc.FileServiceStub(phone.channel)
button = phone.locator("testid=next")
tap = ui_pb2.UiAction(tap=ui_pb2.TapAction(target=button.selector))
shown = ui_pb2.Expectation(selector=button.selector, condition=ui_pb2.CONDITION_VISIBLE)


def find(locator: str, limit: int) -> ui_pb2.FindResponse:
    selector = ui_pb2.Selector(locator=locator)
    return ui.Find(
        ui_pb2.FindRequest(lease_id=lease, selector=selector, limit=limit, whole=True)
    )


def upload() -> Iterator[file_pb2.UploadFileRequest]:
    yield file_pb2.UploadFileRequest(
        lease_id=lease,
        path=PATH,
        idempotency_key=uuid.uuid4().hex,
        sha256=hashlib.sha256(CONTENT).hexdigest(),
    )
    for at in range(0, len(CONTENT), CHUNK):
        yield file_pb2.UploadFileRequest(content=CONTENT[at : at + CHUNK])
    yield file_pb2.UploadFileRequest(last=True)


download = file_pb2.DownloadFileRequest(lease_id=lease, path=PATH)
JOBS: dict[str, Callable[[], object]] = {
    "tap layer": button.tap,
    "tap stub": lambda: ui.Act(
        ui_pb2.ActRequest(lease_id=lease, action=tap, idempotency_key=uuid.uuid4().hex)
    ),
    "expect layer": expect(button).to_be_visible,
    "expect stub": lambda: list(
        ui.WaitFor(ui_pb2.WaitForRequest(lease_id=lease, until=[shown]))
    ),
    "count layer": phone.locator("testid=buy").count,
    "count stub": lambda: find("testid=buy", 1).match_count,
    "texts layer": phone.locator("testid=offer").all_texts,
    "texts stub": lambda: [found.text for found in find("testid=offer", 500).elements],
    "screenshot layer": phone.screenshot,
    "screenshot stub": lambda: (
        ui.Screenshot(ui_pb2.ScreenshotRequest(lease_id=lease)).image
    ),
    "write layer": lambda: phone.write_file(PATH, CONTENT),
    "write stub": lambda: files.UploadFile(upload()),
    "read layer": lambda: phone.read_file(PATH),
    "read stub": lambda: b"".join(p.content for p in files.DownloadFile(download)),
}

with phone:
    for line in sys.stdin:
        began = time.perf_counter()
        JOBS[line.strip()]()
        print((time.perf_counter() - began) * 1000, flush=True)
