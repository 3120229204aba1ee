"""`checker.json`: a checker's kind, its base model, and how much it reads."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from spacy_fusion.errors import describe
from spacy_fusion.files import damaged_folder, read_manifest, write_json
from spacy_fusion.models.hub import Base

FORMAT_VERSION = 1
CHECKER_MANIFEST = "checker.json"

CheckerKind = Literal["sentence", "prefix"]


class Reading(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: CheckerKind = "sentence"
    max_source_tokens: PositiveInt = 256
    max_claim_tokens: PositiveInt = 128


class CheckerManifest(BaseModel):
    format_version: int = FORMAT_VERSION
    base: Base | None = None  # None when the folder holds the whole model
    reading: Reading

    @classmethod
    def read(cls, folder: Path) -> "CheckerManifest":
        try:
            return cls.model_validate(read_manifest(folder / CHECKER_MANIFEST, FORMAT_VERSION))
        except ValidationError as error:
            raise damaged_folder(folder, f"{CHECKER_MANIFEST}: {describe(error)}") from error

    def write(self, folder: Path) -> None:
        write_json(folder / CHECKER_MANIFEST, self.model_dump())
