"""The two kinds of example, and the stored form of mined rows."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from spacy_fusion.errors import InputError, describe
from spacy_fusion.read.decode import numbered_lines, open_bytes, parse_row
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.records import Chain

ROW_FORMAT_VERSION = 1

Record = TypeVar("Record", bound=BaseModel)


@dataclass(frozen=True)
class Article:
    """A document and the sentences of its reference summary. For a cluster, `text` is its `documents` joined."""

    id: str
    text: str
    summary: tuple[str, ...]
    documents: tuple[str, ...] = ()

    def sentence_texts(self) -> list[str]:
        return [sentence.text for text in self.documents or [self.text] for sentence in split_sentences(text)]


@dataclass(frozen=True)
class Row:
    """Source sentences in document order, and the one sentence written from them.

    Rows of one `article` stay on one side of a split.
    """

    article: str
    sources: tuple[str, ...]
    target: str
    chains: tuple[Chain, ...] | None = None  # None if the row does not say
    allennlp: Mapping[str, Any] | None = field(default=None, hash=False)  # its output for the sources

    def to_json(self) -> str:
        fields: dict[str, object] = {"article": self.article, "sources": self.sources, "target": self.target}
        if self.chains is not None:
            fields["chains"] = [[asdict(mention) for mention in chain.mentions] for chain in self.chains]
        if self.allennlp is not None:
            fields["allennlp"] = self.allennlp
        return json.dumps({"format_version": ROW_FORMAT_VERSION, **fields}, ensure_ascii=False)


def check_version(fields: Mapping[str, Any], latest: int, place: str) -> None:
    """A line that was written by hand need not have one."""
    version = fields.get("format_version", latest)
    if not isinstance(version, int | float) or version < 1:
        raise InputError(f"{place} has the format_version {version!r}; make it a whole number from 1, or remove it.")
    if version > latest:
        raise InputError(f"{place} has format version {version}, from a later release; upgrade spacy-fusion.")


def read_lines(path: Path, record: type[Record], latest: int, *, kind: str, command: str) -> Iterator[Record]:
    """Versioned lines of JSON. `kind` and `command`, which writes them, are for the message."""
    with open_bytes(path) as stream:
        for number, line in numbered_lines(stream):
            place = f"{path}, line {number}"
            check_version(fields := parse_row(line, place), latest, place)
            try:
                yield record.model_validate(fields)
            except ValidationError as error:
                raise InputError(
                    f"{place} is not {kind} ({describe(error)}); write them with `spacy-fusion-train {command}`."
                ) from error
