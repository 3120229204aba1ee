"""Sources as word pieces, with their chains and graph nodes as spans of pieces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from spacy_fusion.graph import EventGraph, Node
from spacy_fusion.records import Chain, Mention
from spacy_fusion.words import STOP_WORDS, has_words, straighten_quotes


class PieceSpan(NamedTuple):
    source: int
    start: int
    end: int  # exclusive


@dataclass(frozen=True)
class Word:
    """A word as BERT splits them, each punctuation mark being one; `start` and `end` are characters of its source."""

    ids: tuple[int, ...]
    source: int
    start: int
    end: int
    is_content: bool = True


@dataclass(frozen=True)
class PieceNode:
    spans: tuple[PieceSpan, ...]
    content_words: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True)
class PieceGraph:
    nodes: tuple[PieceNode, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()  # from one node to another


@dataclass(frozen=True)
class Pieces:
    """All the sources in turn, with no separator or special token."""

    ids: tuple[int, ...]
    chains: tuple[tuple[PieceSpan, ...], ...] = ()
    breaks: tuple[int, ...] = ()  # where each source but the first starts
    graph: PieceGraph = PieceGraph()

    @property
    def spans(self) -> tuple[PieceSpan, ...]:
        """Of each whole source."""
        return tuple(PieceSpan(at, *span) for at, span in enumerate(pairwise((0, *self.breaks, len(self.ids)))))

    @property
    def sentences(self) -> list[tuple[int, ...]]:
        return [self.ids[start:end] for _, start, end in self.spans]


def split_words(tokenizer: PreTrainedTokenizerBase, sources: Sequence[str]) -> list[Word]:
    words = []
    for index, source in enumerate(sources):
        encoded = tokenizer(
            straighten_quotes(source),
            add_special_tokens=False,
            split_special_tokens=True,  # a literal "[SEP]" stays text
            return_offsets_mapping=True,
            verbose=False,
        )
        pieces = zip(encoded.word_ids(), encoded["input_ids"], encoded["offset_mapping"], strict=True)
        for _, group in groupby(pieces, key=lambda piece: piece[0]):
            _, ids, offsets = zip(*group, strict=True)
            start, end = offsets[0][0], offsets[-1][1]
            text = source[start:end].lower()
            words.append(Word(ids, index, start, end, has_words(text) and text not in STOP_WORDS))
    return words


def to_pieces(words: Sequence[Word], chains: Iterable[Chain] = (), graph: EventGraph | None = None) -> Pieces:
    """A mention grows to whole words, so that no marker can split one."""
    starts = [0, *accumulate(len(word.ids) for word in words)]
    by_source = {source: list(found) for source, found in groupby(range(len(words)), key=lambda at: words[at].source)}

    def covered(mention: Mention) -> list[int]:
        found = by_source.get(mention.source, ())
        return [index for index in found if words[index].start < mention.end and mention.start < words[index].end]

    def spans(groups: Iterable[Sequence[int]]) -> tuple[PieceSpan, ...]:
        found = {PieceSpan(words[one[0]].source, starts[one[0]], starts[one[-1] + 1]) for one in groups if one}
        return tuple(sorted(found))

    def piece_node(node: Node) -> PieceNode:
        groups = list(map(covered, node.spans))
        content = (words[index].ids for group in groups for index in group if words[index].is_content)
        return PieceNode(spans(groups), tuple(dict.fromkeys(content)))

    graph = graph or EventGraph()
    found = (spans(map(covered, chain.mentions)) for chain in chains)
    return Pieces(
        tuple(piece for word in words for piece in word.ids),
        tuple(chain for chain in found if len({span.source for span in chain}) > 1),
        tuple(starts[indices[0]] for indices in by_source.values())[1:],
        PieceGraph(tuple(map(piece_node, graph.nodes)), tuple((edge.start, edge.end) for edge in graph.edges)),
    )
