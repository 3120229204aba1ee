"""Files as people save them, as text or as JSON rows."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from spacy_fusion.errors import InputError, describe

_HEAD = 8192
_CHUNK = 1 << 20
# Those that logs and old text files lack: not the bell, backspace, white space, Ctrl-Z or escape.
_CONTROLS = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f\x7f]")
_SIGNATURES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|(<\?xml[^>]*>\s*)?<svg\b": "an image",
    rb"PK\x03\x04": "a zip archive, a spreadsheet or slides",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    rb"\{\\rtf": "RTF",
    rb"%!PS": "PostScript",
    rb"%PDF-": "a PDF",
}


def decode(data: bytes, name: str, fallback: str = "cp1252") -> str:
    """Decode UTF-8, UTF-16 or else `fallback`. Line ends stay as they are."""
    refuse_binary(data[:_HEAD], name)
    wide = wide_encoding(data[:_HEAD])
    try:
        text = data.decode(wide or "utf-8-sig")
    except UnicodeDecodeError as error:
        # Reading damaged UTF-8 as Windows-1252 would garble every accent that is right.
        if wide or _is_mostly_utf8(data):
            encoding = (wide or "utf-8")[:6].upper()
            raise InputError(
                f"{name} is not valid {encoding} at byte {error.start}; save it again as UTF-8."
            ) from error
        try:
            text = data.decode(fallback)
        except UnicodeDecodeError:
            raise _not_text(name) from error
        # No language that Windows-1252 can spell has so few plain letters.
        if fallback == "cp1252" and len(text.encode("ascii", "ignore")) + 16 < 0.6 * len(text):
            raise _not_text(name) from error
    if "\0" in text:
        raise _not_text(name, f" (character {text.index(chr(0)):,} is a NUL)")
    return text


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, by the byte order mark or by where the zero bytes of Latin letters fall."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 4, 10 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def head_text(head: bytes) -> str:
    """The start of a file, decoded well enough to tell its format."""
    return head.decode(wide_encoding(head) or "utf-8-sig", "replace")


def refuse_binary(head: bytes, name: str) -> None:
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise _not_text(name, f" but {kind}")
    text = head_text(head)
    if len(_CONTROLS.findall(text)) > 1 + 0.02 * len(text):
        raise _not_text(name)


def _not_text(name: str, kind: str = "") -> InputError:
    return InputError(f"{name} is not a text file{kind}; save it as plain text in UTF-8.")


def _is_mostly_utf8(data: bytes) -> bool:
    valid = data.decode("utf-8", "ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) >= len(data) - len(valid.encode())


@contextmanager
def reading(name: object) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {name} ({describe(error)}); check the path and the file.") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, gzipped or not."""
    with reading(path), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
        yield stream  # type: ignore[misc]


def read_text(path: Path) -> str:
    with open_bytes(path) as stream:
        return decode(stream.read(), str(path))


def read_at_most(stream: IO[bytes], size: int) -> bytes | None:
    """All that is left, or None if that is more than `size` bytes."""
    data = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        data.write(chunk)
        if data.tell() > size:
            return None
    return data.getvalue()


def peeked(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still has them. A pipe is waited on only for its first line."""
    rewound = _Rewound(stream)
    return rewound.head, io.BufferedReader(rewound)


class _Rewound(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._read = getattr(stream, "read1", stream.read)
        self.head = b""
        while len(self.head) < _HEAD and (chunk := self._read(_HEAD)):
            self.head += chunk
            if re.search(r"\w.*[\r\n]", head_text(self.head)):
                break
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unread.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def raw_lines(stream: IO[bytes], longest: int = -1) -> Iterator[str]:
    """Each line with its end, in pieces if it is longer than `longest`. `raw_bytes` gives what is left to decode."""
    head, stream = peeked(stream)
    wide = wide_encoding(head)
    with io.TextIOWrapper(stream, wide or "utf-8-sig", "replace" if wide else "surrogateescape", newline="") as text:
        while line := text.readline(min(longest, sys.maxsize)):
            yield line


def raw_bytes(line: str) -> bytes:
    return line.encode("utf-8", "surrogateescape")


def numbered_lines(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, numbered from 1 and not yet decoded, so that a bad one spoils no other."""
    for number, line in enumerate(raw_lines(stream), 1):
        if not is_blank(line):
            yield number, raw_bytes(line.rstrip("\r\n"))


def is_blank(line: str) -> bool:
    # Joined files have a byte order mark in the middle, and DOS files end with Ctrl-Z.
    return not line.strip().strip("\ufeff\x1a")


def parse_row(line: bytes, place: str) -> dict[str, Any]:
    text = decode(line, place)
    try:
        row = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not JSON ({describe(error)}); write one object a line.") from error
    if not isinstance(row, dict):
        raise InputError(f"{place} is not a JSON object; write one object a line.")
    return row


def format_of(path: Path) -> str:
    """The file's ending, looking through ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
