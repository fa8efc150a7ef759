"""Receiving one file, as a raw body or from a form, straight to disk."""

import asyncio
import mimetypes
import re
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.exceptions import HTTPException
from starlette.requests import Request

_STALL_SECONDS = 60
_MOST_FIELD_BYTES = 4096  # all of a form's names and values, besides its file


@dataclass
class Upload:
    """`name` is only a label. `fields` are the other parts of a form."""

    path: Path
    name: str
    fields: dict[str, str] = field(default_factory=dict)

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)


async def receive(request: Request, folder: Path, name: str) -> Upload:
    kind, details = parse_options_header(request.headers.get("content-type"))
    upload = Upload(folder / f"upload-{secrets.token_hex(8)}", name)
    try:
        with upload.path.open("xb") as file:
            form = None
            if kind.lower() == b"multipart/form-data":
                form = _Form(details.get(b"boundary", b""), file, upload)
            async for chunk in _chunks(request):
                await asyncio.to_thread(form.parser.write if form else file.write, chunk)
            if form and not form.complete:
                raise HTTPException(400, "the form is cut short")
            if not file.tell():
                raise HTTPException(422, "the upload is empty: send a video as the body or a form")
        # Only its ending tells a photograph with pictures appended from a motion JPEG.
        ending = re.search(r"\.[A-Za-z0-9]{1,8}\Z", upload.name)
        suffix = ending[0] if ending else mimetypes.guess_extension(kind.decode("latin-1"))
        upload.path = upload.path.rename(upload.path.with_suffix(suffix or ""))
    except BaseException as error:
        upload.delete()
        if isinstance(error, FormParserError):
            raise HTTPException(400, f"the form is malformed: {error}") from error
        raise
    return upload


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    """A client that falls silent must not hold its place for ever."""
    stream = request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(stream), _STALL_SECONDS):
            yield chunk
    except TimeoutError:
        raise HTTPException(408, f"the upload made no progress for {_STALL_SECONDS} s") from None


class _Form:
    """Starlette's own reader would spool the file to a second place, under no name."""

    def __init__(self, boundary: bytes, file: BinaryIO, upload: Upload) -> None:
        self._file, self._upload = file, upload
        self._header, self._value, self._disposition = b"", b"", b""
        self._field: str | None = None  # None within the file
        self._has_file, self._held, self.complete = False, 0, False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header_field,
                "on_header_value": self._on_header_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": self._on_part_data,
                "on_end": self._on_end,
            },
        )

    def _on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += self._hold(data[start:end])

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += self._hold(data[start:end])

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = self._value
        self._header = self._value = b""

    def _on_headers_finished(self) -> None:
        details, self._disposition = parse_options_header(self._disposition)[1], b""
        if b"filename" not in details and details.get(b"name") != b"file":
            self._field = details.get(b"name", b"").decode(errors="replace")
            self._upload.fields[self._field] = ""
        elif self._has_file:
            raise HTTPException(422, "send one file in each request")
        else:
            self._field, self._has_file = None, True
            self._upload.name = details.get(b"filename", b"").decode(errors="replace")

    def _on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._field is None:
            self._file.write(data[start:end])
        else:
            self._upload.fields[self._field] += self._hold(data[start:end]).decode(errors="replace")

    def _on_end(self) -> None:
        self.complete = True

    def _hold(self, data: bytes) -> bytes:
        self._held += len(data)
        if self._held > _MOST_FIELD_BYTES:
            raise HTTPException(422, "the form's fields are too long; name the video's part `file`")
        return data
