"""What a file yields: one row for a document, or one for each record of a batch."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Row:
    """`place` names a record's file and line; None stands for a whole file. An `error` says where it is itself."""

    place: str | None
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


def longest_row(limit: int) -> int:
    """The most that is held of one record: JSON takes up to 12 characters to escape one, and a row has other fields."""
    return 12 * limit + (1 << 24)
