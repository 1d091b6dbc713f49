"""Every tool, by name."""

from uiwire.mcp.tool import Tool
from uiwire.mcp.tools import (
    actions,
    app,
    batch,
    commands,
    device,
    files,
    hierarchy,
    screen,
    tasks,
)

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool
    for group in (
        app.TOOLS,
        batch.TOOLS,
        hierarchy.TOOLS,
        screen.TOOLS,
        actions.TOOLS,
        device.TOOLS,
        files.TOOLS,
        commands.TOOLS,
        tasks.TOOLS,
    )
    for tool in group
}
