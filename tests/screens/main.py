"""Drives the real service over a folder of saved screen dumps."""

import argparse
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dumps
import phone
import report
import steps

# Much of a screen's time is spent waiting, so this helps even on two cores.
SCREENS_AT_ONCE = 4


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev screens", description=__doc__)
    parser.add_argument(
        "folder", metavar="FOLDER", type=Path, help="searched for *.xml at any depth"
    )
    parser.add_argument("--verbose", action="store_true", help="print every Map entry")
    arguments = parser.parse_args()
    try:
        screens = dumps.load(arguments.folder)
    except dumps.UsageError as error:
        parser.error(str(error))
    programs = Path(os.environ.get("UIWIRE_BIN", "build/bin"))
    for name in ("uiwire", "uiwired", "uiwire-sim"):
        if not os.access(programs / name, os.X_OK):
            parser.error(f"there is no program {programs / name}; check UIWIRE_BIN")

    # Dying at once would leave the simulators running.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    results = []
    pool = ThreadPoolExecutor(SCREENS_AT_ONCE)
    try:
        for result in pool.map(lambda screen: steps.check(screen, programs), screens):
            report.print_screen(result, arguments.verbose)
            sys.stdout.flush()
            results.append(result)
    except KeyboardInterrupt:
        return 130
    finally:
        phone.interrupted.set()
        pool.shutdown(cancel_futures=True)
    report.print_totals(results)
    return 1 if any(result.failures for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
