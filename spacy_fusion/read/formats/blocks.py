"""The Markdown in which every format's extracted text is written, so that one reader finds the structure of all."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from spacy_fusion.errors import InputError
from spacy_fusion.jobs import too_long

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

_ITEM = "- "
_MAX_HEADING_WORDS = 15
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)\]⁰¹²³⁴⁵⁶⁷⁸⁹]*$")


def paragraph(text: str) -> str:
    """The writer's own line breaks stay, and two in a row part paragraphs."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(_one_line, text.split("\n")))).strip()


def heading(text: str, level: int) -> str:
    return f"{'#' * min(level, 6)} {_one_line(text)}" if text.strip() else ""


def item(text: str) -> str:
    return _ITEM + _one_line(text) if text.strip() else ""


def code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence, text.strip("\r\n"), fence]) if text.strip() else ""


def table(rows: Iterable[Sequence[str]]) -> str:
    cells = [[_one_line(cell).replace("|", r"\|") for cell in row] for row in rows if "".join(row).strip()]
    if not cells:
        return ""
    width = max(map(len, cells))
    cells.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in cells)


def joined(blocks: Iterable[str]) -> str:
    """A blank line after each block, except between the items of a list."""
    return "".join(
        block + ("\n" if not following or (block.startswith(_ITEM) and following.startswith(_ITEM)) else "\n\n")
        for block, following in pairwise([*filter(None, blocks), ""])
    )


def is_data(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a table holds data, and is not just a frame that lays out prose."""
    cells = [cell for row in rows for cell in row]
    prose = sum(len(cell) for cell in cells if len(cell) > 300)
    return len(rows) > 1 and max(map(len, rows)) > 1 and prose <= sum(map(len, cells)) / 2


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text.rstrip()[-12:]))


def could_be_heading(text: str) -> bool:
    """Whether text that is only set in bold may be taken for a heading."""
    return len(text.split()) <= _MAX_HEADING_WORDS and not text.rstrip().rstrip("\"”’'").endswith((".", ",", ";"))


def refuse_if_far_over(length: int, name: str, limit: int) -> None:
    """Stop early at a rough count, which includes furniture that the extracted text will lack."""
    if length > 1.25 * limit + 500_000:
        raise InputError(too_long(name, limit))


def _one_line(text: str) -> str:
    return " ".join(text.split())
