"""`fit` and `fit-ranking`."""

import shlex
import sys
import tomllib
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from spacy_fusion.cli import BatchSize, Device
from spacy_fusion.errors import OptionError
from spacy_fusion.terminal import say
from spacy_fusion_train.commands.shared import PROGRAM, Sample, Seed, require_train_extra, sampled


def fit(
    recipe: Annotated[str, Argument(help="A built-in recipe, such as finetune or trans-linking, or a TOML file.")],
    output: Annotated[Path, Option("--output", "-o", help="The model folder. A run in it is resumed.")],
    profile: Annotated[str, Option(help="One of the recipe's profiles, such as cpu or gpu.")] = "cpu",
    data: Annotated[Path, Option(help="The folder that the recipe's paths start from.")] = Path(),
    train: Annotated[list[Path] | None, Option(help="Train on this file instead. Repeatable.")] = None,
    validation: Annotated[list[Path] | None, Option(help="Validate on this file instead. Repeatable.")] = None,
    steps: Annotated[int | None, Option(min=1, help="Stop after this many steps.")] = None,
    minutes: Annotated[float | None, Option(help="Stop after this much training time.")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", help="Change a setting, as in training.batch_size=8. Repeatable.")
    ] = None,
) -> None:
    """Train a fuser, selector, checker, entailment model or link ranker. Repeat the command to resume it."""
    from spacy_fusion_train.fit.recipe import load_recipe, overlaid, swept

    # Either flag replaces the recipe's own bounds.
    bounds = {"training": {"steps": steps, "minutes": minutes}} if steps is not None or minutes is not None else {}
    overrides: dict[str, Any] = reduce(overlaid, map(_parse_change, changes or []), bounds)
    for name, paths in (("train", train), ("validation", validation)):
        if paths:
            overrides[name] = [{"path": str(path.resolve())} for path in paths]
    settings = load_recipe(recipe, profile, overrides)

    require_train_extra()
    from spacy_fusion_train.fit.run import fit as fit_recipe
    from spacy_fusion_train.process import tune_process

    tune_process()
    for folder, one_run in list(swept(settings)):
        progress = fit_recipe(one_run, output / folder, data_folder=data, command=shlex.join([PROGRAM, *sys.argv[1:]]))
        say(f"Kept step {progress.best_step} (validation loss {progress.best_loss:.4f}) in {output / folder}.")


def fit_ranking(
    rows: Annotated[list[Path], Argument(help="Rows that the fuser was not trained on.")],
    fuser: Annotated[Path, Option(help="A folder that `fit fuser` or `fit finetune` wrote. It is changed.")],
    sample: Sample = None,
    seed: Seed = 0,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
) -> None:
    """Learn how to rank a fuser's candidates, and store the weights in its folder."""
    require_train_extra()
    from spacy_fusion.fuse.manifest import FORMAT_VERSION, read_fuser_manifest
    from spacy_fusion.fuse.registry import load_fuser
    from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
    from spacy_fusion_train.data.corpus import read_rows
    from spacy_fusion_train.fit.ranker import gather_entries, learn_ranking
    from spacy_fusion_train.process import tune_process

    chosen = sampled([row for row in read_rows(rows) if len(row.sources) > 1], sample, seed)
    tune_process()
    loaded = load_fuser(str(fuser.resolve()), device)
    if not isinstance(loaded, Seq2SeqFuser):
        raise OptionError("The papers' fusers keep their beams' order; name a folder of the default fuser's family.")
    ranking = learn_ranking(chosen, gather_entries(loaded, chosen, batch_size))
    changes = {"format_version": FORMAT_VERSION, "decoding": loaded.decoding.model_copy(update={"ranking": ranking})}
    read_fuser_manifest(fuser).model_copy(update=changes).write(fuser)
    say(f"Learned from {len(chosen):,} rows: {', '.join(f'{name} {weight}' for name, weight in ranking.items())}.")


def _parse_change(change: str) -> dict[str, Any]:
    """Turn "table.key=value" into nested tables. A value that is not TOML is a string."""
    from spacy_fusion_train.fit.recipe import nested

    name, equals, text = change.partition("=")
    if not equals:
        raise OptionError(f"--set {change} has no value; write it as training.batch_size=8.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    return nested(name.strip(), value)
