"""One story's sentences, gathered into those that say the same, and the conflicts among them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations

import numpy as np

from spacy_fusion.merge.claims import Claim, disagreements
from spacy_fusion.merge.stories import Report, connected
from spacy_fusion.merge.worth import worth_of
from spacy_fusion.records import ConflictKind, Sentence
from spacy_fusion.words import words

# Cosines: above the first, two sentences may tell of one thing, and above the second, say the same of it.
_RELATED = 0.55
_SAME = 0.7
_MIN_OVERLAP = 0.45
_BLOCK = 2048  # rows of a similarity matrix at a time

# Whether a model finds that two sentences contradict each other; None where there is no model to ask.
Contradicts = Callable[[str, str], bool | None]


@dataclass(frozen=True)
class Cluster:
    members: tuple[Sentence, ...]  # the one that speaks for them first
    worth: float


@dataclass(frozen=True)
class Dispute:
    kind: ConflictKind
    sides: tuple[Sentence, ...]


def find_clusters(story: Sequence[Report], contradicts: Contradicts) -> tuple[list[Cluster], list[Dispute]]:
    claims = [Claim(sentence) for report in story for sentence in report.sentences]
    disputed: defaultdict[ConflictKind, list[tuple[int, int]]] = defaultdict(list)
    alike: defaultdict[int, list[int]] = defaultdict(list)
    for first, second, cosine in _counterparts(story):
        one, other = claims[first], claims[second]
        kinds = list(disagreements(one, other))
        for kind in kinds:
            disputed[kind].append((first, second))
        is_alike = cosine >= _SAME and one.overlap(other) >= _MIN_OVERLAP and not one.is_elsewhere_than(other)
        if not kinds and (is_alike or one.sentence.text == other.sentence.text):
            alike[first].append(second)
            alike[second].append(first)

    rivals = {frozenset(pair) for pairs in disputed.values() for pair in pairs}
    worth = worth_of(story)
    clusters: list[Cluster] = []
    free = set(range(len(claims)))
    # Each member is compared with its leader, so that a chain of small differences cannot join two claims.
    for leader in sorted(free, key=lambda at: (-worth[at], at)):
        if leader not in free:
            continue
        members = [leader]
        for at in alike[leader]:
            if at in free and not any(frozenset((at, member)) in rivals for member in members):
                if _agree(claims[leader], claims[at], contradicts):
                    members.append(at)
                elif claims[leader].is_close_to(claims[at]) and _contradict(claims[leader], claims[at], contradicts):
                    disputed["contradiction"].append((leader, at))
        free.difference_update(members)
        clusters.append(Cluster(tuple(claims[at].sentence for at in members), worth[leader]))

    disputes = [
        Dispute(kind, tuple(claims[at].sentence for at in sides))
        for kind, pairs in disputed.items()
        for sides in connected(len(claims), pairs)
        if len(sides) > 1
    ]
    return clusters, disputes


def _counterparts(story: Sequence[Report]) -> Iterator[tuple[int, int, float]]:
    """Sentences of two documents that are each other's closest. A report's "4 in May" is no rival to "6 in June"."""
    starts = [0, *accumulate(len(report.sentences) for report in story)]
    for first, second in combinations(range(len(story)), 2):
        forward, cosines = _closest(story[first], story[second])
        backward, _ = _closest(story[second], story[first])
        for at, (other, cosine) in enumerate(zip(forward, cosines, strict=True)):
            if backward[other] == at and cosine >= _RELATED:
                yield starts[first] + at, starts[second] + other, cosine


def _closest(report: Report, other: Report) -> tuple[list[int], list[float]]:
    closest, cosines = [], []
    for start in range(0, len(report.vectors), _BLOCK):
        block = np.round(report.vectors[start : start + _BLOCK] @ other.vectors.T, 5)  # [block, other's sentences]
        closest += block.argmax(1).tolist()
        cosines += block.max(1).tolist()
    return closest, cosines


def _agree(first: Claim, second: Claim, contradicts: Contradicts) -> bool:
    """With no model, only a sentence with no word of its own is safe: the word may be "fell" for "rose"."""
    one, other = first.sentence, second.sentence
    if words(one.text) == words(other.text):
        return True
    if (verdict := contradicts(one.text, other.text)) is None:
        return one.facts <= other.facts or other.facts <= one.facts
    return not verdict


def _contradict(first: Claim, second: Claim, contradicts: Contradicts) -> bool:
    texts = first.sentence.text, second.sentence.text
    return bool(contradicts(*texts) and contradicts(*reversed(texts)))
