"""The options and checks that several subcommands have."""

import random
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from spacy_fusion.errors import FusionError, OptionError

PROGRAM = "spacy-fusion-train"

Inputs = Annotated[
    list[str],
    Argument(help="JSONL or TSV files (may be gzipped), folders of .story files, or hf:NAME[:CONFIG]."),
]
TextField = Annotated[str | None, Option(help="The document's field. [default: article, document or text]")]
SummaryField = Annotated[str | None, Option(help="The summary's field. [default: highlights or summary]")]
Tokenised = Annotated[bool, Option("--tokenised", help="Undo the tokenisation of JSONL rows.")]
Sample = Annotated[int | None, Option(min=1, help="Score this many examples, drawn at random.")]
Seed = Annotated[int, Option(min=0, help="For the sample and the intervals.")]
Exclude = Annotated[
    list[Path] | None,
    Option(help="Drop examples that share a reference sentence with this file. Repeatable."),
]


def sampled(examples: list[Any], size: int | None, seed: int) -> list[Any]:
    return examples if size is None or size >= len(examples) else random.Random(seed).sample(examples, size)


def prepare_outputs(inputs: Sequence[str | Path], outputs: Sequence[Path | None]) -> None:
    taken = {Path(name).resolve() for name in inputs}
    for output in filter(None, outputs):
        if output.resolve() in taken:
            raise OptionError(f"{output} would be overwritten; choose another file to write.")
        if output.is_dir():
            raise OptionError(f"{output} is a folder; name a file to write.")
        output.parent.mkdir(parents=True, exist_ok=True)
        taken.add(output.resolve())


def require_train_extra() -> None:
    for module in ("rapidfuzz", "sacrebleu", "spacy_lookups_data"):
        if find_spec(module) is None:
            raise FusionError(f"{module} is not installed; run `pip install '.[train]'` in spacy-fusion's folder.")
