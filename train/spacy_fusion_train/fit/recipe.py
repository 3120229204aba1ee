"""A recipe: a TOML file that says what to train, on what, and for how long."""

import tomllib
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product, starmap
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from spacy_fusion.errors import OptionError, describe
from spacy_fusion.fuse.manifest import PieceFamily
from spacy_fusion.read.decode import read_text

BUILT_IN = Path(__file__).resolve().parents[1] / "recipes"

Settings = TypeVar("Settings", bound=BaseModel)


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Model(_Table):
    family: Literal["seq2seq", "cross-encoder"] | PieceFamily = "seq2seq"
    base: str = "default"
    revision: str | None = None
    lora_rank: NonNegativeInt = 32  # 0 trains every weight
    dropout: float = Field(default=0.1, ge=0, lt=1)
    config: dict[str, Any] = {}  # settings of the family's config class


class Part(_Table):
    """One file of the training or validation mix, and which of its examples to take."""

    path: str
    limit: PositiveInt | None = None
    skip: NonNegativeInt = 0  # links only: leave out the file's first texts
    repeat: PositiveInt = 1
    min_sources: PositiveInt = 1
    max_sources: PositiveInt = 4
    max_source_words: PositiveInt | None = None
    max_novel_words: NonNegativeInt | None = None
    prose_only: bool = False


class Training(_Table):
    steps: PositiveInt | None = None
    minutes: PositiveFloat | None = None
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-4
    # For a model with a new decoder on BERT, the rate of BERT's weights or adapter, if it is not `learning_rate`.
    pretrained_learning_rate: PositiveFloat | None = None
    warmup_share: float = Field(default=0.05, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.01
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    device: Literal["cpu", "cuda"] = "cpu"
    validate_every: PositiveInt = 100
    checkpoint_every: PositiveInt = 25

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.steps is None and self.minutes is None:
            raise ValueError("set steps or minutes")
        return self


class Recipe(_Table):
    task: Literal["fuser", "selector", "links", "checker", "entailment"]
    seed: NonNegativeInt = 13
    # Where the data came from and on what terms; copied to the model's card.
    data_credit: str = ""
    model: Model = Model()
    train: list[Part] = []
    validation: list[Part] = []
    training: Training
    # Copied into the folder's manifest: `Decoding` or `PieceDecoding` for a fuser, `Selection` for a selector.
    inference: dict[str, Any] = {}
    # For settings named as in "model.config.shared_layer", the values to train with, each into a folder of its own.
    sweep: dict[str, list[Any]] = {}


def load_recipe(name: str, profile: str, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Read a built-in recipe or a file, and lay the profile and then the overrides over it."""
    table = _read_table(name)
    profiles = table.pop("profiles", {"cpu": {}})
    if profile not in profiles:
        raise OptionError(f"The recipe {name} has no profile {profile!r}; use {' or '.join(profiles)}.")
    try:
        return Recipe.model_validate(overlaid(overlaid(table, profiles[profile]), overrides or {}))
    except ValidationError as error:
        raise OptionError(f"The recipe {name} is not valid ({describe(error)}); mend that setting.") from error


def swept(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """Each run of a sweep, with its folder's name. A recipe with no sweep is one run, whose name is empty."""
    for values in product(*recipe.sweep.values()):
        chosen = dict(zip(recipe.sweep, values, strict=True))
        table = reduce(overlaid, starmap(nested, chosen.items()), recipe.model_dump(exclude={"sweep"}))
        try:
            run = Recipe.model_validate(table)
        except ValidationError as error:
            raise OptionError(f"The recipe's [sweep] table is not valid ({describe(error)}); mend it.") from error
        yield ",".join(f"{name.rpartition('.')[2]}={value}" for name, value in chosen.items()), run


def nested(name: str, value: Any) -> dict[str, Any]:
    """Turn "table.key" and its value into tables within tables."""
    table, dot, rest = name.partition(".")
    return {table: nested(rest, value) if dot else value}


def inference_settings(kind: type[Settings], table: Mapping[str, Any]) -> Settings:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        raise OptionError(f"The recipe's [inference] table is not valid ({describe(error)}); mend it.") from error


def overlaid(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(table)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = overlaid(result[key], value) if both_tables else value
    return result


def _read_table(name: str, extending: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A recipe's TOML, laid over that of the recipe which it `extends`."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = Path(name) if Path(name).is_file() else built_in.get(name)
    if path is None:
        raise OptionError(f"Unknown recipe {name!r}; use {', '.join(built_in)} or the path of a TOML file.")
    if path in extending:
        raise OptionError(f"The recipe {name} extends itself; mend `extends`.")
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{path} is not valid TOML ({describe(error)}); mend it.") from error
    parent = table.pop("extends", None)
    return table if parent is None else overlaid(_read_table(str(parent), (*extending, path)), table)
