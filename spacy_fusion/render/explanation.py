"""Explanations as text for a terminal."""

from collections.abc import Iterator
from itertools import groupby

from spacy_fusion.explanation import Explanation
from spacy_fusion.records import Chain, Summary
from spacy_fusion.render.text import printable


def explained(summary: Summary) -> Iterator[tuple[str, Explanation]]:
    """Each explanation, after the text that it explains. The sources of a refused fusion share one."""
    for explanation, sentences in groupby(summary.sentences, key=lambda sentence: sentence.explanation):
        if explanation is not None:
            yield " ".join(sentence.text for sentence in sentences), explanation


def mention_texts(explanation: Explanation, chain: Chain) -> list[str]:
    return [explanation.sources[one.source][one.start : one.end] for one in chain.mentions]


def render_explanations(summary: Summary) -> str:
    if summary.error is not None:
        return printable(f"Error: {summary.error}")
    return "\n\n".join("\n".join(map(printable, _lines(*parts))) for parts in explained(summary))


def _lines(text: str, explanation: Explanation) -> Iterator[str]:
    graph = explanation.graph
    names = [f"[{number}] {node.text}" for number, node in enumerate(graph.nodes)]
    one_way = [edge for edge in graph.edges if edge.kind == "predicate"]
    two_way = [edge for edge in graph.edges if edge.kind != "predicate" and edge.start < edge.end]
    sections = {
        "Sources": [f"{number}  {source}" for number, source in enumerate(explanation.sources)],
        "Points of correspondence": [
            f"{chain.kind or 'supplied'}, {chain.confidence:.2f}: {' = '.join(mention_texts(explanation, chain))}"
            for chain in explanation.chains
        ],
        "Events": [" | ".join(part.text for part in event.parts) for event in graph.events],
        "Event graph": [f"{names[edge.start]} -> {names[edge.end]}" for edge in one_way]
        + [f"{names[edge.start]} <-> {names[edge.end]}  ({edge.kind})" for edge in two_way],
        "Candidates": [
            f"{one.text}  (refused: {one.refusal})".lstrip() if one.refusal else one.text
            for one in explanation.candidates
        ],
    }
    yield text
    for heading, lines in sections.items():
        yield f"  {heading}"
        yield from (f"    {line}" for line in lines or ["none"])
