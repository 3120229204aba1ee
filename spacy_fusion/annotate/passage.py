"""The sentences that groups are drawn from, and what a `ParsingFuser` is told of each group."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from spacy.language import Language

from spacy_fusion.allennlp import events_among
from spacy_fusion.annotate.events.extract import extract_events
from spacy_fusion.annotate.grafts import graft
from spacy_fusion.annotate.parse import Parse
from spacy_fusion.annotate.poc.finder import ChainFinder, Parsed
from spacy_fusion.annotate.poc.phrases import Phrase, find_phrases
from spacy_fusion.annotate.poc.ranker import LinkRanker
from spacy_fusion.chains import chains_among
from spacy_fusion.grammar import is_plain_opener
from spacy_fusion.graph import Event
from spacy_fusion.jobs import Document
from spacy_fusion.records import Chain, Sentence
from spacy_fusion.words import straighten_quotes


class LinkModels(Protocol):
    def parser(self) -> Language: ...

    def ranker(self) -> LinkRanker: ...

    def entity_recognizer(self) -> Language: ...


class Passage:
    """A document, or with `is_excerpt` the sentences given to `fuse`. Nothing is parsed or ranked until asked for."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        parse: Parse | None,
        models: LinkModels,
        supplied_chains: Sequence[Chain] | None = None,
        supplied_events: Sequence[Event] | None = None,
        *,
        is_excerpt: bool,
    ) -> None:
        self.sentences = sentences
        self._parse = parse
        self._models = models
        self._parsed_alone: dict[Sentence, Parsed] = {}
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
        return self.finder.chains([self._numbers[sentence] for sentence in group])

    def events(self, group: Sequence[Sentence]) -> list[Event]:
        """The group's events, indexing its tidied texts. The user's win over ours."""
        if self._supplied_events is not None:
            return events_among(self._supplied_events, group)
        parsed = (self._parsed(sentence) for sentence in group)
        return [event for at, (span, origin) in enumerate(parsed) for event in extract_events(span, at, origin)]

    def grafts(self, group: Sequence[Sentence], *, trim: bool) -> tuple[str, ...]:
        return tuple(graft([sentence.text for sentence in group], list(map(self._parsed, group)), trim=trim))

    def plain_openers(self, group: Sequence[Sentence]) -> frozenset[str]:
        spans = (self._parsed(sentence)[0] for sentence in group)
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
        return list(map(self._parsed, self.sentences))

    def _parsed(self, sentence: Sentence) -> Parsed:
        """Offsets count in the sentence's tidied text. A line break or a decomposed accent misleads the parser."""
        if self._parse is not None and sentence.original == sentence.text:
            return self._parse.span(sentence.start, sentence.end), self._parse.within_piece(sentence.start)
        if sentence not in self._parsed_alone:
            alone = Parse.of(Document(sentence.doc, sentence.text), self._models.parser)
            self._parsed_alone[sentence] = alone.span(0, len(sentence.text)), 0
        return self._parsed_alone[sentence]

    @cached_property
    def _numbers(self) -> dict[Sentence, int]:
        return {sentence: number for number, sentence in enumerate(self.sentences)}
