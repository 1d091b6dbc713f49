"""Runs pytest as a user does, with no conftest."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from uiwire.v1 import task_pb2

EXAMPLE = Path(__file__).parents[1] / "example_tests"
FILES = ["failure.log", "failure.png", "failure.xml"]


def properties(report):
    cases = ElementTree.parse(report).iter("testcase")
    return {
        case.get("name"): {p.get("name"): p.get("value") for p in case.iter("property")}
        for case in cases
    }


def test_the_example_with_more_workers_than_phones(lab, pytester):
    assert sum(len(f.read_text().splitlines()) for f in EXAMPLE.iterdir()) <= 35
    shutil.copytree(EXAMPLE, pytester.path, dirs_exist_ok=True)
    result = pytester.runpytest_subprocess("-n", "3", "--junitxml=report.xml")
    result.assert_outcomes(passed=5, failed=1)
    failed = properties("report.xml")["test_fails_on_purpose"]
    result.stdout.fnmatch_lines(
        ["E*PhoneError: TIMEOUT: *", f"E*Task: {failed['uiwire_task']}", "*failure.png"]
    )
    assert "grpc" not in result.stdout.str()
    assert "site-packages" not in result.stdout.str()
    assert sorted(f.name for f in Path(failed["uiwire_evidence"]).iterdir()) == FILES
    last = lab.tasks_of("test_demo.py::test_fails_on_purpose")[0]
    assert last.task_id == failed["uiwire_task"]
    assert not lab.leases()


def test_each_worker_takes_a_lease_from_the_environment(lab, pytester):
    pytester.makepyfile("""
        import os

        def test_it(phone, worker_id):
            leases = os.environ["UIWIRE_LEASE_IDS"].split()
            assert phone.lease_id == leases[int(worker_id[2:])]
            phone.press("home")
    """)
    command = ["--", sys.executable, "-m", "pytest", "-n", "2", "--dist=each"]
    assert "2 passed" in lab.run("uiwire", "lease", "run", "--count=2", *command).stdout
    too_few = lab.run("uiwire", "lease", "run", *command)
    assert "2 workers need a lease each" in too_few.stdout


def test_an_apk_is_installed_once_and_any_failure_leaves_evidence(lab, pytester):
    lab.run("uiwire-sim", "apk", "shop.apk", "--package", "com.example.shop")
    pytester.makepyfile(
        test_shop="""
        import os
        from uiwire import expect

        def test_first(phone):
            assert phone.lease_id == os.environ["UIWIRE_LEASE_ID"]
            expect(phone).to_show_app("com.example.shop")

        def test_second(phone):
            assert 1 + 1 == 3
    """
    )
    command = [sys.executable, "-m", "pytest", "--uiwire-apk=shop.apk"]
    assert (
        "1 failed, 1 passed" in lab.run("uiwire", "lease", "run", "--", *command).stdout
    )
    for test, installs in (("first", 1), ("second", 0)):
        tasks = lab.tasks_of(f"test_shop.py::test_{test}")
        assert [t.kind for t in tasks].count(task_pb2.TASK_KIND_APP) == installs
        assert "cleared com.example.shop" in [t.summary for t in tasks]
    assert sorted(f.name for f in pytester.path.glob("uiwire-evidence/*/*")) == FILES


def test_a_wait_that_nobody_reads_is_an_error(lab, pytester):
    pytester.makepyfile("""
        from uiwire.v1 import ui_pb2

        def test_it(uiwire_ui):
            never = {"selector": {"text": "Never shown"}}
            uiwire_ui.WaitFor(ui_pb2.WaitForRequest(until=[never]))
    """)
    result = pytester.runpytest_subprocess()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["A WaitFor call was never read*"])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM], ids=["KILL", "TERM"])
def test_restarts_fail_no_test_and_repeat_no_input(lab, pytester, monkeypatch, stop):
    serial = lab.serials[0]
    monkeypatch.setenv("ANDROID_SERIAL", serial)
    lab.shell(serial, "am force-stop com.example.demo; simctl screen login")
    before = len(lab.inputs(serial))
    pytester.makepyfile(
        test_restart="""
        from uiwire import expect

        def test_it(phone):
            phone.locator("text=Remember me").tap()
            expect(phone.locator("text=Welcome")).to_be_visible(timeout=60)
            phone.locator("text=Bluetooth,role=switch").tap(timeout=60)
            expect(phone.locator("text=Bluetooth")).to_be_checked()
    """
    )

    def is_waiting_for(word):
        tasks = lab.tasks_of(
            "test_restart.py::test_it", state=task_pb2.TASK_STATE_RUNNING
        )
        return any(word in task.description for task in tasks)

    run = subprocess.Popen([sys.executable, "-m", "pytest"])
    try:
        # Once during an expectation, and once while an action waits for its target.
        for word, screen in (("Welcome", "home"), ("Bluetooth", "settings")):
            lab.until(lambda word=word: is_waiting_for(word))
            lab.restart(stop)
            lab.shell(serial, f"simctl screen {screen}")
        assert run.wait(60) == 0
    finally:
        run.kill()
        run.wait()
    assert len(lab.inputs(serial)) == before + 2
    assert not lab.leases()
