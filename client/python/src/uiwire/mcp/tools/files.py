"""Tools for the phone's files. Their arguments are named as the requests' fields."""

import base64
import codecs
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Count, DeviceTool
from uiwire.mcp.values import plain
from uiwire.v1 import file_pb2


class FileList(DeviceTool):
    """Lists a folder on the phone or, with no path, the folders that may be used."""

    rpc = file_pb2.ListFilesRequest
    path: str = ""
    glob: str = ""
    """Only names that match this, such as *.log."""
    recursive: bool = False
    page_size: Count | None = None
    """At most 1000. Left out, 200."""
    page_token: str = ""
    """The `next_page_token` of the page before."""


class _PathTool(DeviceTool):
    path: str
    """An absolute path on the phone, inside a folder that file_list gives."""


class FileRead(_PathTool):
    """Returns a file on the phone as text or, if it is not UTF-8, as base64.
    If it is `truncated`, read on from `next_offset`."""

    rpc = file_pb2.ReadFileRequest
    offset: int = Field(0, ge=0, lt=2**53)
    length: Count = 65_536
    """The most bytes to read."""

    def answer(self, reply: file_pb2.ReadFileResponse) -> Answer:
        encoding, content, used = _decode(reply.content, whole=not reply.truncated)
        next_offset = self.offset + used if reply.truncated else None
        read = {"next_offset": next_offset, "encoding": encoding, "content": content}
        return Answer(data=plain(reply) | read)


def _decode(raw: bytes, *, whole: bool) -> tuple[str, str, int]:
    """Returns an encoding, the content in it, and how many bytes that holds."""
    with suppress(UnicodeDecodeError):
        # A character that `length` cut in two is left for the next read.
        text = codecs.getincrementaldecoder("utf-8")().decode(raw, final=whole)
        if text or not raw:
            return "utf-8", text, len(text.encode())
    return "base64", base64.b64encode(raw).decode(), len(raw)


class FileSearch(_PathTool):
    """Finds the lines that hold a literal text, in a file or below a folder."""

    rpc = file_pb2.SearchFilesRequest
    text: str
    glob: str = ""
    """Only names that match this, such as *.log."""
    ignore_case: bool = False
    limit: Count | None = None
    """At most 1000. Left out, 100."""


class _Change(_PathTool):
    if_sha256: str | None = None
    """Write only if the file has this SHA-256 or, if this is empty, does not exist."""

    def answer(
        self,
        reply: file_pb2.WriteFileResponse
        | file_pb2.EditFileResponse
        | file_pb2.PatchFileResponse,
    ) -> Answer:
        text = f"{reply.summary} (sha256 {reply.sha256})"
        return Answer(text, plain(reply, "replayed"))


class FileWrite(_Change):
    """Creates or replaces a file on the phone, whole or not at all."""

    rpc = file_pb2.WriteFileRequest
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"

    def fields(self) -> dict[str, Any]:
        content = self.content.encode()
        if self.encoding == "base64":
            try:
                content = base64.b64decode(b"".join(content.split()), validate=True)
            except ValueError as error:
                raise Failure.invalid("`content` is not base64") from error
        return self.model_dump(exclude={"encoding"}) | {"content": content}


class FileEdit(_Change):
    """Replaces a text in a file on the phone."""

    rpc = file_pb2.EditFileRequest
    old_text: str
    """It must occur exactly once, unless `replace_all`."""
    new_text: str
    replace_all: bool = False


class FilePatch(_Change):
    """Applies a unified diff to one file on the phone."""

    rpc = file_pb2.PatchFileRequest
    diff: str
