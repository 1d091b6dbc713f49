"""Reads saved dumps with Python's own parser, as a second opinion on the service."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

IOS_TYPE = "XCUIElementType"
IOS_FIELDS = {"TextField", "SearchField", "TextView"}
IOS_SHOWS_VALUE = {"StaticText", "Slider", "PickerWheel"}
DOCUMENT_START = re.compile(
    rb"(?:<\?xml[^>]*\?>\s*)?<(?:hierarchy|AppiumAUT|XCUIElementTypeApplication)[\s/>]"
)
BOUNDS = re.compile(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]")


class UsageError(Exception):
    """The folder, or a file in it, cannot be checked."""


@dataclass(frozen=True)
class Screen:
    name: str
    xml: bytes
    driver: str
    node_count: int
    has_disabled_node: bool
    visible_texts: list[str]
    # Every text, description and hint, to tell the app's words from an id's.
    captions: set[str]


def load(folder: Path) -> list[Screen]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    screens = []
    for path in sorted(p for p in folder.rglob("*.xml") if not p.is_dir()):
        try:
            documents = list(split(path.read_bytes()))
            for number, xml in enumerate(documents, 1):
                suffix = f"#{number}" if len(documents) > 1 else ""
                screens.append(read(f"{path.relative_to(folder)}{suffix}", xml))
        except (OSError, ValueError, ElementTree.ParseError) as error:
            raise UsageError(f"{path}: {error}") from error
        if not documents:
            raise UsageError(f"{path} holds no screen dump in UTF-8")
    if not screens:
        raise UsageError(f"there is no .xml file in {folder}")
    return screens


def split(data: bytes) -> Iterator[bytes]:
    """Yields each document byte for byte, without the noise around it."""
    position = 0
    while start := DOCUMENT_START.search(data, position):
        try:
            position = start.start() + document_length(data[start.start() :])
        except expat.ExpatError as error:
            line = data.count(b"\n", 0, start.start()) + error.lineno
            raise ValueError(f"line {line}: {expat.ErrorString(error.code)}") from error
        yield data[start.start() : position]


def document_length(data: bytes) -> int:
    parser = expat.ParserCreate("UTF-8")
    depth = length = 0

    def opened(_name: str, _attributes: object) -> None:
        nonlocal depth
        depth += 1

    def closed(name: str) -> None:
        nonlocal depth, length
        depth -= 1
        if depth == 0:
            # Expat points at an end tag, but past a tag that closes itself.
            length = parser.CurrentByteIndex
            if data.startswith(f"</{name}".encode(), length):
                length = data.index(b">", length) + 1

    parser.StartElementHandler = opened
    parser.EndElementHandler = closed
    try:
        parser.Parse(data, True)
    except expat.ExpatError:
        if not length:  # Otherwise it only objects to what follows the document.
            raise
    return length


def read(name: str, xml: bytes) -> Screen:
    root = ElementTree.fromstring(xml)
    if root.tag == "hierarchy":
        nodes = list(root.iter())[1:]
        is_dump = all(node.tag == "node" for node in nodes)
        driver = "uiautomator" if is_dump else "uiautomator2"
        texts = map(android_text, nodes)
    else:
        nodes = [node for node in root.iter() if node.tag.startswith(IOS_TYPE)]
        driver = "wda"
        texts = map(ios_text, nodes)
    keys = ("text", "content-desc", "hint", "label", "value", "placeholderValue")
    return Screen(
        name=name,
        xml=xml,
        driver=driver,
        node_count=len(nodes),
        has_disabled_node=any(node.get("enabled") == "false" for node in nodes),
        visible_texts=[text for text in dict.fromkeys(texts) if text],
        captions={node.get(key, "").strip() for node in nodes for key in keys},
    )


def android_text(node: ElementTree.Element) -> str:
    """The node's text, if it is visible."""
    bounds = BOUNDS.fullmatch(node.get("bounds", ""))
    if not bounds or node.get("password") == "true":
        return ""
    left, top, right, bottom = map(int, bounds.groups())
    return node.get("text", "") if left < right and top < bottom else ""


def ios_text(node: ElementTree.Element) -> str:
    """The node's text as docs/ios.md defines it, if it is visible."""
    kind = node.tag.removeprefix(IOS_TYPE)
    has_area = all(float(node.get(side, "0")) > 0 for side in ("width", "height"))
    if node.get("visible") != "true" or not has_area or kind == "SecureTextField":
        return ""
    value, label = node.get("value", ""), node.get("label", "")
    if kind in IOS_FIELDS:
        return "" if value == node.get("placeholderValue") else value
    return value if value and kind in IOS_SHOWS_VALUE else label
