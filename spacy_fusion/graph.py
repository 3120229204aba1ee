"""Events, and the graph that joins them (Yuan et al. 2021, section 3.1)."""

from dataclasses import dataclass
from typing import Literal

from spacy_fusion.spans import Mention

EdgeKind = Literal["predicate", "entity", "coreference"]


@dataclass(frozen=True)
class Part:
    """A predicate or an argument. It may be broken in pieces, or implied, like the "is" of an apposition."""

    text: str
    spans: tuple[Mention, ...]


@dataclass(frozen=True)
class Event:
    subject: Part | None
    predicate: Part
    arguments: tuple[Part, ...]

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*([self.subject] if self.subject else []), self.predicate, *self.arguments)

    @property
    def participants(self) -> tuple[Part, ...]:
        return (self.subject, *self.arguments) if self.subject else self.arguments


@dataclass(frozen=True)
class Node:
    text: str
    is_predicate: bool
    spans: tuple[Mention, ...]  # of every part that was merged into it


@dataclass(frozen=True)
class Edge:
    """From one node to another, by their places. A two-way edge is two of these."""

    start: int
    end: int
    kind: EdgeKind


@dataclass(frozen=True)
class EventGraph:
    """It may have no nodes at all."""

    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    events: tuple[Event, ...] = ()
