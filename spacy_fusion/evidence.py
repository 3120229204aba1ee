"""The evidence page, with the points of correspondence that it colours."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from spacy_fusion.errors import ModelError
from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_excerpt
from spacy_fusion.records import Chain, Mention, Source, Summary, SummarySentence
from spacy_fusion.render.evidence import render_evidence
from spacy_fusion.render.notebook import render_frame
from spacy_fusion.words import has_words, tidy

# Ranking links takes time in the square of the phrases. Past these limits, only words that recur are coloured.
_MAX_SOURCES, _MAX_CHARACTERS = 6, 1_000


def evidence_page(summaries: Iterable[Summary], loader: Loader | None = None) -> str:
    """One self-contained HTML page that shows each summary beside its documents."""
    has_models = True

    def chains_of(sentence: SummarySentence) -> Sequence[Chain] | None:
        nonlocal has_models
        texts = list(dict.fromkeys(tidy(source.text) for source in sentence.sources))
        if (explanation := sentence.explanation) is not None:
            explained = _cited_chains(explanation.chains, explanation.sources, sentence.sources)
            if explained or set(texts) <= set(explanation.sources):
                return explained
        texts = [text for text in texts if has_words(text) and len(text) <= _MAX_CHARACTERS][:_MAX_SOURCES]
        if len(texts) < 2:
            return ()
        if has_models:
            passage = read_excerpt(texts, None, loader or _default_loader())
            try:
                return _cited_chains(passage.chains(passage.sentences), texts, sentence.sources)
            except ModelError:
                has_models = False  # each further try could wait on the network
        return None

    return render_evidence(summaries, chains_of)


def evidence_frame(summary: Summary) -> str:
    """The page as a fragment of HTML for a notebook."""
    return render_frame(summary, evidence_page([summary]))


@cache
def _default_loader() -> Loader:
    return Loader()


def _cited_chains(chains: Iterable[Chain], texts: Sequence[str], sources: Sequence[Source]) -> list[Chain]:
    """Chains that index the tidied `texts`, made to index the sources that read the same, if they still join two."""
    numbers: dict[str, list[int]] = {}
    for number, source in enumerate(sources):
        numbers.setdefault(tidy(source.text), []).append(number)
    moved = []
    for chain in chains:
        mentions = tuple(
            Mention(number, *_as_given(sources[number].text, one.start, one.end))
            for one in chain.mentions
            for number in numbers.get(texts[one.source], ())
        )
        if len({mention.source for mention in mentions}) > 1:
            moved.append(replace(chain, mentions=mentions))
    return moved


def _as_given(text: str, start: int, end: int) -> tuple[int, int]:
    """The characters of `text` that became `tidy(text)[start:end]`."""
    first, last = (
        bisect_right(range(len(text) + 1), offset, key=lambda at: len(tidy(text[:at]))) - 1 for offset in (start, end)
    )
    return first, first + len(text[first:last].rstrip())
