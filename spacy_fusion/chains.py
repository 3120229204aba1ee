"""Chains of mentions that a user supplies, checked and moved between texts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from spacy_fusion.errors import InputError
from spacy_fusion.records import Chain, Mention, Sentence
from spacy_fusion.words import tidy

_EXAMPLE = '[[{"source": 0, "start": 0, "end": 9}, {"source": 1, "start": 0, "end": 2}]]'


def read_chains(given: Any, texts: Sequence[str]) -> tuple[Chain, ...] | None:
    """None stays None, and asks for ours. A mention of a lone text may leave out `source`."""
    if given is None:
        return None
    if not isinstance(given, list | tuple) or not all(isinstance(chain, list | tuple) for chain in given):
        raise InputError(f"chains must be a list of lists of mentions, as in {_EXAMPLE}.")
    return tuple(
        Chain(tuple(sorted(_mention(mention, texts, number) for mention in chain)))
        for number, chain in enumerate(given)
    )


def chains_among(chains: Iterable[Chain], sentences: Sequence[Sentence], sources: Sequence[int]) -> tuple[Chain, ...]:
    """The chains that join `sentences`, indexing their tidied texts. `sources` numbers the text that each lies in."""

    def moved(chain: Chain) -> Chain:
        mentions = [
            Mention(at, mention.start - one.start, min(mention.end, one.end) - one.start)
            for at, (one, source) in enumerate(zip(sentences, sources, strict=True))
            for mention in chain.mentions
            if mention.source == source and mention.start < one.end and one.start < mention.end
        ]
        return replace(chain, mentions=tuple(mentions))

    joining = (chain for chain in map(moved, chains) if len({mention.source for mention in chain.mentions}) > 1)
    return tidied_chains(joining, [sentence.visible for sentence in sentences])


def tidied_chains(chains: Iterable[Chain], texts: Sequence[str]) -> tuple[Chain, ...]:
    """Chains that index `texts`, made to index `tidy` of each."""

    def moved(mention: Mention) -> Mention:
        text = texts[mention.source]
        end = len(tidy(text[: mention.end]))
        return Mention(mention.source, end - len(tidy(text[max(0, mention.start) : mention.end])), end)

    def visible(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
        return tuple(mention for mention in map(moved, mentions) if mention.start < mention.end)

    return tuple(replace(chain, mentions=visible(chain.mentions)) for chain in chains)


def _mention(given: object, texts: Sequence[str], chain: int) -> Mention:
    fields = {"source": 0 if len(texts) == 1 else None, **given} if isinstance(given, Mapping) else {}
    values: list[Any] = [fields.get(name) for name in ("source", "start", "end")]
    if not all(isinstance(value, Integral) and not isinstance(value, bool) for value in values):
        raise InputError(
            f"Chain {chain} has a mention without whole numbers for source, start and end; see {_EXAMPLE}."
        )
    source, start, end = map(int, values)
    if not 0 <= source < len(texts):
        raise InputError(f"Chain {chain} names source {source}; the sources are numbered 0 to {len(texts) - 1}.")
    if not 0 <= start < end <= len(texts[source]):
        raise InputError(
            f"Chain {chain} points outside the text: {start} to {end} is no span of source {source}'s "
            f"{len(texts[source])} characters."
        )
    return Mention(source, start, end)
