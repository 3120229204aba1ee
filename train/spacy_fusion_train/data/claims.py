"""Claims that a checker learns from, and their stored form: a line for each row, with its sources once."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from spacy_fusion_train.data.records import read_lines

CLAIMS_FORMAT_VERSION = 1

Kind = Literal["entity", "number", "date", "pronoun", "negation added", "negation removed"]
Origin = Literal["reference", "source"]


class ClaimPair(BaseModel):
    """A faithful claim and its twin, which differs by one edit. So nothing but the edit tells the labels apart."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    origin: Origin
    kind: Kind
    faithful: str
    corrupt: str
    # Characters of `corrupt`: where the edit starts, and the first that shows a reader of prefixes that it is wrong.
    edit_start: NonNegativeInt
    wrong_from: NonNegativeInt

    @model_validator(mode="after")
    def _points_into_the_claim(self) -> Self:
        if not self.edit_start <= self.wrong_from < len(self.corrupt):
            raise ValueError("edit_start and then wrong_from must lie in the corrupt claim")
        return self


class ClaimRow(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = CLAIMS_FORMAT_VERSION
    sources: tuple[str, ...] = Field(min_length=1)
    pairs: tuple[ClaimPair, ...]


def read_claims(path: Path) -> Iterator[ClaimRow]:
    return read_lines(path, ClaimRow, CLAIMS_FORMAT_VERSION, kind="a row of claims", command="corrupt")
