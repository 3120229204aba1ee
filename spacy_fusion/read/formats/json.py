"""JSON Lines, a row at a time; and JSON files that are an array of rows or objects over several lines."""

import json
import re
from collections.abc import Iterator
from typing import IO

from spacy_fusion.errors import InputError, describe
from spacy_fusion.jobs import too_long
from spacy_fusion.read.decode import decode, is_blank, parse_row, raw_bytes, raw_lines, read_at_most
from spacy_fusion.read.formats.rows import Row, longest_row

_SPACE = re.compile(r"\s*")


def line_rows(stream: IO[bytes], name: str, limit: int) -> Iterator[Row]:
    longest = longest_row(limit)
    lines = raw_lines(stream, longest)
    for number, line in enumerate(lines, 1):
        place = f"{name}, line {number}"
        if len(line) == longest and not line.endswith(("\r", "\n")):
            while line and not line.endswith(("\r", "\n")):
                line = next(lines, "")
            yield Row(place, error=too_long(place, limit))
        elif not is_blank(line):
            try:
                yield Row(place, parse_row(raw_bytes(line.rstrip("\r\n")), place))
            except InputError as error:
                yield Row(place, error=str(error))


def value_rows(stream: IO[bytes], name: str, limit: int) -> Iterator[Row]:
    data = read_at_most(stream, longest_row(limit))
    if data is None:
        raise InputError(f"{name} is too large to read as one JSON value; write one object a line.")
    for number, value in enumerate(_values(decode(data, name).rstrip("\x1a"), name), 1):
        place = f"{name}, row {number}"
        if isinstance(value, dict):
            yield Row(place, value)
        else:
            yield Row(place, error=f'{place} is not a JSON object; write it as {{"id": ..., "text": ...}}.')


def _values(text: str, name: str) -> Iterator[object]:
    """jq prints several values one after another."""
    at = 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = json.JSONDecoder().raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not JSON ({describe(error)}); mend it, or write one object a line.") from error
        yield from value if isinstance(value, list) else [value]
