"""Where an event graph's boxes and lines go. Predicate edges run from left to right."""

import textwrap
from collections import Counter
from dataclasses import dataclass

from spacy_fusion.graph import Edge, EventGraph

BOX_WIDTH, LINE_HEIGHT = 150, 16
_LINE_CHARACTERS = 21
_PADDING, _COLUMN_GAP, _ROW_GAP, _MARGIN = 8, 56, 18, 12


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    lines: list[str]

    @property
    def height(self) -> int:
        return LINE_HEIGHT * len(self.lines) + 2 * _PADDING

    @property
    def middle(self) -> int:
        return self.y + self.height // 2


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]  # one for each node
    lines: list[tuple[Edge, str]]  # with its SVG path; a two-way edge comes once
    width: int
    height: int


def draw(graph: EventGraph) -> Drawing:
    boxes: list[Box] = []
    filled: Counter[int] = Counter()
    for number, (node, column) in enumerate(zip(graph.nodes, _columns(graph), strict=True)):
        # No higher than the last node that leads to it, so that each event reads along a row.
        leading = [
            boxes[one.start].y for one in graph.edges if one.kind == "predicate" and one.start < one.end == number
        ]
        top = max(_MARGIN, filled[column], *leading) if column else max([_MARGIN, *filled.values()])
        lines = textwrap.wrap(node.text, _LINE_CHARACTERS) or [""]
        boxes.append(box := Box(_MARGIN + column * (BOX_WIDTH + _COLUMN_GAP), top, lines))
        filled[column] = box.y + box.height + _ROW_GAP
    drawn = [edge for edge in graph.edges if edge.kind == "predicate" or edge.start < edge.end]
    return Drawing(
        boxes,
        [(edge, _path(boxes[edge.start], boxes[edge.end])) for edge in drawn],
        max((box.x for box in boxes), default=0) + BOX_WIDTH + _COLUMN_GAP,
        max(filled.values(), default=0),
    )


def _columns(graph: EventGraph) -> list[int]:
    """The longest way to each node by edges from earlier nodes; merged nodes can make cycles of the rest."""
    columns = [0] * len(graph.nodes)
    for edge in sorted(graph.edges, key=lambda edge: edge.end):
        if edge.kind == "predicate" and edge.start < edge.end:
            columns[edge.end] = max(columns[edge.end], columns[edge.start] + 1)
    return columns


def _path(start: Box, end: Box) -> str:
    """A curve between the facing sides of two boxes, or round the right of two in one column."""
    bend = _COLUMN_GAP * 2 // 3
    (x1, reach1), (x2, reach2) = (
        (box.x + BOX_WIDTH, bend) if box.x <= other.x else (box.x, -bend) for box, other in ((start, end), (end, start))
    )
    return f"M{x1} {start.middle} C{x1 + reach1} {start.middle} {x2 + reach2} {end.middle} {x2} {end.middle}"
