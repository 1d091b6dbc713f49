"""Retries, renewals and warnings, on a fake clock and a fake channel."""

import queue
import threading
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf.any_pb2 import Any
from grpc import StatusCode

import uiwire
from uiwire import Phone, PhoneError, _calls, _lease, _retry, expect
from uiwire.v1 import app_pb2, device_pb2, error_pb2, ui_pb2


@grpc.Call.register
class Failure(grpc.RpcError):
    def __init__(self, code=StatusCode.UNAVAILABLE, **detail):
        self.code, self.details, packed = lambda: code, lambda: "it failed", Any()
        packed.Pack(error_pb2.ErrorDetail(**detail))
        status = error_pb2.StatusDetails(details=[packed] if detail else [])
        trailers = [("grpc-status-details-bin", status.SerializeToString())]
        self.trailing_metadata = lambda: trailers


POLICY = {"delay": {"seconds": 1}, "limit": {"seconds": 3}}
BROKEN = Failure()
OFFLINE = Failure(reason="REASON_DEVICE_OFFLINE", retry=POLICY)
UNLISTED = Failure(reason="REASON_TIMEOUT", retry=POLICY, replayed=True)

# Each try is how long it stays open, and how it fails. The last one repeats.
CASES = {
    "no policy": ([(0, Failure(reason="REASON_SHUTTING_DOWN"))], 0),
    "a policy, for any reason": ([(0, UNLISTED)], 3),
    "unavailable": ([(0, BROKEN)], 60),
    "cancelled": ([(0, Failure(StatusCode.CANCELLED))], 60),
    "unknown": ([(0, Failure(StatusCode.UNKNOWN))], 60),
    "another code": ([(0, Failure(StatusCode.DEADLINE_EXCEEDED))], 0),
    "reasons are timed apart": ([(0, UNLISTED), (0, UNLISTED), (0, OFFLINE)], 5),
    "a second restart": ([(0, BROKEN), (100, BROKEN), (0, BROKEN)], 160.2),
    "5 s starts anew": ([(0, OFFLINE), (5, OFFLINE), (0, OFFLINE)], 9),
    "4 s does not": ([(0, OFFLINE), (4, OFFLINE)], 5),
    "every try hangs": ([(20, BROKEN)], 161.4),
}


@pytest.mark.parametrize(("tries", "gives_up_at"), CASES.values(), ids=CASES)
def test_when_a_call_gives_up(monkeypatch, tries, gives_up_at):
    spent, left = [], list(tries)
    clock = SimpleNamespace(monotonic=lambda: round(sum(spent), 3), sleep=spent.append)
    monkeypatch.setattr(_retry, "time", clock)

    def call():
        assert sum(spent) < 1000
        seconds, failure = left.pop(0) if len(left) > 1 else left[0]
        spent.append(seconds)
        raise failure

    with pytest.raises(PhoneError):
        _retry.send(call)
    assert sum(spent) == pytest.approx(gives_up_at, abs=0.21)


class Stream(list):
    def cancel(self):
        return False


class Channel:
    """Has a lease of 6 s, by a clock that is far ahead, and verifies nothing."""

    def on_act(self):
        pass

    def unary_unary(self, path, **_):
        lease = {"ttl": {"seconds": 6}, "expires_at": {"seconds": 2**33}}
        done = {"summary": "done", "unverified": ["a", "b"]}
        replies = {
            "RenewLease": device_pb2.RenewLeaseResponse(lease=lease),
            "Act": ui_pb2.ActResponse(**done),
            "WaitFor": Stream([ui_pb2.WaitForResponse(result=done)]),
            "Find": ui_pb2.FindResponse(match_count=501, truncated=True),
            "Screenshot": ui_pb2.ScreenshotResponse(),
            "Batch": ui_pb2.BatchResponse(),
            "InstallApp": app_pb2.InstallAppResponse(**done),
        }

        def call(request, **_):
            self.last = request
            if path.endswith("/Act"):
                self.on_act()
            return replies[path.split("/")[-1]]

        return call

    unary_stream = stream_unary = stream_stream = unary_unary


def test_a_lease_is_renewed_every_quarter_of_its_ttl(monkeypatch):
    pauses = queue.Queue()
    event = SimpleNamespace(wait=lambda s: pauses.put(s) or True, set=lambda: None)
    fake = SimpleNamespace(Event=lambda: event, Thread=threading.Thread)
    monkeypatch.setattr(_lease, "threading", fake)
    with Phone(lease_id="borrowed", channel=Channel()):
        assert pauses.get(timeout=30) == 1.5


@pytest.mark.parametrize(
    "use",
    [
        lambda phone: phone.press("back"),
        lambda phone: phone.locator("text=Row").scroll_into_view(),
        lambda phone: expect(phone.locator("text=Row")).to_be_absent(),
        lambda phone: phone.install(__file__),
    ],
    ids=["phone", "locator", "expect", "install"],
)
def test_what_is_unverified_warns_at_the_callers_line(use):
    with (
        Phone(lease_id="borrowed", channel=Channel()) as phone,
        pytest.warns(uiwire.UnverifiedWarning) as caught,
    ):
        use(phone)
    assert [(str(w.message), w.filename, w.lineno) for w in caught] == [
        ("Not verified: a, b (done)", __file__, use.__code__.co_firstlineno)
    ]


@pytest.mark.filterwarnings("ignore::uiwire.UnverifiedWarning")
def test_devtools_is_set_on_every_request_that_reads_the_screen():
    channel = Channel()
    with Phone(lease_id="borrowed", channel=channel, devtools=True) as phone:
        row = phone.locator("text=Row")
        for use in (row.tap, row.is_visible, row.count, row.screenshot):
            use()
            assert channel.last.devtools
        phone.batch([{"sleep": "1s"}, {"map": {}}])
        assert channel.last.steps[1].map.devtools


@pytest.mark.filterwarnings("ignore::uiwire.UnverifiedWarning")
def test_only_an_expect_straight_after_an_action_accepts_its_capture(monkeypatch):
    channel, spent = Channel(), []
    monkeypatch.setattr(_calls, "time", SimpleNamespace(monotonic=lambda: sum(spent)))

    def on_a_thread(use):
        thread = threading.Thread(target=use)
        thread.start()
        thread.join()

    def tap(during=lambda: spent.append(2)):
        channel.on_act = during
        row.tap()

    def refused():
        spent.append(2)
        raise Failure(reason="REASON_TIMEOUT")

    def fail():
        with pytest.raises(PhoneError):
            tap(refused)

    def max_age_after(between):
        tap()
        between()
        expect(row).not_to_have_count(2)
        return (
            channel.last.HasField("max_age") and channel.last.max_age.ToMilliseconds()
        )

    with Phone(lease_id="borrowed", channel=channel) as phone:
        row = phone.locator("text=Row")
        assert max_age_after(lambda: spent.append(1 / 64)) == 2015
        assert max_age_after(lambda: spent.append(0.017)) is False
        assert max_age_after(expect(row).to_be_visible) is False
        assert max_age_after(lambda: phone.install(__file__)) is False
        assert max_age_after(lambda: on_a_thread(tap)) is False
        assert max_age_after(lambda: tap(lambda: on_a_thread(row.count))) is False
        assert max_age_after(fail) is False
        for ask in (row.is_visible, expect(phone).to_be_idle):
            tap()
            ask()
            assert not channel.last.HasField("max_age")


def test_matches_are_counted_but_never_cut():
    with Phone(lease_id="borrowed", channel=Channel()) as phone:
        rows = phone.locator("text=Row")
        assert rows.count() == 501
        for read in (rows.all_texts, rows.elements):
            with pytest.raises(PhoneError, match=r"^TOO_LARGE"):
                read()
