"""How one sentence came about: what its sources share, their event graph, and what the fuser proposed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from spacy_fusion.graph import EventGraph
from spacy_fusion.spans import Chain


@dataclass(frozen=True)
class Attempt:
    """A rewrite that the fuser proposed. `refusal` says why it could not be used; None if it could."""

    text: str
    refusal: str | None = None


@dataclass(frozen=True)
class Explanation:
    """Every offset in it counts characters of one of `sources`, which are the sentences as the fuser read them."""

    sources: tuple[str, ...]
    chains: tuple[Chain, ...]
    graph: EventGraph
    candidates: tuple[Attempt, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return dict(_adapter().dump_python(self, mode="json"))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**vars(_adapter().validate_python(stored)))


@cache
def _adapter() -> Any:
    from pydantic import TypeAdapter  # which `--help` should not wait for

    return TypeAdapter(Explanation)
