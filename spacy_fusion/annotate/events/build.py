"""The event graph of a few sentences (Yuan et al. 2021, section 3.1)."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from spacy_fusion.annotate.events.overlap import holds, select_events
from spacy_fusion.graph import Edge, EdgeKind, Event, EventGraph, Node, Part
from spacy_fusion.records import Chain, Mention
from spacy_fusion.vocabulary import MODALS, NEGATIONS, REPORTING_VERBS
from spacy_fusion.words import STOP_WORDS, has_words, words

Pair = tuple[int, int]

_SHORT_NODE = 3  # content words; two longer nodes must share two


def build_graph(sources: Sequence[str], events: Sequence[Event], chains: Sequence[Chain]) -> EventGraph:
    """Events and chains index `sources`. Without events the chains' mentions are the nodes, and there may be none."""
    selection = select_events(events, sources)
    table = _NodeTable()
    edges = [pair for event in selection.events for pair in _predicate_pairs(event, selection.clauses, table)]
    if selection.events:
        for event in events:
            table.add_spans(event)
    else:
        for mention in sorted({mention for chain in chains for mention in chain.mentions}):
            if has_words(text := sources[mention.source][mention.start : mention.end]):
                table.argument(Part(text, (mention,)))
    nodes = tuple(table.nodes)
    kinds: dict[Pair, EdgeKind] = dict.fromkeys(edges, "predicate")
    _join_both_ways(kinds, _coreferent_pairs(nodes, chains), "coreference")
    _join_both_ways(kinds, _entity_pairs(nodes), "entity")
    return EventGraph(nodes, tuple(Edge(*pair, kinds[pair]) for pair in sorted(kinds)), selection.events)


class _NodeTable:
    """Gives each part the place of its node, which it shares with the parts that it merges with."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._places: dict[Hashable, int] = {}

    def argument(self, part: Part) -> int:
        return self._place(_merging_key(part), part, is_predicate=False)

    def predicate(self, event: Event) -> int:
        """One node for each place in the text, or for each event if it is implied."""
        key = ("predicate", event.predicate if event.predicate.spans else event)
        return self._place(key, event.predicate, is_predicate=True)

    def add_spans(self, event: Event) -> None:
        """A dropped event's phrases still belong to the nodes that spell them."""
        for part in event.participants:
            if _merging_key(part) in self._places:
                self.argument(part)

    def _place(self, key: Hashable, part: Part, *, is_predicate: bool) -> int:
        place = self._places.setdefault(key, len(self.nodes))
        if place == len(self.nodes):
            self.nodes.append(Node(part.text, is_predicate, ()))
        node = self.nodes[place]
        self.nodes[place] = replace(node, spans=tuple(sorted({*node.spans, *part.spans})))
        return place


def _merging_key(part: Part) -> Hashable:
    """One "it" or "not" is not another, though it may serve two events."""
    spelling = tuple(words(part.text))
    stays_apart = NEGATIONS.issuperset(spelling[-1:]) and len(spelling) <= 2
    return part if stays_apart or (len(spelling) == 1 and spelling[0] in STOP_WORDS) else spelling


def _predicate_pairs(event: Event, clauses: Mapping[Part, Event], table: _NodeTable) -> list[Pair]:
    """A clause is stood for by its own predicate, so that "said" leads to what was said."""

    def place_of(part: Part) -> int:
        return table.predicate(clauses[part]) if part in clauses else table.argument(part)

    subjects = [place_of(event.subject)] if event.subject else []
    predicate = table.predicate(event)
    pairs = [*((place, predicate) for place in subjects), *((predicate, place_of(part)) for part in event.arguments)]
    return [(start, end) for start, end in pairs if start != end]


def _coreferent_pairs(nodes: Sequence[Node], chains: Iterable[Chain]) -> Iterator[Pair]:
    def holding(mention: Mention) -> list[int]:
        # A mention that takes in a relative clause or an apposition is longer than any node: go by its opening.
        tries = (mention, replace(mention, end=mention.start + 1))
        found = ([place for place, node in enumerate(nodes) if holds(node.spans, [one])] for one in tries)
        return next(filter(None, found), [])

    for chain in chains:
        yield from combinations(sorted({place for mention in chain.mentions for place in holding(mention)}), 2)


def _entity_pairs(nodes: Sequence[Node]) -> Iterator[Pair]:
    contents = list(map(_naming_words, nodes))
    for (place, one), (other_place, other) in combinations(enumerate(contents), 2):
        if len(one & other) >= (2 if min(len(one), len(other)) > _SHORT_NODE else 1):
            yield place, other_place


def _naming_words(node: Node) -> set[str]:
    """That two things "would" happen, or were "said", does not join them; nor does the 3 of "6-3" and "3-0"."""
    naming = {word for word in words(node.text) if len(word) > 1} - STOP_WORDS - NEGATIONS
    return naming - MODALS - REPORTING_VERBS if node.is_predicate else naming


def _join_both_ways(kinds: dict[Pair, EdgeKind], pairs: Iterable[Pair], kind: EdgeKind) -> None:
    """Nodes that are joined already stay as they are, so a predicate edge keeps its direction."""
    for start, end in pairs:
        if (start, end) not in kinds and (end, start) not in kinds:
            kinds[start, end] = kinds[end, start] = kind
