"""The sentences that groups are drawn from, and what a `ParsingFuser` is told of each group."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from spacy.language import Language

from spacy_fusion.allennlp import events_among
from spacy_fusion.annotate.events.extract import extract_events
from spacy_fusion.annotate.grafts import graft
from spacy_fusion.annotate.parse import Parsed, Parses
from spacy_fusion.annotate.poc.finder import ChainFinder
from spacy_fusion.annotate.poc.phrases import Phrase, find_phrases
from spacy_fusion.annotate.poc.ranker import LinkRanker
from spacy_fusion.annotate.supplements import supplements
from spacy_fusion.chains import chains_among
from spacy_fusion.grammar import is_plain_opener
from spacy_fusion.graph import Event
from spacy_fusion.records import Chain, Sentence
from spacy_fusion.words import straighten_quotes

_MAX_READ_WHOLE = 300  # sentences
_LEAD_UP = 20


class LinkModels(Protocol):
    def parser(self) -> Language: ...

    def ranker(self) -> LinkRanker: ...

    def entity_recognizer(self) -> Language: ...


class Passage:
    """A document, or with `is_excerpt` the sentences given to `fuse`. Nothing is parsed or ranked until asked for."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        parses: Parses,
        models: LinkModels,
        supplied_chains: Sequence[Chain] | None = None,
        supplied_events: Sequence[Event] | None = None,
        *,
        is_excerpt: bool,
    ) -> None:
        self.sentences = sentences
        self._parses = parses
        self._models = models
        self._supplied_chains = supplied_chains
        self._supplied_events = supplied_events
        self._is_excerpt = is_excerpt

    def chains(self, group: Sequence[Sentence]) -> tuple[Chain, ...]:
        """The chains that join the group, indexing its tidied texts. The user's win over ours, even if none does."""
        if len(group) < 2:
            return ()
        if self._supplied_chains is not None:
            sources = [int(sentence.doc) if self._is_excerpt else 0 for sentence in group]
            return chains_among(self._supplied_chains, group, sources)
        near = self._near(group)
        return near.finder.chains([near._numbers[sentence] for sentence in group])

    def events(self, group: Sequence[Sentence]) -> list[Event]:
        """The group's events, indexing its tidied texts. The user's win over ours."""
        if self._supplied_events is not None:
            return events_among(self._supplied_events, group)
        parsed = (self._parses.of(sentence) for sentence in group)
        return [event for at, (span, origin) in enumerate(parsed) for event in extract_events(span, at, origin)]

    def grafts(self, group: Sequence[Sentence], *, trim: bool) -> tuple[str, ...]:
        return tuple(graft([sentence.text for sentence in group], list(map(self._parses.of, group)), trim=trim))

    def supplements(self, first: Sentence, second: Sentence) -> list[str]:
        one, other = self._parses.of(first)[0], self._parses.of(second)[0]
        return [*supplements(one, other), *supplements(other, one)]

    def plain_openers(self, group: Sequence[Sentence]) -> frozenset[str]:
        spans = (self._parses.of(sentence)[0] for sentence in group)
        openers = (next((token for token in span if token.text[0].isalnum()), None) for span in spans)
        return frozenset(token.text.partition("-")[0] for token in filter(None, openers) if is_plain_opener(token))

    @cached_property
    def finder(self) -> ChainFinder:
        return ChainFinder(self.parsed, self.phrases, self._models.ranker(), is_excerpt=self._is_excerpt)

    @cached_property
    def phrases(self) -> list[list[Phrase]]:
        """Entity types come from our own recognizer, since the ranker knows only its labels."""
        recognized = self._models.entity_recognizer().pipe(straighten_quotes(span.text) for span, _ in self.parsed)
        return [
            find_phrases(
                span, number, origin, {span.start_char + one.idx: one.ent_type_ for one in doc if one.ent_type}
            )
            for number, ((span, origin), doc) in enumerate(zip(self.parsed, recognized, strict=True))
        ]

    @cached_property
    def parsed(self) -> list[Parsed]:
        return list(map(self._parses.of, self.sentences))

    def _near(self, group: Sequence[Sentence]) -> "Passage":
        """Finding chains reads every sentence, so a long document gives only those that lead up to the group."""
        if len(self.sentences) <= _MAX_READ_WHOLE:
            return self
        ends = [self._numbers[sentence] + 1 for sentence in group]
        near = sorted({number for end in ends for number in range(max(0, end - _LEAD_UP), end)})
        return Passage([self.sentences[at] for at in near], self._parses, self._models, is_excerpt=self._is_excerpt)

    @cached_property
    def _numbers(self) -> dict[Sentence, int]:
        return {sentence: number for number, sentence in enumerate(self.sentences)}
