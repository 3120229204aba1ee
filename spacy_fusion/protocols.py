"""The replaceable parts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.records import Candidate, Proposal, Request, Sentence


@runtime_checkable
class Selector(Protocol):
    @property
    def redundancy_weight(self) -> float:
        """What a wholly redundant candidate loses, the best score being 1. Zero takes the ranking as it stands."""
        ...

    def rank(self, sentences: Sequence[Sentence], *, expected: int, pairs: bool) -> list[Candidate]:
        """Score one document's candidates for a summary of about `expected` sentences."""
        ...

    def save(self, folder: Path) -> None:
        """Write whatever weights the selector has."""
        ...


class Encoder(Protocol):
    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """[texts, width], of unit length."""
        ...


@runtime_checkable
class Fuser(Protocol):
    def propose(self, requests: Sequence[Request], *, batch_size: int) -> list[list[Proposal]]:
        """At least one proposal for each request, the best first."""
        ...

    def save(self, folder: Path) -> None:
        """Write whatever weights the fuser has, so that loading needs no download."""
        ...


@runtime_checkable
class GraftingFuser(Fuser, Protocol):
    """A fuser that ranks rewrites made from the parse beside its own."""

    @property
    def takes_grafts(self) -> bool: ...


@runtime_checkable
class ParsingFuser(Fuser, Protocol):
    """A fuser whose requests carry what the parse says of their sources."""

    @property
    def reads_chains(self) -> bool: ...


@runtime_checkable
class GraphFuser(ParsingFuser, Protocol):
    @property
    def reads_graph(self) -> bool: ...
