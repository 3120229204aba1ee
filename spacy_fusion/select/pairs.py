"""Which pairs are worth scoring, and which may be fused."""

from collections.abc import Sequence

from spacy_fusion.records import Sentence
from spacy_fusion.select.similarity import Similarity

SHORTLIST = 8
_CLOSE_IN_MEANING = 0.45
_MAX_PAIR_WORDS = 90


def shortlist_pairs(scores: Sequence[float], size: int = SHORTLIST) -> list[tuple[int, int]]:
    """Pair each of the `size` best sentences with its successor and with the next few of the best.

    A sentence has at most `SHORTLIST` later partners, so the count grows linearly.
    """
    best = sorted(sorted(range(len(scores)), key=lambda index: -scores[index])[:size])
    pairs = {(first, second) for rank, first in enumerate(best) for second in best[rank + 1 : rank + SHORTLIST]}
    pairs.update((first, first + 1) for first in best if first + 1 < len(scores))
    return sorted(pairs)


def are_linked(first: Sentence, second: Sentence, similarity: Similarity) -> bool:
    """Whether one sentence goes on about something in the other. Fusing any other pair invents a relation."""
    if not (_is_fusable(first) and _is_fusable(second)) or first.word_count + second.word_count > _MAX_PAIR_WORDS:
        return False
    if first.section != second.section or first.mentions.pronoun_subject:
        return False
    is_adjacent = second.index == first.index + 1
    if pronoun := second.mentions.pronoun_subject:
        # Anywhere further on, the pronoun is as likely to be someone else.
        return is_adjacent and pronoun in first.mentions.subject_pronouns
    return (
        not second.mentions.subjects.isdisjoint(first.mentions.nouns)
        or (is_adjacent and not first.mentions.subjects.isdisjoint(second.mentions.nouns))
        or similarity(first, second) >= _CLOSE_IN_MEANING
    )


def _is_fusable(sentence: Sentence) -> bool:
    is_speech = sentence.is_speech or sentence.text.startswith(('"', "“"))
    return not (sentence.is_heading or sentence.is_run_on or is_speech or sentence.text.endswith("?"))
