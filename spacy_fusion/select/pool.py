"""What one summary, or one section of it, is chosen from."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from spacy_fusion.records import Candidate, Sentence
from spacy_fusion.select.budget import TYPICAL_REWRITE_WORDS
from spacy_fusion.select.context import is_byline_or_caption

_MOSTLY = 2 / 3


@dataclass(frozen=True)
class Lengths:
    """Of sentences, in words."""

    short: int = 14  # a single sentence this short has nothing to spare
    typical: int = TYPICAL_REWRITE_WORDS
    preferred: int = 26  # of a rewrite; with no limit, two whole sentences joined by "and" often win


@dataclass(frozen=True)
class Pool:
    candidates: Sequence[Candidate]
    redundancy_weight: float
    # Where each sentence would stand in the summary; by default, where it does in its document.
    places: Mapping[Sentence, int] = field(default_factory=dict)
    kept_whole: Set[Sentence] = frozenset()
    # Wanted even if they lean on a sentence that is left out.
    essential: Set[Sentence] = frozenset()
    # The other sides of a conflict, which overlap a sentence without repeating it.
    rivals: Mapping[Sentence, Set[Sentence]] = field(default_factory=dict)
    focus: frozenset[str] = frozenset()  # stems that a rewrite must not lose
    lengths: Lengths = field(default_factory=Lengths)


def without_titles(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """A selector sees no titles, so that a text scores the same with and without them."""
    return _unless_mostly(sentences, [sentence.is_title for sentence in sentences])


def without_asides(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """Headings, bylines and captions are left out, unless the text is mostly such lines, as a list of notes is."""
    return _unless_mostly(sentences, [one.is_heading or is_byline_or_caption(one) for one in sentences])


def without_scraps(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """A list item may answer a query as well as any sentence, but a label, a byline or a caption does not."""
    return _unless_mostly(
        sentences, [(one.is_heading and len(one.stems) < 2) or is_byline_or_caption(one) for one in sentences]
    )


def _unless_mostly(sentences: Sequence[Sentence], are_dropped: Sequence[bool]) -> Sequence[Sentence]:
    kept = [sentence for sentence, is_dropped in zip(sentences, are_dropped, strict=True) if not is_dropped]
    kept_words, all_words = (sum(sentence.word_count for sentence in some) for some in (kept, sentences))
    return sentences if all_words - kept_words > _MOSTLY * all_words else kept
