"""The options and checks that several subcommands have."""

import random
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from spacy_fusion.errors import FusionError, OptionError
from spacy_fusion.files import replacing_file
from spacy_fusion.records import Summary
from spacy_fusion.render.json import render_json
from spacy_fusion.settings import Settings

if TYPE_CHECKING:
    from spacy_fusion_train.evaluate.comparison import Comparison
    from spacy_fusion_train.evaluate.metrics import Judge

PROGRAM = "spacy-fusion-train"

Inputs = Annotated[
    list[str],
    Argument(help="JSONL or TSV files (may be gzipped), folders of .story files, or hf:NAME[:CONFIG]."),
]
TextField = Annotated[str | None, Option(help="The document's field. [default: article, document, text or documents]")]
SummaryField = Annotated[str | None, Option(help="The summary's field. [default: highlights or summary]")]
Tokenised = Annotated[bool, Option("--tokenised", help="Undo the tokenisation of JSONL rows.")]
Sample = Annotated[int | None, Option(min=1, help="Score this many examples, drawn at random.")]
Seed = Annotated[int, Option(min=0, help="For the sample and the intervals.")]
Exclude = Annotated[
    list[Path] | None,
    Option(help="Drop examples that share a reference sentence with this file. Repeatable."),
]
Predictions = Annotated[Path | None, Option(help="Also write each result here, as JSONL.")]
Workers = Annotated[int, Option(min=1, help="Processes to share the cores between.")]
Runs = Annotated[Path, Option(help="Holds a folder for each trained system, named as its recipe.")]
Fusers = Annotated[
    list[str] | None, Option("--fuser", metavar="NAME|DIR", help="Score this, not the paper's systems. Repeatable.")
]
Outputs = Annotated[Path | None, Option(help="Keep each system's outputs here, and reuse them next time.")]
Bf16 = Annotated[bool, Option("--bf16", help="Decode in bfloat16: about twice as fast where it is native.")]


def labelled_fusers(names: Sequence[str]) -> dict[str, str]:
    fusers = {Path(name).name: name for name in names}
    if len(fusers) < len(names):
        raise OptionError("Two fusers' folders have the same name, which labels their rows; rename one.")
    return fusers


def comparison_of(
    fusers: dict[str, str], settings: Settings, seed: int, bf16: bool, outputs: Path | None
) -> "Comparison":
    from spacy_fusion_train.evaluate.comparison import Comparison
    from spacy_fusion_train.process import tune_process

    tune_process()
    return Comparison(fusers, settings.changed(precision="float32"), seed, "bfloat16" if bf16 else "float32", outputs)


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


def write_predictions(path: Path | None, results: Sequence[Summary]) -> None:
    if path is not None:
        with replacing_file(path) as partial:
            partial.write_text("".join(f"{render_json(result)}\n" for result in results), encoding="utf-8")


def require_train_extra() -> None:
    for module in ("rapidfuzz", "sacrebleu", "spacy_lookups_data", "sumy"):
        if find_spec(module) is None:
            raise FusionError(f"{module} is not installed; run `pip install '.[train]'` in spacy-fusion's folder.")


def load_judge(device: str) -> "Judge":
    import torch

    from spacy_fusion.models.device import resolve_device
    from spacy_fusion_train.evaluate.entailment import JUDGE, EntailmentJudge

    return EntailmentJudge(JUDGE, resolve_device(device), torch.float32)
