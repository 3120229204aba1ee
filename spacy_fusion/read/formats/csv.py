"""CSV and TSV with a header, a row at a time."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO

from spacy_fusion.errors import InputError, describe
from spacy_fusion.jobs import too_long
from spacy_fusion.read.decode import decode, is_blank, raw_bytes, raw_lines
from spacy_fusion.read.formats.rows import Row, longest_row

DELIMITERS = ",;\t|"

_HEADER_LINES = 20  # a title, a note or Excel's "sep=;" may stand above the header
_ANY_FIELD_SIZE = 2**31 - 1
_UNDECODED = re.compile("[\udc80-\udcff]")


def table_rows(stream: IO[bytes], name: str, text_field: str, limit: int, usual_delimiter: str) -> Iterator[Row]:
    lines = raw_lines(stream, longest_row(limit))
    header = _header(lines, name, text_field, usual_delimiter)
    if header is None:
        return
    skipped, header_line, delimiter, columns = header
    text_column, id_column = (_column(columns, wanted, name) for wanted in (text_field, "id"))
    # Offsets index a cell as it is given, so its leading spaces stay unless the header is padded too.
    records = _Records(lines, skipped, delimiter, len(columns), limit, is_padded=f"{delimiter} " in header_line)
    while True:
        place = f"{name}, line {records.number + 1}"
        try:
            cells = records.read(place)
            if cells is None:
                return
            if all(map(is_blank, cells)) or _names(cells) == columns:  # joined exports repeat their header
                continue
            cells = [decode(raw_bytes(cell), place) if _UNDECODED.search(cell) else cell for cell in cells]
        except InputError as error:
            yield Row(place, error=str(error))
            continue
        if len(columns) == 1:  # nothing to part, so nobody quotes
            cells = [delimiter.join(cells)]
        fields = {column: cell for column, cell in zip(columns, cells, strict=False) if column not in ("", "id")}
        fields.pop("chains", None)
        if id_column is not None and id_column < len(cells) and cells[id_column].strip():
            fields["id"] = cells[id_column].strip()
        if text_column is None or text_column >= len(cells) or "".join(cells[len(columns) :]).strip():
            mend = f"put quotes around text that holds {delimiter!r} or a line break"
            yield Row(place, fields, f"{place} does not fit the {len(columns)} columns of the header; {mend}.")
        else:
            yield Row(place, fields | {text_field: cells[text_column]})


def _header(lines: Iterator[str], name: str, text_field: str, usual: str) -> tuple[int, str, str, list[str]] | None:
    """The header's number and line, the delimiter under which it has the text column, and its names."""
    first, delimiters = None, usual + DELIMITERS
    for number, raw in enumerate(islice(lines, _HEADER_LINES), 1):
        line = decode(raw_bytes(raw[:100_000]), name).strip("\r\n")
        if (declared := line.strip('"')).lower().startswith("sep=") and len(declared) > 4 and first is None:
            delimiters = declared[4] + delimiters
        elif not is_blank(line):
            splits = [
                (one, _names(next(csv.reader([line], delimiter=one, skipinitialspace=True)))) for one in delimiters
            ]
            splits.sort(key=lambda split: -len(split[1]))
            for delimiter, columns in splits:
                if _folded(text_field) in map(_folded, columns):
                    return number, line, delimiter, columns
            first = first or splits[0][1]
    if first is None:
        return None
    shown = [column[:40] for column in first[:20]]
    raise InputError(f"{name} has no column {text_field!r}; name one of {shown} with --text-field (text_field).")


def _column(columns: Sequence[str], wanted: str, name: str) -> int | None:
    found = [at for at, column in enumerate(columns) if column == wanted]
    found = found or [at for at, column in enumerate(columns) if _folded(column) == _folded(wanted)]
    if len(found) > 1:
        raise InputError(f"{name} has {len(found)} columns named {wanted!r}; rename all but one.")
    return found[0] if found else None


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().strip('\ufeff"') for cell in cells]


def _folded(column: str) -> str:
    return " ".join(column.casefold().replace("_", " ").split())


class _Records:
    """Reads records so that a stray quotation mark spoils only its own line."""

    def __init__(
        self, lines: Iterator[str], number: int, delimiter: str, width: int, limit: int, *, is_padded: bool
    ) -> None:
        self.number = number  # of the last line that was read
        self._lines = lines
        self._returned: deque[str] = deque()
        self._delimiter = delimiter
        self._width = width
        self._limit = limit
        self._is_padded = is_padded

    def read(self, place: str) -> list[str] | None:
        taken: list[str] = []
        # The limit is the whole process's, so it is put back.
        usual_size = csv.field_size_limit(_ANY_FIELD_SIZE)
        try:
            lines = self._take(taken, place)
            reader = csv.reader(lines, delimiter=self._delimiter, strict=True, skipinitialspace=self._is_padded)
            return next(reader, None)
        except csv.Error as error:
            self._returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            return self._loosely(taken[0].rstrip("\r\n"), place, error)
        finally:
            csv.field_size_limit(usual_size)
            self.number += len(taken)

    def _loosely(self, line: str, place: str, error: csv.Error) -> list[str]:
        """A line with spaces after its closing quotes, or from a program that quotes nothing."""
        unpadded = re.sub(rf'" +(?={re.escape(self._delimiter)}|$)', '"', line)
        with suppress(csv.Error):
            return next(csv.reader([unpadded], delimiter=self._delimiter, strict=True, skipinitialspace=True))
        cells = line.split(self._delimiter)
        if self._width == 1 or (len(cells) == self._width and (self._delimiter == "\t" or line.count('"') % 2 == 0)):
            return cells
        raise InputError(f'{place} has a stray quotation mark ({describe(error)}); write one in text as "".') from error

    def _take(self, taken: list[str], place: str) -> Iterator[str]:
        size = quotes = 0
        while line := self._next():
            taken.append(line)
            size, quotes = size + len(line), quotes + line.count('"')
            if size >= longest_row(self._limit):
                while line and (quotes % 2 or not line.endswith(("\r", "\n"))):
                    self.number += line.endswith(("\r", "\n"))
                    line = self._next()
                    quotes += line.count('"')
                raise InputError(too_long(place, self._limit))
            yield line

    def _next(self) -> str:
        return self._returned.popleft() if self._returned else next(self._lines, "")
