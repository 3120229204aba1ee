"""Rewrites of sentences that tell the same: one is kept, and what the others add is slipped into it."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import reduce

from spacy_fusion.words import content_stems, stem, words

_MIN_SHARED = 3  # content words; with fewer, a match is as likely to be chance
_MIN_ANCHOR = 3  # matching words next to an addition; a lone phrase may play another part in each sentence


def overlays(texts: Sequence[str]) -> list[str]:
    """Each source with the others' additions, and each as it is. The checks refuse those that lose a fact."""
    stems = list(map(content_stems, texts))
    if len(texts) < 2 or len(frozenset.intersection(*stems)) < _MIN_SHARED:
        return []
    laid = (reduce(_overlaid, [*texts[:at], *texts[at + 1 :]], base) for at, base in enumerate(texts))
    return list(dict.fromkeys([*texts, *laid]))


def _overlaid(base: str, other: str) -> str:
    ours, theirs = base.removesuffix(".").split(), other.removesuffix(".").split()
    known = content_stems(base)
    spans = SequenceMatcher(None, _keys(ours), _keys(theirs), autojunk=False).get_opcodes()
    merged = list(ours)
    # From the end, so that earlier positions still hold.
    for at, (kind, start, end, their_start, their_end) in reversed(list(enumerate(spans))):
        old, new = (content_stems(" ".join(part)) for part in (ours[start:end], theirs[their_start:their_end]))
        neighbours = spans[max(0, at - 1) : at] + spans[at + 1 : at + 2]
        anchor = [token for _, first, last, *_ in neighbours for token in ours[first:last]]
        is_addition = kind == "insert" or (kind == "replace" and bool(old) and old < new)
        # An addition that mostly repeats the base is the same fact in another order.
        if is_addition and len(anchor) >= _MIN_ANCHOR and len(new - known) > len(new - old & known):
            # The word on each side comes along, for its comma or its capital.
            before, after = int(start > 0), int(end < len(ours))
            merged[start - before : end + after] = theirs[their_start - before : their_end + after]
    if merged == ours:
        return base
    text = " ".join(merged)
    return text if text.endswith((".", "?", "!", '."', ".”")) else f"{text}."


def _keys(tokens: Sequence[str]) -> list[str]:
    return [" ".join(map(stem, words(token))) for token in tokens]
