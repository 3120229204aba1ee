"""Places in the sources, which chains and events are made of."""

from dataclasses import dataclass
from typing import Literal

ChainKind = Literal["nominal", "pronominal", "common-noun", "repetition", "event"]


@dataclass(frozen=True, order=True)
class Mention:
    """Characters `start` to `end` of the text numbered `source`."""

    source: int
    start: int
    end: int


@dataclass(frozen=True)
class Chain:
    """A point of correspondence: mentions of one thing or event. One that a user supplied has no `kind`."""

    mentions: tuple[Mention, ...]
    kind: ChainKind | None = None
    confidence: float = 1.0
