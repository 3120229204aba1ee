"""Claims that a checker learns from, and their stored form: a line for each row, with its sources once."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError, model_validator

from spacy_fusion.errors import InputError, describe
from spacy_fusion.read.decode import numbered_lines, open_bytes, parse_row
from spacy_fusion_train.data.records import check_version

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
    with open_bytes(path) as stream:
        for number, line in numbered_lines(stream):
            place = f"{path}, line {number}"
            fields = parse_row(line, place)
            check_version(fields, CLAIMS_FORMAT_VERSION, place)
            try:
                yield ClaimRow.model_validate(fields)
            except ValidationError as error:
                raise InputError(
                    f"{place} is not a row of claims ({describe(error)}); write them with `spacy-fusion-train corrupt`."
                ) from error
