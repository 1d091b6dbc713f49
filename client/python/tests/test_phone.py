"""Phone, its locators and `expect`, on a simulated phone."""

import signal
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from uiwire import Phone, PhoneError, expect
from uiwire.v1 import device_pb2, task_pb2, ui_pb2

APP = "com.example.demo"


@pytest.fixture
def phone(lab):
    with Phone(lab.serials[0]) as phone:
        phone.open_app(APP, restart=True)
        yield phone


def test_each_condition_and_its_negation(phone):
    email, box = phone.locator("testid=email"), phone.locator("testid=remember")
    submit, nothing = phone.locator("testid=submit"), phone.locator("text=Nothing")
    email.fill("ada")
    phone.hide_keyboard()
    email.type("@")
    holding = [
        (submit, "to_be_visible"),
        (nothing, "to_be_hidden"),
        (submit, "to_be_present"),
        (nothing, "to_be_absent"),
        (phone.locator("role=input"), "to_have_count", 2),
        (submit, "to_have_text", "Sign in"),
        (submit, "not_to_have_text", "Sign"),
        (submit, "to_contain_text", "Sign"),
        (email, "to_have_value", "ada@"),
        (email, "to_be_enabled"),
        (submit, "to_be_disabled"),
        (box, "not_to_be_checked"),
        (box, "to_be_unchecked"),
        (email, "to_be_focused"),
        (phone, "to_show_app", APP),
        (phone, "to_be_idle", 0.1),
    ]
    for subject, name, *arguments in holding:
        assert getattr(expect(subject), name)(*arguments).satisfied
        opposite = name[4:] if name.startswith("not_") else f"not_{name}"
        with pytest.raises(PhoneError, match=r"^TIMEOUT"):
            getattr(expect(subject), opposite)(*arguments, timeout=0.1)


def test_actions_on_elements(phone):
    email, box = phone.locator("role=input").nth(1), phone.locator("testid=remember")
    email.fill("ada")
    phone.type("m")
    assert email.text() == "adam"
    email.clear()
    assert email.text() == ""
    box.check()
    assert box.elements()[0].checked
    box.uncheck()
    assert not box.elements()[0].checked
    with pytest.raises(PhoneError, match="slider"):
        box.set_value(3, timeout=0.3)
    assert len(box.screenshot()) < len(phone.screenshot())

    phone.open_url("demo://playground")
    twin, status = phone.locator("text=Twin").nth(2), phone.locator("testid=status")
    seen = set()
    for touch in (twin.tap, twin.double_tap, lambda: twin.long_press(0.6)):
        touch()
        seen.add(status.text())
    assert len(seen) == 3
    assert "drag" in twin.drag_to(status, seconds=0.1).summary
    assert "drag" in twin.drag_to((100, 100), seconds=0.1).summary

    phone.open_url("demo://settings")
    rows = phone.locator("testid=list")
    assert "pinch" in rows.pinch(2).summary
    rows.swipe("up", seconds=0.1)
    expect(rows.locator("text=Wi-Fi")).to_be_hidden()
    rows.locator("text=Wi-Fi").scroll_into_view("up", container=rows)
    expect(rows.locator("text=Wi-Fi")).to_be_visible()


def test_actions_on_the_phone(phone):
    for word, done in [
        ("opened", phone.open_app(APP, extras={"n": 1, "s": "a"}, restart=True)),
        ("tapped", phone.tap(5, 300)),
        ("swiped", phone.swipe("left", start=(900, 300), seconds=0.1)),
        ("pinched", phone.pinch(0.5)),
        ("granted", phone.grant(APP, "camera")),
        ("revoked", phone.revoke(APP, "camera")),
        ("fr-FR", phone.set_app_locale(APP, "fr-FR")),
        ("animations", phone.set_animations(False)),
        ("dark", phone.set_dark_mode(True)),
        ("airplane", phone.set_airplane_mode(False)),
        ("clipboard", phone.set_clipboard("copied")),
        ("volume", phone.set_volume(3, "alarm")),
        ("vibrat", phone.vibrate(0.01)),
        ("display", phone.set_display(True)),
        ("flashlight", phone.set_flashlight(False)),
        ("notification", phone.show_notification("Hello")),
        ("portrait", phone.set_orientation("portrait")),
        ("home", phone.press("home")),
        ("back", phone.act(ui_pb2.UiAction(press={"key": "back"}))),
        ("stopped", phone.stop_app(APP)),
    ]:
        assert word in done.summary


def test_a_link_goes_to_the_app_that_is_named(phone):
    phone.open_url("demo://home", package=APP)
    expect(phone.locator("text=Welcome")).to_be_visible()
    with pytest.raises(PhoneError, match=r"^APP_NOT_FOUND"):
        phone.open_url("demo://home", package="com.example.absent")


def test_a_failure_has_its_remedy_and_task_and_nothing_of_grpc(phone, lab):
    with pytest.raises(AssertionError) as failure:
        phone.locator("text=Sign in").tap(timeout=0.5)
    error = failure.value
    task = lab.tasks.GetTask(task_pb2.GetTaskRequest(task_id=error.task_id)).task
    assert (
        str(error)
        == f"NOT_ACTIONABLE: {task.summary}\n{task.error.remedy}\nTask: {task.task_id}"
    )
    assert "RpcError" not in "".join(traceback.format_exception(error))


def test_what_checks_nothing_cannot_pass_for_a_check(phone):
    missing = phone.locator("text=Nothing")
    for mistake in (missing, expect(missing)):
        with pytest.raises(TypeError, match="to_be_visible"):
            bool(mistake)
    with pytest.raises(PhoneError, match=r"^INVALID_ARGUMENT: timeout"):
        expect(missing).to_be_hidden(timeout=5000)


def test_a_lease_is_renewed_and_released(lab):
    with Phone(lease_ttl=2):
        first = lab.leases()[0].expires_at.ToNanoseconds()
        lab.until(lambda: lab.leases()[0].expires_at.ToNanoseconds() > first)
    assert not lab.leases()


def test_the_environment_names_the_phone_or_the_lease(lab, monkeypatch):
    monkeypatch.setenv("ANDROID_SERIAL", lab.serials[1])
    with Phone() as owner:
        monkeypatch.setenv("UIWIRE_LEASE_ID", owner.lease_id)
        with Phone() as borrower:
            assert borrower.serial == lab.serials[1]
        assert len(lab.leases()) == 1


def test_a_busy_healthy_phone_goes_before_a_free_faulty_one(lab):
    healthy, faulty = lab.serials
    lab.shell(faulty, "simctl fault input-denied")
    try:
        with Phone(faulty) as phone:
            for _ in range(3):
                with pytest.raises(PhoneError):
                    phone.press("back")
        with Phone() as phone, pytest.raises(PhoneError, match=r"^DEVICE_LEASED"):
            Phone(lease_wait=0).close()
        assert phone.serial == healthy
    finally:
        lab.shell(faulty, "simctl clear")
        lab.devices.SetOutOfService(
            device_pb2.SetOutOfServiceRequest(
                serial=faulty, out_of_service=False, idempotency_key="mended"
            )
        )


def test_a_kill_during_input_is_reported_and_repeats_nothing(phone, lab):
    before = len(lab.inputs(phone.serial))
    lab.shell(phone.serial, "simctl fault input-hang 1")
    with ThreadPoolExecutor(1) as pool:
        tap = pool.submit(phone.locator("testid=remember").tap)
        lab.until(lambda: len(lab.inputs(phone.serial)) > before)
        lab.restart(signal.SIGKILL)
        assert tap.exception().reason == "OUTCOME_UNKNOWN"
    lab.shell(phone.serial, "simctl clear")
    expect(phone.locator("testid=remember")).to_be_checked()
    assert len(lab.inputs(phone.serial)) == before + 1


def test_a_scroll_goes_on_after_a_kill(phone, lab):
    phone.open_url("demo://settings")
    row = phone.locator("text=Night light")
    before = len(lab.inputs(phone.serial))
    lab.shell(phone.serial, "simctl fault input-hang 1")
    with ThreadPoolExecutor(1) as pool:
        scroll = pool.submit(row.scroll_into_view)
        lab.until(lambda: len(lab.inputs(phone.serial)) > before)
        lab.restart(signal.SIGKILL)
        assert not scroll.result().replayed
    lab.shell(phone.serial, "simctl clear")
    expect(row).to_be_visible()
