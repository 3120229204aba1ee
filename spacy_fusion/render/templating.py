"""The templates, with the helpers that their shared parts call."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from jinja2 import Environment, PackageLoader, StrictUndefined

from spacy_fusion.records import Chain, Mention
from spacy_fusion.render import drawing
from spacy_fusion.render.explanation import mention_texts
from spacy_fusion.render.text import printable


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("spacy_fusion.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        hue=hue, mention_texts=mention_texts, stretches=_stretches, chain_within=_chain_within, drawing=drawing
    )
    return environment


def hue(chain: int) -> int:
    """Steps of the golden angle keep any few chains far apart in colour."""
    return (45 + chain * 137) % 360


def _stretches(text: str, source: int, chains: Sequence[Chain]) -> Iterator[tuple[str, int | None]]:
    """The text in pieces, each with the chain of the shortest mention that covers it."""
    mentions = [(one, at) for at, chain in enumerate(chains) for one in chain.mentions if one.source == source]
    cuts = {0, len(text), *(bound for one, _ in mentions for bound in (one.start, one.end))}
    for start, end in pairwise(sorted(cuts)):
        covering = [(one.end - one.start, at) for one, at in mentions if one.start <= start < one.end]
        yield text[start:end], min(covering)[1] if covering else None


def _chain_within(spans: Sequence[Mention], chains: Sequence[Chain]) -> int | None:
    """The best chain that has a mention inside one of the spans."""
    for number, chain in enumerate(chains):
        for one in chain.mentions:
            if any(span.source == one.source and span.start <= one.start and one.end <= span.end for span in spans):
                return number
    return None
