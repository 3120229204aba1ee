"""Opens a file, tells its format from its first bytes and its ending, and reads it within the limit."""

import codecs
import gzip
import io
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from spacy_fusion.errors import InputError
from spacy_fusion.jobs import too_long
from spacy_fusion.read.decode import decode, format_of, head_text, peeked, read_at_most, reading, refuse_binary
from spacy_fusion.read.formats.csv import DELIMITERS, table_rows
from spacy_fusion.read.formats.json import line_rows, value_rows
from spacy_fusion.read.formats.rows import Row

STDIN = Path("-")

_TEXT = (".txt", ".text", ".md", ".markdown")
_HTML = (".html", ".htm", ".xhtml")
_JSON = (".jsonl", ".ndjson", ".json")
_TABLES = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_PROLOGUE = r"(?is)\s*(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*)*+"
_PAGE = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]")
_FRAGMENT = re.compile(_PROLOGUE + r"<(?:article|div|h[1-6]|header|main|meta|nav|p|section|table|title|ul)[\s>]")
_CHARSET = re.compile(rb"""(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?\s*([\w-]+)""")
_MARKUP_BYTES = 100_000_000  # beyond the text's own, for tags, scripts and pictures


@dataclass(frozen=True)
class _File:
    name: str
    ending: str
    head: bytes
    stream: IO[bytes]
    on_disk: IO[bytes] | None  # the same bytes, if they can be read in any order
    limit: int

    @property
    def max_markup(self) -> int:
        return 10 * self.limit + _MARKUP_BYTES

    def read(self, size: int) -> bytes:
        data = read_at_most(self.stream, size)
        if data is None:
            raise InputError(too_long(self.name, self.limit))
        return data

    def seekable(self) -> IO[bytes]:
        if self.on_disk is None:
            return io.BytesIO(self.read(self.max_markup))
        self.on_disk.seek(0)
        return self.on_disk


def name_of(path: Path) -> str:
    return "The input" if path == STDIN else str(path)


def read_rows(path: Path, text_field: str, limit: int, *, is_json: bool = False) -> Iterator[Row]:
    """A row for each record of a batch, or one for a document. Raises where the file cannot be read any further."""
    with reading(name_of(path)), _opened(path, limit) as file:
        rows = _batch(file, text_field, is_json=is_json)
        if rows is not None:
            yield from rows
            return
        text = _document(file)
    if len(text) > limit:
        raise InputError(too_long(file.name, limit))
    yield Row(None, {text_field: text})


@contextmanager
def _opened(path: Path, limit: int) -> Iterator[_File]:
    with ExitStack() as stack:
        source = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        on_disk = source if path != STDIN and source.seekable() else None
        head, stream = peeked(source)
        if head.startswith(b"\x1f\x8b"):
            on_disk = None
            head, stream = peeked(stack.enter_context(gzip.open(stream)))  # type: ignore[arg-type]
        yield _File(name_of(path), format_of(path), head, stream, on_disk, limit)


def _batch(file: _File, text_field: str, *, is_json: bool) -> Iterator[Row] | None:
    start = head_text(file.head).lstrip()
    if not is_json and (file.head.startswith((b"%PDF-", b"PK\3\4")) or _PAGE.match(start)):
        return None
    first_line = re.split(r"[\r\n]", start)[0].rstrip()
    is_unnamed = file.ending not in (*_TEXT, *_HTML, *_JSON, *_TABLES, ".pdf", ".docx")
    if is_json or file.ending in _JSON or (is_unnamed and re.match(r'\{\s*["}]|\[\s*\{\s*"', start)):
        if not start.startswith("{"):  # else damage spoils only its row
            refuse_binary(file.head, file.name)
        opens_value = start.startswith("[") or (start.startswith("{") and first_line.endswith((",", "[")))
        is_value = first_line in ("{", "[") or (opens_value and file.ending not in (".jsonl", ".ndjson"))
        return (value_rows if is_value else line_rows)(file.stream, file.name, file.limit)
    # Prose has a space after its commas, so this is a header.
    cell = rf'(?i)(?:^|[{DELIMITERS}])"?{re.escape(text_field)}"?(?:$|[{DELIMITERS}](?! ))'
    is_header = re.search(cell, first_line) and re.search(f"[{DELIMITERS}]", first_line) and first_line[0] != "|"
    if file.ending in _TABLES or (is_unnamed and is_header):
        refuse_binary(file.head, file.name)
        return table_rows(file.stream, file.name, text_field, file.limit, _TABLES.get(file.ending, ","))
    return None


def _document(file: _File) -> str:
    if file.head.startswith(b"%PDF-") or (file.ending == ".pdf" and b"%PDF-" in file.head[:1024]):
        with _needing_extra(file.name, "a PDF"):
            from spacy_fusion.read.formats.pdf import pdf_text
        return pdf_text(file.seekable(), file.name, file.limit)
    if file.head.startswith(b"PK\3\4") and (_is_word(archive := file.seekable()) or file.ending == ".docx"):
        with _needing_extra(file.name, "a Word file"):
            from spacy_fusion.read.formats.docx import docx_text
        return docx_text(archive, file.name, file.limit, file.max_markup)
    refuse_binary(file.head, file.name)
    start = head_text(file.head)
    is_page = bool(_PAGE.match(start)) or file.ending in _HTML
    if not is_page and file.ending in (".pdf", ".docx"):
        raise InputError(
            f"{file.name} is not a {file.ending[1:].upper()} file; if it is text, give it the ending .txt."
        )
    if not is_page and (file.ending in _TEXT or not _FRAGMENT.match(start)):
        return decode(file.read(4 * file.limit + 4), file.name)
    data = file.read(file.max_markup)
    text = decode(data, file.name, _declared_encoding(data))
    # Markdown, too, may open with a tag, and a page may be plain text.
    if not (re.search("<[!a-zA-Z]", text) if is_page else text.rstrip().endswith(">")):
        return text
    from spacy_fusion.read.formats.html import html_text

    return html_text(text, file.name, file.limit)


def _is_word(archive: IO[bytes]) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(archive) as opened:
        return any(name.startswith("word/document") for name in opened.namelist())
    return False


def _declared_encoding(page: bytes) -> str:
    """For a page that is not UTF-8. Browsers take Latin-1 and ASCII to mean Windows-1252."""
    if declared := _CHARSET.search(page, 0, 65536):
        with suppress(LookupError):
            encoding = codecs.lookup(declared[1].decode()).name
            if (
                not encoding.startswith("utf")
                and encoding not in ("ascii", "iso8859-1")
                and "<".encode(encoding) == b"<"
            ):
                return encoding
    return "cp1252"


@contextmanager
def _needing_extra(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        mend = "run `pip install '.[documents]'` in spacy-fusion's folder"
        raise InputError(f"{name} is {kind}, which needs the extra `documents`; {mend}.") from error
