"""The chains that join some sentences of a text."""

from collections.abc import Iterable, Sequence
from itertools import combinations, product

from spacy_fusion.annotate.parse import Parsed
from spacy_fusion.annotate.poc.context import Context
from spacy_fusion.annotate.poc.coreference import Coreference
from spacy_fusion.annotate.poc.events import event_chains, find_triggers
from spacy_fusion.annotate.poc.phrases import Phrase
from spacy_fusion.annotate.poc.ranker import LinkRanker
from spacy_fusion.records import Chain, ChainKind, Mention

_TIMES = ("DATE", "TIME")  # that two things happened on Saturday is no reason to fuse them
_NAMED = ("PERSON", "ORG", "GPE")  # the tagger often takes an opening name for a common noun


class ChainFinder:
    """`sentences` are a whole document, or with `is_excerpt` a few that were picked from one."""

    def __init__(
        self, sentences: Sequence[Parsed], phrases: Sequence[Sequence[Phrase]], ranker: LinkRanker, *, is_excerpt: bool
    ) -> None:
        self._sentences = sentences
        self._ranker = ranker
        self._phrases = phrases
        self.coreference = Coreference(Context(self._phrases, is_excerpt=is_excerpt), ranker)

    def chains(self, numbers: Sequence[int]) -> tuple[Chain, ...]:
        """Best first. A mention's `source` is its sentence's place in `numbers`."""
        triggers = [find_triggers(self._sentences[at][0], self._phrases[at], self._sentences[at][1]) for at in numbers]
        found = [*self._entity_chains(numbers), *event_chains(triggers, self._ranker.vectors)]
        thresholds = self._ranker.thresholds
        kept: list[Chain] = []
        for chain in sorted(found, key=lambda chain: -chain.confidence):
            is_new = all(set(chain.mentions).isdisjoint(other.mentions) for other in kept)
            if is_new and chain.confidence >= (thresholds.link if kept else thresholds.only_link):
                kept.append(chain)
        return tuple(kept)

    def _entity_chains(self, numbers: Sequence[int]) -> Iterable[Chain]:
        """Each link across sentences starts a chain, and draws in the phrases that surely belong to it."""
        context, thresholds = self.coreference.context, self._ranker.thresholds
        members = [
            [index for index in context.in_sentence(number) if context.phrases[index].entity not in _TIMES]
            for number in numbers
        ]
        source_of = {index: source for source, indices in enumerate(members) for index in indices}
        links = [
            (self.coreference.probability(*pair), pair)
            for earlier, later in combinations(members, 2)
            for pair in product(earlier, later)
        ]
        taken: set[int] = set()
        for confidence, pair in sorted(links, key=lambda link: -link[0]):
            if confidence < min(thresholds.link, thresholds.only_link):
                break
            if taken.isdisjoint(pair):
                indices = [
                    index
                    for index in source_of
                    if index not in taken
                    and max(self.coreference.probability(index, seed) for seed in pair) >= thresholds.link
                ]
                taken.update(indices)
                phrases = {index: context.phrases[index] for index in indices}
                mentions = (Mention(source_of[index], one.start, one.end) for index, one in phrases.items())
                yield Chain(tuple(sorted(mentions)), kind_of(list(phrases.values())), confidence)


def kind_of(phrases: Iterable[Phrase]) -> ChainKind:
    """By how the sentences first mention the thing, following Lebanoff et al.'s five types."""
    first_mentions: dict[int, Phrase] = {}
    for phrase in phrases:
        first_mentions.setdefault(phrase.sentence, phrase)
    forms = {"name" if one.form == "noun" and one.entity in _NAMED else one.form for one in first_mentions.values()}
    if "pronoun" in forms:
        return "pronominal"
    if forms == {"name"}:
        return "nominal"
    is_repeated = forms == {"noun"} and len({phrase.stems for phrase in first_mentions.values()}) == 1
    return "repetition" if is_repeated else "common-noun"
