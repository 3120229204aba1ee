"""Documents or clusters with people's summaries of them: Multi-News, GUM, or any file of articles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_fusion.errors import InputError, describe
from spacy_fusion.read.decode import numbered_lines, open_bytes, parse_row
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion_train.data.corpus import read_articles

_WRITTEN_GENRES = frozenset({"academic", "bio", "essay", "fiction", "letter", "news", "textbook", "voyage", "whow"})


@dataclass(frozen=True)
class Summarized:
    id: str
    documents: tuple[str, ...]
    references: tuple[tuple[str, ...], ...]  # each is a summary's sentences


def read_summarized(path: Path, *, tuning: bool) -> list[Summarized]:
    """Of GUM, the written genres: its training documents if `tuning`, and else all the others."""
    rows = list(_rows(path))
    if not rows or "summary_authors" not in rows[0]:
        articles = read_articles([path])
        return [Summarized(one.id, one.documents or (one.text,), (one.summary,)) for one in articles]
    try:
        return [_gum(row) for row in rows if row["genre"] in _WRITTEN_GENRES and (row["split"] == "train") == tuning]
    except (LookupError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{path} has a row that is not GUM's ({describe(error)}); mend it.") from error


def _rows(path: Path) -> Iterator[Mapping[str, Any]]:
    with open_bytes(path) as stream:
        yield from (parse_row(line, f"{path}, line {number}") for number, line in numbered_lines(stream))


def _gum(row: Mapping[str, Any]) -> Summarized:
    """Some of its summaries were written by models."""
    summaries = zip(row["summaries"], row["summary_authors"], strict=True)
    by_people = [text for text, author in summaries if author.startswith("human")]
    if not by_people:
        raise ValueError(f"no person summarized {row['id']}")
    references = tuple(tuple(sentence.text for sentence in split_sentences(text)) for text in by_people)
    return Summarized(row["id"], (row["document"],), references)
