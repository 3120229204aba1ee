"""From a recipe to a model folder with its card."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import torch

from spacy_fusion.errors import OptionError
from spacy_fusion.files import filling_folder
from spacy_fusion.read.decode import open_bytes
from spacy_fusion_train.fit.card import examples_seen, write_card
from spacy_fusion_train.fit.checker import CheckerTask
from spacy_fusion_train.fit.checkpoint import Checkpoint, Progress
from spacy_fusion_train.fit.cross_encoder import CrossEncoderTask
from spacy_fusion_train.fit.entailment import EntailmentTask
from spacy_fusion_train.fit.links import LinksTask
from spacy_fusion_train.fit.loop import make_accelerator, train
from spacy_fusion_train.fit.pretrained import base_folder
from spacy_fusion_train.fit.recipe import Recipe
from spacy_fusion_train.fit.selector import SelectorTask, rank_article
from spacy_fusion_train.fit.selector_rewrites import rewrites_task
from spacy_fusion_train.fit.seq2seq import Seq2SeqTask
from spacy_fusion_train.fit.task import Task
from spacy_fusion_train.fit.uncased import UncasedTask

logger = logging.getLogger(__name__)

CHECKPOINT = "checkpoint.pt"


def fit(recipe: Recipe, output: Path, *, data_folder: Path, command: str) -> Progress:
    """Train into `output`, resuming the run there if it is this one. `command` goes on the card."""
    for name, parts in (("train", recipe.train), ("validation", recipe.validation)):
        if not parts:
            raise OptionError(f"The recipe names no {name} data; pass --{name} FILE.")
    checkpoint = Checkpoint(output / CHECKPOINT, _digest(recipe, data_folder))
    if not checkpoint.path.exists() and output.exists() and any(output.glob("[!.]*")):
        raise OptionError(f"{output} holds files and no checkpoint; choose a new --output, so that none is lost.")
    accelerator = make_accelerator(recipe.training)

    torch.manual_seed(recipe.seed)
    task = _make_task(recipe, data_folder)
    earlier_examples = examples_seen(base_folder(recipe.model)) if recipe.task in ("fuser", "checker") else None
    output.mkdir(parents=True, exist_ok=True)
    hardware = f"{accelerator.device.type}, {accelerator.mixed_precision.replace('no', 'fp32')}"

    def keep_best(progress: Progress) -> None:
        with filling_folder(output) as partial:
            task.export(partial)
            write_card(partial, recipe, progress, command=command, hardware=hardware, earlier_examples=earlier_examples)

    return train(
        task,
        recipe.training,
        seed=recipe.seed,
        accelerator=accelerator,
        checkpoint=checkpoint,
        keep_best=keep_best,
    )


def _make_task(recipe: Recipe, data_folder: Path) -> Task[Any]:
    if recipe.model.family == "cross-encoder":
        if recipe.task != "selector":
            raise OptionError('The cross-encoder is a selector; set task to "selector", or change model.family.')
        return CrossEncoderTask(recipe, data_folder)
    if recipe.task == "selector":
        if recipe.model.config:
            return rewrites_task(recipe, data_folder)
        return SelectorTask(recipe, data_folder, rank_article)
    if recipe.task == "checker":
        return CheckerTask(recipe, data_folder)
    if recipe.task == "entailment":
        return EntailmentTask(recipe, data_folder)
    if recipe.task == "links":
        return LinksTask(recipe, data_folder)
    if recipe.model.family == "seq2seq":
        return Seq2SeqTask(recipe, data_folder)
    return UncasedTask(recipe, recipe.model.family, data_folder)


def _digest(recipe: Recipe, data_folder: Path) -> str:
    """Identifies a run. `minutes` counts only where it shapes the schedule, so a time limit can be raised."""
    ignored = {"checkpoint_every", "minutes"} if recipe.training.steps else {"checkpoint_every"}
    if recipe.training.pretrained_learning_rate is None:  # runs from before this setting existed must still resume
        ignored.add("pretrained_learning_rate")
    digest = hashlib.sha256(recipe.model_dump_json(exclude={"training": ignored}).encode())
    for part in (*recipe.train, *recipe.validation):
        with open_bytes(data_folder / part.path) as stream:
            digest.update(stream.read())
    return digest.hexdigest()
