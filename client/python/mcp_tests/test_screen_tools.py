import base64

import pytest
from harness import inputs, shell, text


async def test_capture(agent):
    result = await agent.call(
        "screen_capture", target="testid=submit", format="jpeg", max_width=200
    )
    assert result.structured_content is None
    assert text(result).startswith("took a 200x28 screenshot")
    assert result.content[1].mime_type == "image/jpeg"
    assert base64.b64decode(result.content[1].data).startswith(b"\xff\xd8")


async def test_inspect(agent):
    result = await agent.call("ui_inspect")
    data = result.structured_content
    assert len(data["nodes"]) == data["node_count"]
    line = 'button "Sign in" testid=submit [48,1100][1032,1240] clickable disabled'
    assert line in text(result)
    assert 'input hint="Email" testid=email' in text(result)
    top = await agent.data("ui_inspect", max_nodes=1)
    assert (len(top["nodes"]), top["truncated"]) == (1, True)


async def test_actions_on_a_form(agent):
    box, field = {"target": "testid=remember"}, {"target": "testid=email"}
    for action, state in [("check", "checked"), ("uncheck", "unchecked")]:
        await agent.call("ui_action", action=action, **box)
        assert (await agent.data("ui_wait", condition=state, **box))["satisfied"]
    for action, typed, held in [
        ("fill", "a", "a"),
        ("type", "b", "ab"),
        ("clear", None, ""),
    ]:
        await agent.call("ui_action", action=action, text=typed, **field)
        await agent.call("ui_wait", condition="value", text=held, **field)


async def test_scroll_to(agent):
    shell("simctl screen settings")
    done = await agent.text(
        "ui_action", action="scroll_to", target="text=Battery saver", direction="down"
    )
    assert done.startswith('scrolled to TextView "Battery saver"')


@pytest.mark.parametrize(
    ("tool", "arguments", "summary"),
    [
        ("ui_action", {"action": "tap"}, "tapped"),
        ("ui_action", {"action": "double_tap"}, "double-tapped"),
        ("ui_action", {"action": "long_press"}, "long-pressed"),
        ("ui_gesture", {"gesture": "tap", "duration_ms": 600}, "long-pressed"),
        ("ui_gesture", {"gesture": "swipe", "direction": "left"}, "swiped"),
        ("ui_gesture", {"gesture": "drag", "to_target": "testid=status"}, "dragged"),
        ("ui_gesture", {"gesture": "pinch", "scale": 2}, "pinched"),
    ],
)
async def test_gestures(agent, tool, arguments, summary):
    shell("simctl screen playground")
    before = inputs()
    done = await agent.text(tool, target="testid=pad", **arguments)
    assert done.startswith(summary)
    assert inputs() != before


async def test_a_tap_by_position(agent):
    data = await agent.data("ui_gesture", gesture="tap", point={"x": 540, "y": 885})
    assert data["point"] == {"x": 540, "y": 885}
    await agent.call("ui_wait", target="testid=remember", condition="checked")


async def test_navigation_and_opening(agent):
    assert await agent.text("device_navigation", key="home") == "pressed home"
    await agent.call("ui_wait", target="testid=email", condition="hidden")
    await agent.call("app_open", package="com.example.demo")
    await agent.call("ui_wait", target="testid=email")
    await agent.call("app_open", url="demo://home")
    await agent.call("ui_wait", target="text=Welcome")


async def test_a_link_goes_to_the_app_that_is_named(agent):
    await agent.call("app_open", url="demo://home", package="com.example.demo")
    await agent.call("ui_wait", target="text=Welcome")
    error = await agent.error("app_open", url="demo://home", package="com.example.no")
    assert error["code"] == "APP_NOT_FOUND"


@pytest.mark.parametrize(
    "link",
    ["demo://home?token=hunter2", "none://ada:hunter2@host/?token=hunter2", "?hunter2"],
)
async def test_a_links_secrets_are_not_echoed(agent, core, link):
    for tool, arguments in [
        ("app_open", {"url": link}),
        ("app_open", {"url": [link]}),
        ("app_batch", {"steps": [{"name": "app_open", "arguments": {"url": link}}]}),
    ]:
        for server in (agent, core):
            assert "hunter2" not in str(await server.client.call_tool(tool, arguments))
