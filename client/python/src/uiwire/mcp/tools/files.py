"""Tools for the phone's files. Their arguments are named as the requests' fields."""

import base64
import codecs
from contextlib import suppress
from typing import Literal

from pydantic import Field

from uiwire.mcp.failure import Failure
from uiwire.mcp.tool import Answer, Count, DeviceTool, json_answer
from uiwire.mcp.values import plain
from uiwire.v1 import file_pb2


class FileList(DeviceTool):
    """Lists a folder on the phone or, with no path, the folders that may be used."""

    name = "file_list"
    path: str = ""
    glob: str = ""
    """Only names that match this, such as *.log."""
    recursive: bool = False
    page_size: Count | None = None
    """At most 1000. Left out, 200."""
    page_token: str = ""
    """The `next_page_token` of the page before."""

    def request(self) -> file_pb2.ListFilesRequest:
        return file_pb2.ListFilesRequest(**self.model_dump())

    def answer(self, reply: file_pb2.ListFilesResponse) -> Answer:
        return json_answer(plain(reply))


class _PathTool(DeviceTool):
    path: str
    """An absolute path on the phone, inside a folder that file_list gives."""


class FileRead(_PathTool):
    """Returns a file on the phone as text or, if it is not UTF-8, as base64.
    If it is `truncated`, read on from `next_offset`."""

    name = "file_read"
    offset: int = Field(0, ge=0, lt=2**53)
    length: Count = 65_536
    """The most bytes to read."""

    def request(self) -> file_pb2.ReadFileRequest:
        return file_pb2.ReadFileRequest(**self.model_dump())

    def answer(self, reply: file_pb2.ReadFileResponse) -> Answer:
        encoding, content, used = _decode(reply.content, whole=not reply.truncated)
        next_offset = self.offset + used if reply.truncated else None
        read = {"next_offset": next_offset, "encoding": encoding, "content": content}
        return json_answer(plain(reply) | read)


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

    name = "file_search"
    text: str
    glob: str = ""
    """Only names that match this, such as *.log."""
    ignore_case: bool = False
    limit: Count | None = None
    """At most 1000. Left out, 100."""

    def request(self) -> file_pb2.SearchFilesRequest:
        return file_pb2.SearchFilesRequest(**self.model_dump())

    def answer(self, reply: file_pb2.SearchFilesResponse) -> Answer:
        return json_answer(plain(reply))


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

    name = "file_write"
    content: str
    encoding: Literal["utf-8", "base64"] = "utf-8"

    def request(self) -> file_pb2.WriteFileRequest:
        content = self.content.encode()
        if self.encoding == "base64":
            try:
                content = base64.b64decode(b"".join(content.split()), validate=True)
            except ValueError as error:
                raise Failure.invalid("`content` is not base64") from error
        others = self.model_dump(exclude={"content", "encoding"})
        return file_pb2.WriteFileRequest(content=content, **others)


class FileEdit(_Change):
    """Replaces a text in a file on the phone."""

    name = "file_edit"
    old_text: str
    """It must occur exactly once, unless `replace_all`."""
    new_text: str
    replace_all: bool = False

    def request(self) -> file_pb2.EditFileRequest:
        return file_pb2.EditFileRequest(**self.model_dump())


class FilePatch(_Change):
    """Applies a unified diff to one file on the phone."""

    name = "file_patch"
    diff: str

    def request(self) -> file_pb2.PatchFileRequest:
        return file_pb2.PatchFileRequest(**self.model_dump())


TOOLS = (FileList, FileRead, FileSearch, FileWrite, FileEdit, FilePatch)
