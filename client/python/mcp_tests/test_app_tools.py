import base64
import re
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import Agent, inputs, saved_screens, shell, start, text, watch_tasks

from uiwire.mcp.tool import Session
from uiwire.mcp.tools.pictures import AppScreenshot
from uiwire.v1 import task_pb2, ui_pb2

PNG, JPEG = b"\x89PNG", b"\xff\xd8"


def step(name, **arguments):
    return {"name": name, "arguments": arguments}


async def test_map_gives_refs_to_tap(agent, serial):
    entries = (await agent.data("app_map", device=serial))["entries"]
    ref = next(entry["ref"] for entry in entries if entry["label"] == "Remember me")
    assert (await agent.text("app_tap", target=ref)).startswith("tapped CheckBox")
    lines = (await agent.text("app_map")).splitlines()
    assert f"{ref} Remember me (checkbox, checked)" in lines


async def test_type_appends_and_fill_replaces(agent):
    email = {"target": "testid=email"}
    await agent.call("app_fill", **email, text="ada")
    await agent.call("app_type", **email, text="@exämple.com")
    await agent.call("app_wait_for", **email, condition="value", text="ada@exämple.com")
    await agent.call("app_fill", **email, text="")
    await agent.call("app_wait_for", **email, condition="value", text="")


async def test_type_with_no_target_goes_to_the_focused_field(agent: Agent) -> None:
    email = {"target": "testid=email"}
    await agent.call("app_fill", **email, text="ada")
    data = await agent.data("app_type", text="@example.com")
    assert (data["point"], data["unverified"]) == (None, [])
    await agent.call("app_wait_for", **email, condition="value", text="ada@example.com")


async def test_type_with_no_focused_field_is_not_verified(agent: Agent) -> None:
    shell("simctl screen home")
    assert (await agent.data("app_type", text="abc"))["unverified"] == ["text"]


@pytest.mark.parametrize(("x", "y"), [(0, 0), (30, 20)])
async def test_tap_at_an_offset(agent: Agent, x: int, y: int) -> None:
    data = await agent.data(
        "app_tap", target="testid=remember", offset={"x": x, "y": y}
    )
    box = data["element"]["bounds"]
    assert inputs()[-1] == f"tap {box['left'] + x} {box['top'] + y}"


async def test_hide_keyboard_uncovers_controls(agent: Agent) -> None:
    async def pad_is_mapped() -> bool:
        entries = (await agent.data("app_map"))["entries"]
        return any(entry["locator"] == "testid=pad" for entry in entries)

    shell("simctl screen playground")
    await agent.call("app_fill", target="testid=notes", text="hi")
    assert not await pad_is_mapped()
    assert await agent.text("app_hide_keyboard") == "hid the keyboard"
    assert await pad_is_mapped()

    before = inputs()
    again = await agent.text("app_batch", steps=[step("app_hide_keyboard")])
    assert again == "1. no keyboard was up"
    assert inputs() == before


def hour_picker(hour: int) -> str:
    def node(kind: str, words: int, top: int) -> str:
        return f"""<node class="android.widget.{kind}" text="{words}" enabled="true"
            clickable="true" bounds="[400,{top}][680,{top + 200}]"/>"""

    return f"""<?xml version="1.0" encoding="UTF-8"?><hierarchy rotation="0">
        <node package="com.example.clock" enabled="true" bounds="[0,0][1080,2400]">
        <node class="android.widget.NumberPicker" resource-id="hour" enabled="true"
            bounds="[400,600][680,1200]">
        {node("Button", hour - 1, 600)}
        {node("EditText", hour, 800)}
        {node("Button", hour + 1, 1000)}
        </node></node></hierarchy>"""


async def test_set_value_turns_a_wheel(tmp_path: Path) -> None:
    # The demo app has no wheel. This phone shows the next file on each tap.
    for hour in (6, 7, 8):
        (tmp_path / f"{hour}.xml").write_text(hour_picker(hour))
    with saved_screens(tmp_path) as address:
        async with start("--tools=all", UIWIRE_ADDRESS=address) as agent:
            done = await agent.text("app_set_value", target="testid=hour", value="8")
            again = await agent.text("app_set_value", target="testid=hour", value=8)
    assert re.fullmatch(r'set .* to "8"', done)
    assert again.endswith('was already "8"')


async def test_set_value_refuses_another_control(agent: Agent) -> None:
    before = inputs()
    error = await agent.error("app_set_value", target="testid=remember", value="1")
    assert error["code"] == "NOT_ACTIONABLE"
    assert inputs() == before


async def test_a_password_is_not_echoed(agent):
    result = await agent.call("app_fill", target="role=password", text="swordfish")
    assert text(result).endswith("(not verified: text)")
    assert "swordfish" not in str(result)
    assert "swordfish" not in str(await agent.error("app_fill", text="swordfish"))


async def test_the_driver_is_passed_on(agent):
    pinch = step("ui_gesture", gesture="pinch", scale=2)
    error = await agent.error("app_batch", driver="uiautomator", steps=[pinch])
    assert error["code"] == "UNSUPPORTED"


async def test_a_picture_is_small_and_has_no_structured_content(agent, core):
    for result in [
        await agent.call("app_screenshot"),
        await agent.call("screen_capture"),
        await core.call("app_screenshot"),
    ]:
        picture = result.content[1]
        png = base64.b64decode(picture.data)
        width, height = struct.unpack(">II", png[16:24])
        print(f"picture: {width}x{height}, {len(picture.data)} bytes in base64")
        assert (picture.mime_type, png[:4]) == ("image/png", PNG)
        assert width < 1900 < height < 2000
        assert len(picture.data) <= 1_000_000
        assert f"{width}x{height} screenshot at {width / 1080:.3g} of" in text(result)
        assert result.structured_content is None


async def test_a_picture_is_taken_twice_only_when_the_screens_shape_is_new():
    async def send(request):
        width = min(request.max_width, across)
        taken.append((width, round(width * down / across)))
        return ui_pb2.ScreenshotResponse(width=width, height=taken[-1][1])

    context = SimpleNamespace(send=send, session=Session(None))
    for (across, down), takes, size in [  # noqa: B007
        ((1080, 2400), 2, (899, 1998)),
        ((1080, 2400), 1, (899, 1998)),
        ((2400, 1080), 2, (1998, 899)),
        ((2400, 1080), 1, (1998, 899)),
    ]:
        taken = []
        await AppScreenshot().run(context)
        assert (len(taken), taken[-1]) == (takes, size)


async def test_a_wait_gives_the_element_that_a_tap_takes(agent):
    shell("simctl screen permission")
    waited = await agent.data("app_wait_for", target="text=Allow")
    tapped = await agent.data("app_tap", target="text=Allow")
    assert waited["match_count"] > 1
    assert waited["element"]["text"] == "Allow"
    assert waited["element"]["bounds"] == tapped["element"]["bounds"]


@pytest.mark.parametrize(("name", "magic"), [("a.png", PNG), ("a.JPG", JPEG)])
async def test_screenshot_to_a_file(agent, tmp_path, name, magic):
    file = tmp_path / name
    result = await agent.call("app_screenshot", path=str(file))
    assert [part.type for part in result.content] == ["text"]
    assert result.structured_content["path"] == str(file)
    assert file.read_bytes().startswith(magic)


@pytest.mark.parametrize("name", ["notes.txt", "link.png", "none/a.png", "folder.png"])
async def test_screenshot_to_a_bad_path(agent, tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "link.png").symlink_to("notes.txt")
    (tmp_path / "folder.png").mkdir()
    error = await agent.error("app_screenshot", path=str(tmp_path / name))
    assert error["code"] == "INVALID_ARGUMENT"
    assert (tmp_path / "notes.txt").read_text() == "mine"


async def test_wait_gives_the_time_and_the_element(agent):
    result = await agent.call("app_wait_for", target="text=Sign in")
    data = result.structured_content
    assert re.match(r'waited [\d.]+s .*: @e\d+ button "Sign in"', text(result))
    assert data["element"]["ref"] in text(result)
    assert (data["condition"], data["waited_s"] < 10) == ("visible", True)


@pytest.mark.parametrize(
    ("target", "condition", "others"),
    [
        ("text=Welcome", "hidden", {}),
        ("testid=submit", "text", {"text": "Sign"}),
        ("testid=submit", "text", {"text": "Sign", "exact": True, "not": True}),
        ("testid=email", "enabled", {}),
        ("testid=submit", "disabled", {}),
        ("testid=remember", "unchecked", {}),
        ("testid=remember", "checked", {"not": True}),
        ("testid=remember", "focused", {"not": True}),
        ("class=EditText", "count", {"count": 2}),
        ("text=Welcome", "count", {"count": 0}),
    ],
)
async def test_wait_conditions(agent, target, condition, others):
    data = await agent.data(
        "app_wait_for", target=target, condition=condition, **others
    )
    assert (data["condition"], data["satisfied"]) == (condition, True)


async def test_a_batch_without_pictures_has_structured_content(agent):
    steps = [step("app_tap", target="testid=remember"), step("app_map")]
    async with watch_tasks() as watch:
        data = await agent.data("app_batch", steps=steps)
        assert data["task_id"] == (await watch.next("ended")).task_id
    assert [done["name"] for done in data["steps"]] == ["app_tap", "app_map"]


async def test_a_batch_is_one_task(agent, tmp_path):
    steps = [
        step("app_fill", target="testid=email", text="ada@example.com"),
        step("app_screenshot"),
        step("app_fill", target="role=password", text="correct horse"),
        step("app_tap", target="text=Sign in"),
        step("app_wait_for", target='text="Allow"'),
        step("app_screenshot", path=str(tmp_path / "prompt.png")),
        step("dump_ui_hierarchy"),
        step("app_map"),
    ]
    async with watch_tasks() as watch:
        result = await agent.call("app_batch", steps=steps)
        task = await watch.next("ended")
    assert (task.kind, task.step_count) == (task_pb2.TASK_KIND_BATCH, 8)
    assert result.structured_content is None
    assert "2. took a 899x1998 screenshot at 0.832" in text(result)
    assert len(result.content[1].data) <= 1_000_000
    assert "6. took a 1080x2400 screenshot and saved" in text(result)
    assert re.findall(r"^(\d)\. ", text(result), re.M) == list("12345678")
    assert '4. tapped Button "Sign in"' in text(result)
    assert [part.type for part in result.content] == ["text", "image"]
    assert (tmp_path / "prompt.png").read_bytes().startswith(PNG)


@pytest.mark.parametrize(
    "bad",
    [
        step("app_fly"),
        step("app_batch", steps=[]),
        step("shell_exec", command="true"),
        step("app_map", colour="red"),
        step("app_map", device="other"),
        step("app_map", driver="uiautomator"),
        step("ui_inspect", serial=""),
        step("app_tap", target="no kind"),
        step("app_screenshot", path="notes.txt"),
    ],
)
async def test_a_bad_step_refuses_the_whole_batch(agent, bad):
    before = inputs()
    steps = [step("app_tap", target="testid=remember"), bad]
    error = await agent.error("app_batch", steps=steps)
    assert (error["code"], error["step"]) == ("INVALID_ARGUMENT", 2)
    assert inputs() == before


async def test_a_failed_batch_says_what_was_done(agent):
    shell("simctl screen playground")
    steps = [
        step("app_tap", target="text=Half hidden"),
        step("app_wait_for", target="text=Nothing", timeout_ms=300),
    ]
    result = await agent.client.call_tool("app_batch", {"steps": steps})
    assert result.is_error
    assert re.match(r"1\. tapped .*\nTIMEOUT: step 2", text(result))
    error = result.structured_content["error"]
    assert (error["step"], error["retryable"]) == (2, False)
