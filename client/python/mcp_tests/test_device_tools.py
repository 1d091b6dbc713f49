import json

from harness import shell, text

ROOT = "/sdcard/Download"


async def test_devices(agent, serial):
    result = await agent.call("device_list")
    assert json.loads(text(result)) == result.structured_content
    (device,) = result.structured_content["devices"]
    assert (device["state"], device["holder"]) == ("online", None)
    assert await agent.data("device_status", serial=serial) == device
    info = await agent.data("device_info_get")
    assert (info["os_version"], info["platform"]) == ("15", "android")
    assert info["drivers"] == ["agent", "uiautomator2", "uiautomator"]


async def test_state(agent):
    assert 0 < (await agent.data("device_battery_get"))["percent"] <= 100
    assert (await agent.data("device_network_get"))["connected"] is True
    storage = await agent.data("device_storage_get")
    assert storage["total_bytes"] > storage["free_bytes"] > 2**32
    assert 0 < abs((await agent.data("location_get"))["latitude"]) < 90


async def test_display(agent):
    await agent.call("screen_control", action="sleep")
    assert (await agent.data("display_status"))["awake"] is False
    await agent.call("screen_control", action="wake")
    assert (await agent.data("display_status"))["awake"] is True
    shell("simctl unlock")


async def test_volume(agent):
    await agent.call("audio_volume_set", stream="ring", level=2)
    await agent.call("audio_volume_set", level=0)
    volumes = (await agent.data("audio_status"))["volumes"]
    levels = {volume["audio_stream"]: volume["level"] for volume in volumes}
    assert (levels["ring"], levels["music"]) == (2, 0)


async def test_flashlight(agent):
    for on in (True, False):
        await agent.call("flashlight_set", on=on)
        assert (await agent.data("flashlight_status"))["on"] is on


async def test_vibrate(agent):
    assert "0.05s" in await agent.text("device_vibrate", duration_ms=50)


async def test_notification(agent):
    await agent.call("notification_show", title="Build", text="It is green")
    await agent.call("device_navigation", key="notifications")
    await agent.call("ui_wait", target="text=It is green")
    await agent.call("device_navigation", key="back")


async def test_files(agent):
    path = f"{ROOT}/notes/list.txt"
    written = await agent.data("file_write", path=path, content="one\ntwo\n")
    assert shell(f"cat {path}") == "one\ntwo\n"

    edit = {"path": path, "old_text": "two", "if_sha256": written["sha256"]}
    edited = await agent.data("file_edit", **edit, new_text="2")
    assert edited["replacement_count"] == 1
    assert (await agent.error("file_edit", **edit, new_text="3"))["code"] == "CONFLICT"

    diff = "--- a\n+++ b\n@@ -1,2 +1,2 @@\n-one\n+Één\n 2\n"
    patched = await agent.data("file_patch", path=path, diff=diff)
    read = await agent.data("file_read", path=path)
    assert (read["content"], read["sha256"]) == ("Één\n2\n", patched["sha256"])

    listed = await agent.data("file_list", path=ROOT, glob="list.*", recursive=True)
    assert [(f["path"], f["size"]) for f in listed["files"]] == [(path, 8)]
    found = await agent.data("file_search", path=f"{ROOT}/notes", text="2")
    assert found["matches"] == [{"path": path, "line_number": 2, "line": "2"}]


async def test_reading_in_parts_splits_no_character(agent):
    path = f"{ROOT}/parts.txt"
    await agent.call("file_write", path=path, content="aéb")
    first = await agent.data("file_read", path=path, length=2)
    rest = await agent.data("file_read", path=path, offset=first["next_offset"])
    assert (first["content"], rest["content"], rest["next_offset"]) == ("a", "éb", None)


async def test_a_binary_file(agent):
    path = f"{ROOT}/blob"
    await agent.call("file_write", path=path, content="/wAB", encoding="base64")
    read = await agent.data("file_read", path=path)
    assert (read["encoding"], read["content"]) == ("base64", "/wAB")
    assert read["file"]["size"] == 3


async def test_commands(agent):
    ran = (await agent.data("shell_exec", command="pwd; echo no >&2; exit 3"))["result"]
    assert (ran["exit_code"], ran["error_output"]) == (3, "no\n")
    assert ran["output"].endswith("/Download\n")

    templates = (await agent.data("command_template_list"))["templates"]
    assert [template["id"] for template in templates] == ["test", "greet"]
    greet = (await agent.data("command_template_run", template_id="greet"))["result"]
    assert (greet["exit_code"], greet["output"]) == (0, "hello\n")
    tests = (await agent.data("test_run"))["result"]
    assert (tests["exit_code"], tests["output"]) == (1, "1 failed\n")


async def test_following_a_task(agent):
    started = await agent.data("shell_exec", command="echo done", background=True)
    task = {"task_id": started["task_id"]}
    ended = await agent.data("task_wait", **task, wait_ms=20_000)
    assert ended["results"][0]["command"]["output"] == "done\n"
    assert await agent.data("task_result", **task) == ended
    status = await agent.data("task_status", **task)
    assert (status["state"], "results" in status) == ("succeeded", False)


async def test_cancelling_a_task(agent):
    started = await agent.data("shell_exec", command="sleep 60", background=True)
    task = {"task_id": started["task_id"]}
    live = await agent.data("task_wait", **task, wait_ms=0)
    assert live["state"] in ("queued", "running")
    assert (await agent.data("task_cancel", **task))["state"] == "cancelled"
