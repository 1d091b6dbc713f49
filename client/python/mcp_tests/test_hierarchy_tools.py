import json

import pytest
from harness import shell, text


def unwrap(result):
    envelope = result.structured_content
    assert json.loads(text(result)) == envelope
    assert envelope.keys() == {"status", "message", "data", "error"}
    assert (envelope["status"], envelope["error"]) == ("success", None)
    assert len(envelope["message"].splitlines()) == 1
    return envelope["data"]


async def test_dump(agent, serial):
    await agent.call("app_fill", target="role=password", text="swordfish")
    data = unwrap(await agent.call("dump_ui_hierarchy", serial=serial))
    assert data.keys() == {"serial", "xml", "node_count", "success", "output"}
    assert (data["serial"], data["success"]) == (serial, True)
    assert data["xml"].count(" class=") == data["node_count"] > 0
    assert "swordfish" not in data["xml"]


async def test_dump_of_an_empty_screen(agent):
    shell("simctl fault empty-hierarchy")
    data = unwrap(await agent.call("dump_ui_hierarchy"))
    assert (data["xml"], data["node_count"], data["success"]) == ("", 0, True)


async def test_find(agent, serial):
    data = unwrap(await agent.call("find_ui_elements", class_name="EditText", limit=1))
    (element,) = data.pop("elements")
    assert data == {
        "serial": serial,
        "match_count": 2,
        "returned_count": 1,
        "truncated": True,
    }
    assert element["resource_id"].endswith("email")
    assert element["checked"] is False
    assert (element["bounds"]["left"], element["bounds"]["center_x"]) == (48, 540)


async def test_false_is_a_criterion_and_no_match_is_no_error(agent):
    disabled = unwrap(await agent.call("find_ui_elements", enabled=False))
    assert [element["text"] for element in disabled["elements"]] == ["Sign in"]
    nothing = unwrap(await agent.call("find_ui_elements", text="Nothing"))
    assert (nothing["match_count"], nothing["elements"]) == (0, [])


async def test_wait(agent, serial):
    data = unwrap(await agent.call("wait_for_ui_element", text="Sign in"))
    assert data.pop("elements")[0]["text"] == "Sign in"
    assert 0 <= data.pop("waited_s") < 10
    assert data == {
        "serial": serial,
        "condition": "present",
        "satisfied": True,
        "match_count": 1,
        "poll_count": 1,
    }
    gone = await agent.call("wait_for_ui_element", text="Welcome", condition="absent")
    assert unwrap(gone)["condition"] == "absent"


async def test_an_empty_screen_is_not_absence(agent):
    shell("simctl fault empty-hierarchy")
    await agent.error(
        "wait_for_ui_element", text="Sign in", condition="absent", timeout_s=0.3
    )


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("dump_ui_hierarchy", {}),
        ("find_ui_elements", {"text": "Sign in"}),
        ("ui_inspect", {}),
        ("app_batch", {"steps": [{"name": "ui_inspect"}]}),
    ],
)
async def test_a_cut_off_dump_is_an_error(agent, tool, arguments):
    shell("simctl fault cut-off")
    assert (await agent.error(tool, **arguments))["code"] == "MALFORMED_DUMP"
