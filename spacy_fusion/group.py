"""The sources of one rewrite, as a fuser and an explanation need them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from spacy_fusion.annotate.events.build import build_graph
from spacy_fusion.annotate.overlay import overlays
from spacy_fusion.annotate.passage import Passage
from spacy_fusion.explanation import Attempt, Explanation
from spacy_fusion.graph import EventGraph
from spacy_fusion.protocols import Fuser, GraftingFuser, GraphFuser, ParsingFuser
from spacy_fusion.records import Chain, Request, Sentence


@dataclass(frozen=True)
class Group:
    passage: Passage
    sentences: Sequence[Sentence]
    max_words: int | None = None
    keeps_all: bool = False
    gist: frozenset[str] = frozenset()  # stems that a rewrite should keep
    is_retelling: bool = False  # two documents' wordings of one fact, the better one first

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(sentence.text for sentence in self.sentences)

    @cached_property
    def chains(self) -> tuple[Chain, ...]:
        return self.passage.chains(self.sentences)

    @cached_property
    def graph(self) -> EventGraph:
        return build_graph(self.sources, self.passage.events(self.sentences), self.chains)

    def request(self, fuser: Fuser) -> Request:
        request = Request(self.sources, self.max_words, keeps_all=self.keeps_all or self.is_retelling)
        if isinstance(fuser, GraftingFuser) and fuser.takes_grafts:
            request = replace(request, grafts=self._grafts())
        if not isinstance(fuser, ParsingFuser):
            return request
        return replace(
            request,
            chains=self.chains if fuser.reads_chains else (),
            plain_openers=self.passage.plain_openers(self.sentences),
            graph=self.graph if isinstance(fuser, GraphFuser) and fuser.reads_graph else None,
        )

    def _grafts(self) -> tuple[str, ...]:
        if self.is_retelling:
            return (*self.passage.supplements(*self.sentences), *overlays(self.sources))
        grafts = self.passage.grafts(self.sentences, trim=not self.keeps_all)
        return (*grafts, *overlays(self.sources)) if self.keeps_all else grafts

    def explanation(self, candidates: Iterable[Attempt] = ()) -> Explanation:
        return Explanation(self.sources, self.chains, self.graph, tuple(candidates))
