"""The two kinds of example, and the stored form of mined rows."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from spacy_fusion.errors import InputError
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.records import Chain

ROW_FORMAT_VERSION = 1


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
