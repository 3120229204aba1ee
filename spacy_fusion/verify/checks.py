"""Every check on a rewrite, the cheapest first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from spacy.language import Language
from spacy.tokens import Doc

from spacy_fusion.models.parser import parse_sentence
from spacy_fusion.numerals import is_number
from spacy_fusion.verify.attachments import find_misattachment
from spacy_fusion.verify.edits import find_free_edit
from spacy_fusion.verify.fluency import find_disfluency
from spacy_fusion.verify.omissions import find_omission
from spacy_fusion.verify.pronouns import find_misplaced_pronoun
from spacy_fusion.verify.relation import find_contradiction, find_unrelated
from spacy_fusion.verify.rules import find_fault
from spacy_fusion.verify.scope import find_changed_scope
from spacy_fusion.verify.splices import find_mixing, find_splice
from spacy_fusion.words import cased_words, content_stems, stem, straighten_quotes, words

if TYPE_CHECKING:
    from spacy_fusion.models.encoder import SentenceEncoder
    from spacy_fusion.verify.entailment import EntailmentModel

MIN_SUPPORT = 0.9
# Only this much support clears a rewrite that mixes its sources inside a clause.
SURE_SUPPORT = 0.997
# `complete` may leave out this share of a source's content words, if the model finds that the source still follows.
_MAX_REWORDED = 0.4
_ON_THE_PARSE = (
    find_misattachment,
    find_misplaced_pronoun,
    find_changed_scope,
    find_splice,
    find_omission,
    find_disfluency,
)


class CheckModels(Protocol):
    """Each loads when first asked for. A pipeline saved in format 1 has no models but the parser."""

    def parser(self) -> Language: ...

    def entailment(self, device: str, precision: str) -> "EntailmentModel | None": ...

    def encoder(self, device: str, precision: str) -> "SentenceEncoder | None": ...


@dataclass(frozen=True)
class Finding:
    fault: str | None = None  # why the rewrite must be refused
    support: float | None = None


class Checks:
    """Of the rewrites of one group of sources."""

    def __init__(
        self,
        sources: Sequence[str],
        models: CheckModels,
        device: str,
        precision: str = "auto",
        *,
        keeps_all: bool = False,
    ) -> None:
        self._sources = sources
        self._models = models
        self._place = device, precision
        self._keeps_all = keeps_all

    def obstacle(self) -> str | None:
        """Why the sources must not be fused at all, or None."""

        def similarity(first: str, second: str) -> float:
            encoder = self._models.encoder(*self._place)
            return 1.0 if encoder is None else encoder.similarity(first, second)

        def contradiction(first: str, second: str) -> float:
            model = self._models.entailment(*self._place)
            return 0.0 if model is None else model.judge(first, second).contradiction

        return find_unrelated(self._sources, similarity) or find_contradiction(self._sources, contradiction)

    def run(
        self, rewrite: str, *, is_uncased: bool = False, is_held_to_edits: bool = False, min_support: float = 0
    ) -> Finding:
        if fault := find_fault(rewrite, self._sources, is_uncased=is_uncased):
            return Finding(fault)
        if rewrite == " ".join(self._sources):
            return Finding()
        if self._keeps_all and (fault := next(filter(None, (self._loss(rewrite, one) for one in self._sources)), None)):
            return Finding(fault)
        if rewrite in self._sources:
            return Finding()
        parsed = self._parse(rewrite)
        for check in (*_ON_THE_PARSE, *[find_free_edit] * is_held_to_edits):
            if fault := check(parsed, self._parsed_sources):
                return Finding(fault)
        support = self._entailment(" ".join(self._sources), rewrite)
        if (support or 0) < SURE_SUPPORT and (doubt := find_mixing(parsed, self._parsed_sources)):
            return Finding(doubt, support)
        if support is not None and support < max(MIN_SUPPORT, min_support):
            return Finding("the entailment model doubts that the rewrite follows from its sources", support)
        return Finding(None, support)

    def _loss(self, rewrite: str, source: str) -> str | None:
        kept = content_stems(rewrite)
        lost = [word for word in cased_words(source) if not content_stems(word) <= kept]
        if not lost:
            return None
        opener = words(source)[0]
        exact = [word for word in lost if is_number(word.lower()) or (word[0].isupper() and word.lower() != opener)]
        is_few = len({stem(word.lower()) for word in lost}) <= _MAX_REWORDED * len(content_stems(source))
        if not exact and is_few and (self._entailment(rewrite, source) or 0) >= MIN_SUPPORT:
            return None
        return f'the rewrite leaves out "{(exact or lost)[0]}"'

    def _entailment(self, premise: str, claim: str) -> float | None:
        model = self._models.entailment(*self._place)
        return None if model is None else model.judge(premise, claim).entailment

    @cached_property
    def _parsed_sources(self) -> list[Doc]:
        # The rules tell sources apart by their `Doc`, which two that are alike would share.
        docs = map(self._parse, self._sources)
        return [doc.copy() if self._sources[at] in self._sources[:at] else doc for at, doc in enumerate(docs)]

    def _parse(self, text: str) -> Doc:
        return parse_sentence(self._models.parser(), straighten_quotes(text))
