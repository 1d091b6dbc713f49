"""The command line. It imports the SDK late, since the extra may be missing."""

import argparse
import asyncio
import gc
import importlib.util
import os
import sys

import uiwire


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="uiwire-mcp",
        description="Serves uiwire's tools to an MCP client on stdin and stdout.",
        epilog="UIWIRE_ADDRESS finds the service, and UIWIRE_TOKEN, UIWIRE_TOKEN_FILE "
        "and UIWIRE_TLS* give credentials. Calls carry UIWIRE_LEASE_ID, and "
        "ANDROID_SERIAL is the default device.",
    )
    parser.add_argument(
        "--read-only",
        action="store_true",
        # Any other value turns it on, so that a misspelt one errs on the safe side.
        default=os.environ.get("UIWIRE_MCP_READ_ONLY", "") not in ("", "0", "false"),
        help="offer only tools that change nothing (or set UIWIRE_MCP_READ_ONLY=1)",
    )
    parser.add_argument(
        "--tools",
        choices=("core", "all"),
        default="core",
        help="core, the default, is a small set with short answers; all has files, "
        "commands and other servers' tool names",
    )
    parser.add_argument(
        "--no-lease",
        action="store_true",
        help="do not lease a phone before changing it",
    )
    parser.add_argument(
        "--lease-idle",
        type=_seconds,
        default=900,
        metavar="SECONDS",
        help="give a phone back after this long with no call for it (900)",
    )
    options = parser.parse_args()

    if importlib.util.find_spec("mcp") is None:
        sys.exit(
            "uiwire-mcp needs the `mcp` extra. Install it from a checkout of uiwire:\n"
            "  pip install 'CHECKOUT/client/python[mcp]'"
        )
    try:
        uiwire.connect().close()
    except ValueError as error:
        sys.exit(f"uiwire-mcp: {error}")

    from uiwire.mcp.leases import Leases
    from uiwire.mcp.server import serve
    from uiwire.mcp.sets import CORE, FULL

    tools = CORE if options.tools == "core" else FULL
    leases = Leases(take=not options.no_lease, idle_s=options.lease_idle)
    gc.freeze()  # Or each large answer has the collector walk all that was imported.
    asyncio.run(serve(tools, leases, read_only=options.read_only))


def _seconds(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, from 1")
    return int(text)
