"""screens.py NODES FOLDER: writes two screens of a shop, which a tap swaps."""

import sys
from pathlib import Path

Box = tuple[int, int, int, int]


def node(index: int, kind: str, name: str, text: str, box: Box, inner: str = "") -> str:
    return (
        f'<node index="{index}" class="android.widget.{kind}" text="{text}" '
        f'package="com.example.shop" resource-id="com.example.shop:id/{name}" '
        f'enabled="true" clickable="{str(kind == "Button").lower()}" '
        f'bounds="[{box[0]},{box[1]}][{box[2]},{box[3]}]">{inner}</node>'
    )


def screen(nodes: int, page: int) -> str:
    cells = (nodes - 3) // 3
    columns = 1 + cells // 100
    width = 1080 // columns
    parts = [
        node(0, "TextView", "title", f"Page {page}", (0, 150, 540, 270)),
        node(1, "Button", "next", "Next", (540, 150, 1080, 270)),
    ]
    for i in range(cells):
        x, y = i % columns * width, 300 + i // columns * 20
        middle, right, bottom = x + width // 2, x + width, y + 20
        # No more than the 500 that one call lists.
        name = "offer" if i < 500 else "item"
        row = node(0, "TextView", name, f"{i * 7919} pears", (x, y, middle, bottom))
        row += node(1, "Button", "buy", "Buy", (middle, y, right, bottom))
        parts += [node(i + 2, "LinearLayout", "row", "", (x, y, right, bottom), row)]
    root = node(0, "FrameLayout", "root", "", (0, 0, 1080, 2400), "".join(parts))
    return f'<hierarchy rotation="0">{root}</hierarchy>'


for page in (1, 2):
    Path(sys.argv[2], f"{page}.xml").write_text(screen(int(sys.argv[1]), page))
