"""The encoder's input: control tags and sources. Training and inference both build it here.

Left alone, a model trained on news highlights copies one source and invents details. So each training
row is tagged with what its target did, and inference asks for what we want:

    <s>exact prose some: FIRST SOURCE</s>few: SECOND SOURCE</s>
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from spacy_fusion.models.pieces import Pieces
from spacy_fusion.words import content_stems, exclusive_stems, straighten_quotes

# How many of the target's content words are in no source: none, one or two, more.
Wording = Literal["exact", "close", "free"]
# Whether the target is a whole sentence that reads alone.
Tone = Literal["prose", "headline"]
# How many content words the target takes from one source and no other.
Share = Literal["skip", "few", "some", "more", "most", "all"]

SHARE_LIMITS: dict[Share, int] = {"skip": 1, "few": 3, "some": 5, "more": 8, "most": 11}
_NEARLY_ALL = 0.85


@dataclass(frozen=True)
class Controls:
    wording: Wording
    tone: Tone
    shares: tuple[Share, ...]


def share_for(taken: int, available: int) -> Share:
    if taken and taken >= _NEARLY_ALL * available:
        return "all"
    return next((share for share, limit in SHARE_LIMITS.items() if taken <= limit), "most")


def observed_controls(sources: Sequence[str], target: str, tone: Tone) -> Controls:
    """The tags that describe how `target` was written from `sources`."""
    used = content_stems(target)
    novel = len(used - content_stems(" ".join(sources)))
    wording: Wording = "exact" if novel == 0 else "close" if novel <= 2 else "free"
    shares = tuple(share_for(len(own & used), len(own)) for own in exclusive_stems(sources))
    return Controls(wording, tone, shares)


def encode_prompt(pieces: Pieces, sources: Sequence[str], controls: Controls) -> list[int]:
    ids = pieces.opening
    header = f"{controls.wording} {controls.tone} "
    for source, share in zip(sources, controls.shares, strict=True):
        ids += [*pieces.encode(straighten_quotes(f"{header}{share}: {source}")), pieces.end_id]
        header = ""
    return ids


def encode_target(pieces: Pieces, target: str) -> list[int]:
    # The leading space makes the first word the same token that it is inside a source.
    return [*pieces.opening, *pieces.encode(straighten_quotes(f" {target}")), pieces.end_id]
