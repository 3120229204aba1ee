"""The sentence fusion files of Lebanoff et al. (2020), as cased, running text."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy_fusion.errors import InputError
from spacy_fusion.read.decode import read_text
from spacy_fusion.read.layout import find_blocks
from spacy_fusion.records import Chain, Mention
from spacy_fusion_train.data.detokenise import Truecaser, detokenise, detokenise_with_offsets
from spacy_fusion_train.data.records import Row

logger = logging.getLogger(__name__)

_COLUMNS = ("article_sents", "summary_sent", "article_id", "sent_2_start_token_idx")
_CHAINS = "coref_chains"

TokenChain = list[tuple[int, int]]  # token spans of the two sources joined


@dataclass(frozen=True)
class _Tokenised:
    article: str
    sources: tuple[list[str], list[str]]
    target: list[str]
    chains: list[TokenChain] | None


def read_tsv(path: Path) -> list[Row]:
    # The files have no quoting, and a token may hold a non-breaking space: split on tab and space only.
    header, *lines = [line.split("\t") for line in re.split(r"\r\n|\r|\n", read_text(path))]
    if all(map(_is_quoted, header)):  # saved with every cell in quotes
        header, *lines = [list(map(_unquoted, cells)) for cells in (header, *lines)]
    header = [name.strip().lower() for name in header]
    if missing := [column for column in _COLUMNS if column not in header]:
        raise InputError(f"{path} has no column {missing[0]!r}; its first line must name {', '.join(_COLUMNS)}.")

    if _CHAINS not in header:
        logger.warning("%s has no column %s, so its chains will be found from the text.", path, _CHAINS)

    tokenised = []
    for number, cells in enumerate(lines, start=2):
        place = f"{path}, line {number}"
        if "".join(cells[len(header) :]).strip():
            raise InputError(f"{place} has more cells than the header; remove the tab inside its text.")
        if "".join(cells).strip():
            if missing := [name for name in header[len(cells) :] if name in (*_COLUMNS, _CHAINS)]:
                raise InputError(f"{place} has fewer cells than the header, and no {missing[0]}; mend or remove it.")
            tokenised.append(_parse_line(dict(zip(header, cells, strict=False)), place))
    truecaser = Truecaser(source for line in tokenised for source in line.sources)
    return [_row(line, truecaser) for line in tokenised]


def _parse_line(cells: Mapping[str, str], place: str) -> _Tokenised:
    source, target, article, second_start = (cells[name].strip(" ") for name in _COLUMNS)
    try:
        tokens, split = source.split(" "), int(second_start.removesuffix(".0"))
    except ValueError as error:
        raise InputError(f"{place}: sent_2_start_token_idx must be a whole number, not {second_start!r}.") from error
    if not 0 < split < len(tokens):
        raise InputError(f"{place}: sent_2_start_token_idx is outside the source; mend it.")
    if not target:
        raise InputError(f"{place} has no summary_sent; mend or remove it.")
    chains = _parse_chains(cell, len(tokens), place) if (cell := cells.get(_CHAINS, "").strip()) else None
    return _Tokenised(article, (tokens[:split], tokens[split:]), target.split(" "), chains)


def _parse_chains(cell: str, length: int, place: str) -> list[TokenChain]:
    cell = _unquoted(cell)  # a spreadsheet quotes a cell that holds quotes
    try:
        chains = [[(span["start"], span["end"]) for span in chain] for chain in json.loads(cell).values()]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        example = '{"coref_chain_0": [{"start": 0, "end": 2}, {"start": 9, "end": 10}]}'
        raise InputError(f"{place}: {_CHAINS} must look like {example}.") from error
    for start, end in (span for chain in chains for span in chain):
        if type(start) is not int or type(end) is not int or not 0 <= start < end <= length:
            raise InputError(f"{place}: a chain points outside the text: {start} to {end} of {length} tokens.")
    return chains


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _is_quoted(cell) else cell


def _row(line: _Tokenised, truecaser: Truecaser) -> Row:
    texts, offsets = zip(*map(_running_text, line.sources), strict=True)
    target = detokenise(truecaser.restore(line.target, line.sources))
    if line.chains is None:
        return Row(line.article, texts, target)
    chains = (Chain(tuple(sorted(_mentions(chain, offsets)))) for chain in line.chains)
    return Row(line.article, texts, target, tuple(chains))


def _running_text(tokens: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """A source as the reader would hand it to the fuser, detokenised and without its dateline; and token offsets."""
    text, offsets = detokenise_with_offsets(tokens)
    start = next((block.start for block in find_blocks(text)), 0)
    start = start if text[start:] else 0
    return text[start:], [(max(0, first - start), max(0, last - start)) for first, last in offsets]


def _mentions(chain: TokenChain, offsets: Sequence[Sequence[tuple[int, int]]]) -> Iterator[Mention]:
    """A mention belongs to the source in which it starts. One inside a dateline goes with the dateline."""
    for start, end in chain:
        source = int(start >= len(offsets[0]))
        shift = source * len(offsets[0])
        tokens = offsets[source][start - shift : end - shift]
        if tokens[0][0] < tokens[-1][1]:
            yield Mention(source, tokens[0][0], tokens[-1][1])
