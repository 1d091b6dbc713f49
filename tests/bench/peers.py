"""Prints the median milliseconds that a PyPI package takes to find one text.

Usage: peers.py uiautomator2|adbutils ADB_PORT SERIAL TEXT
"""

import statistics
import sys
import time
from collections.abc import Callable

import adbutils
import uiautomator2
from lxml import etree


def searcher(package: str, device: adbutils.AdbDevice, text: str) -> Callable[[], int]:
    xpath = f'//*[@text="{text}"]'
    if package == "uiautomator2":
        client = uiautomator2.connect(device)
        return lambda: len(client.xpath(xpath).all())
    return lambda: len(etree.fromstring(device.dump_hierarchy().encode()).xpath(xpath))


def main() -> None:
    package, port, serial, text = sys.argv[1:]
    search = searcher(package, adbutils.AdbClient(port=int(port)).device(serial), text)
    samples = []
    for _ in range(110):
        start = time.perf_counter()
        if search() != 1:
            sys.exit("the search gave the wrong answer")
        samples.append(time.perf_counter() - start)
    print(statistics.median(samples[10:]) * 1000)


if __name__ == "__main__":
    main()
