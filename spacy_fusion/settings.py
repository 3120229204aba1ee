"""The settings that every front end shares, checked in one place."""

import math
import os
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Self

from spacy_fusion.errors import OptionError
from spacy_fusion.protocols import Fuser, Selector
from spacy_fusion.words import has_words

DEFAULT_SENTENCES = 3
BATCH_SIZE = 32
MAX_CHARACTERS = 5_000_000
STYLES = ("concise", "complete")
PRECISIONS = ("auto", "float32", "float16")


@dataclass(frozen=True)
class Settings:
    """`Summarizer` documents each of these."""

    max_sentences: int | None = None
    max_words: int | None = None
    ratio: float | None = None
    rewrite: bool = True
    check: bool = True
    fuser: str | os.PathLike[str] | Fuser = "default"
    selector: str | os.PathLike[str] | Selector = "default"
    device: str = "cpu"
    batch_size: int = BATCH_SIZE
    alpha: float = 0.0
    explain: bool = False
    style: str = "concise"
    query: str | None = None
    per_section: bool = False
    max_characters: int = MAX_CHARACTERS
    include_text: bool = False
    precision: str = "auto"

    def __post_init__(self) -> None:
        for name in ("max_sentences", "max_words", "batch_size", "max_characters"):
            value = getattr(self, name)
            is_unset = value is None and name in ("max_sentences", "max_words")
            self._require(name, is_unset or (_is_number(value, Integral) and value > 0), "a whole number above 0")
        is_share = self.ratio is None or (_is_number(self.ratio, Real) and 0 < self.ratio <= 1)
        self._require("ratio", is_share, "above 0 and at most 1")
        self._require("alpha", _is_number(self.alpha, Real) and 0 <= self.alpha < math.inf, "a number from 0 up")
        for name in ("rewrite", "check", "explain", "per_section", "include_text"):
            self._require(name, isinstance(getattr(self, name), bool), "True or False")
        self._require("fuser", isinstance(self.fuser, str | os.PathLike | Fuser), "a name or a folder")
        self._require("selector", isinstance(self.selector, str | os.PathLike | Selector), "a name or a folder")
        self._require("device", isinstance(self.device, str), 'a name such as "cpu" or "cuda"')
        self._require("style", self.style in STYLES, " or ".join(map(repr, STYLES)))
        self._require("precision", self.precision in PRECISIONS, " or ".join(map(repr, PRECISIONS)))
        is_query = self.query is None or (isinstance(self.query, str) and has_words(self.query))
        self._require("query", is_query, "a few words, or None")

    @property
    def keeps_all(self) -> bool:
        return self.style == "complete"

    @property
    def uses_encoder(self) -> bool:
        return (self.rewrite and self.check) or self.query is not None

    def changed(self, **changes: Any) -> Self:
        known = [field.name for field in fields(self)]
        for name in changes:
            if name not in known:
                raise OptionError(f"Unknown option {name!r}; the options are {', '.join(known)}.")
        return replace(self, **changes)

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise OptionError(f"{name} must be {expected}, not {getattr(self, name)!r}.")


def _is_number(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
