"""`fuser.json`: a fuser's family, its base model, and how it decodes."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from spacy_fusion.errors import describe
from spacy_fusion.files import damaged_folder, read_manifest, write_json
from spacy_fusion.fuse.prompt import Share, Tone, Wording
from spacy_fusion.fuse.ranking import Signal
from spacy_fusion.models.hub import Base
from spacy_fusion.models.shipped import FUSER_MANIFEST

FORMAT_VERSION = 2

PieceFamily = Literal["unilm", "pointer", "event-graph", "bertsum"]


class Decoding(BaseModel):
    """What inference asks an encoder-decoder for; `prompt.py` explains the tags."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    wording: Wording = "exact"
    tone: Tone = "prose"
    single_share: Share = "most"
    group_share: Share = "some"
    # Further ways to ask for a group, each a share of the first source and a share of every later one.
    other_shares: tuple[tuple[Share, Share], ...] = ()
    grafts: bool = False  # whether rewrites made from the parse compete with the model's
    # What the checks ask of the model's own candidates: where they must be whole cuts and joins, and their support.
    plain_edits: Literal["never", "singles", "always"] = "never"
    min_support: float = 0.0
    ranking: dict[Signal, float] = {}  # with none, the beams come in their order and the grafts after them
    # Sources that are no longer than this together lose nothing.
    keep_all_words: int = 0
    beams: PositiveInt = 4
    length_penalty: float = 1.0  # higher ranks longer beams first
    max_source_tokens: PositiveInt = 384
    max_target_tokens: PositiveInt = 96


class PieceDecoding(BaseModel):
    """How the papers' models search. But for the window, the defaults are those of Lebanoff et al."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    beams: PositiveInt = 5
    block_trigrams: bool = True
    min_target_tokens: NonNegativeInt = 10
    max_target_tokens: PositiveInt = 40
    max_source_tokens: PositiveInt = 256


class _Stored(BaseModel):
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        write_json(folder / FUSER_MANIFEST, self.model_dump())


class Seq2SeqManifest(_Stored):
    family: Literal["seq2seq"] = "seq2seq"
    base: Base | None = None  # None when the folder holds the whole model
    decoding: Decoding = Decoding()


class PieceManifest(_Stored):
    family: PieceFamily
    base: Base | None = None
    # Laid over the base's config. A whole model has these in its own config.json.
    config: dict[str, Any] = {}
    decoding: PieceDecoding = PieceDecoding()


Manifest = Seq2SeqManifest | PieceManifest


def read_fuser_manifest(folder: Path) -> Manifest:
    by_family: TypeAdapter[Manifest] = TypeAdapter(Annotated[Manifest, Field(discriminator="family")])
    try:
        return by_family.validate_python(read_manifest(folder / FUSER_MANIFEST, FORMAT_VERSION))
    except ValidationError as error:
        raise damaged_folder(folder, f"{FUSER_MANIFEST}: {describe(error)}") from error
