"""Texts with labelled coreference: GAP (Webster et al. 2018), GUM (Zeldes 2017), and fusion rows with chains."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_fusion.errors import InputError, describe
from spacy_fusion.read.decode import format_of, numbered_lines, open_bytes, parse_row
from spacy_fusion_train.data.corpus import read_corpus
from spacy_fusion_train.data.records import Article, Row

Characters = tuple[int, int]

_MAX_UNFOUND_SHARE = 0.1


@dataclass(frozen=True)
class PronounChoice:
    """A pronoun and two names, of which at most one is its referent."""

    text: str
    pronoun: int  # its first character
    right: Characters | None
    wrong: tuple[Characters, ...]


@dataclass(frozen=True)
class ClusteredText:
    text: str
    clusters: tuple[tuple[Characters, ...], ...]
    split: str


Labelled = PronounChoice | ClusteredText | Row | Article


def read_labelled(path: Path) -> Iterator[Labelled]:
    """The file's kind is known by its fields."""
    if path.is_dir() or format_of(path) == ".tsv":
        yield from read_corpus([path])
        return
    with open_bytes(path) as stream:
        for position, (number, line) in enumerate(numbered_lines(stream)):
            place = f"{path}, line {number}"
            fields = parse_row(line, place)
            if position == 0 and fields.keys().isdisjoint(("Pronoun", "clusters")):
                yield from read_corpus([path])
                return
            try:
                example = _gap(fields) if "Pronoun" in fields else _gum(fields)
            except (LookupError, AttributeError, OverflowError, TypeError, ValueError) as error:
                raise InputError(f"{place} is not a row of GAP or GUM ({describe(error)}); mend it.") from error
            yield example


def _gap(fields: Mapping[str, Any]) -> PronounChoice:
    def located(name: str) -> Characters:
        start = int(fields[f"{name}-offset"])
        if not fields["Text"].startswith(fields[name], start):
            raise ValueError(f"{name} is not at its offset")
        return start, start + len(fields[name])

    def is_right(name: str) -> bool:
        label = str(fields[f"{name}-coref"]).strip().lower()  # GAP's own files spell them TRUE and FALSE
        if label not in ("true", "false", "1", "0"):
            raise ValueError(f"{name}-coref is neither true nor false")
        return label in ("true", "1")

    right = next(filter(is_right, "AB"), None)
    wrong = tuple(located(name) for name in "AB" if name != right)
    return PronounChoice(fields["Text"], located("Pronoun")[0], located(right) if right else None, wrong)


def _gum(fields: Mapping[str, Any]) -> ClusteredText:
    """Mentions are [sentence, first token, end token]; the tokens are found in the running text in turn."""
    text, position = fields["document"], 0
    offsets: list[list[Characters]] = []
    for tokens in fields["tokens"]:
        offsets.append([])
        for token in tokens:
            start = text.find(token, position, position + len(token) + 20)
            # A token may be spelt unlike the text, as when a contraction is split into whole words.
            start, position = (position, position) if start < 0 else (start, start + len(token))
            offsets[-1].append((start, position))
    spans = [span for line in offsets for span in line]
    if sum(start == end for start, end in spans) > _MAX_UNFOUND_SHARE * len(spans):
        raise ValueError("its tokens are not those of its document")
    clusters = tuple(
        tuple((offsets[line][first][0], offsets[line][end - 1][1]) for line, first, end in cluster["mentions"])
        for cluster in fields["clusters"]
    )
    return ClusteredText(text, clusters, fields["split"])
