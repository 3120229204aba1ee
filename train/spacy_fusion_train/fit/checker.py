"""Training the two FactCC checkers."""

import logging
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import PreTrainedTokenizerBase

from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.fuse.factcc.inputs import Ids, lay_out, tokenise
from spacy_fusion.fuse.factcc.manifest import CheckerManifest, Reading
from spacy_fusion.fuse.factcc.model import CHECKER_MODELS
from spacy_fusion_train.data.claims import ClaimPair, read_claims
from spacy_fusion_train.fit.pretrained import load_trainee
from spacy_fusion_train.fit.recipe import Part, Recipe, inference_settings

logger = logging.getLogger(__name__)

_LORA = {"target_modules": ["query", "key", "value", "dense"], "modules_to_save": ["verdict"]}


class Encoded(NamedTuple):
    source: Ids
    claim: Ids
    edit: tuple[int, int]  # a row of the `edits` that `CheckerModel.forward` describes


class CheckerTask:
    def __init__(self, recipe: Recipe, data_folder: Path) -> None:
        reading = inference_settings(Reading, recipe.inference)
        self._trainee = load_trainee(recipe.model, CHECKER_MODELS[reading.kind], _LORA)
        window = self._trainee.model.config.max_position_embeddings - 3
        if reading.max_source_tokens + reading.max_claim_tokens > window:
            raise OptionError(f"The base reads {window} tokens; lower inference.max_source_tokens or max_claim_tokens.")
        self._manifest = CheckerManifest(base=self._trainee.base, reading=reading)
        self.model: torch.nn.Module = self._trainee.model
        self.train: Sequence[Encoded] = self._read(recipe.train, data_folder, recipe.seed)
        self.validation: Sequence[Encoded] = self._read(recipe.validation, data_folder, recipe.seed)

    def length(self, example: Encoded) -> tuple[int, ...]:
        return (len(example.source) + len(example.claim),)

    def loss(self, model: torch.nn.Module, batch: Sequence[Encoded], device: torch.device) -> torch.Tensor:
        sources, claims, edits = zip(*batch, strict=True)
        inputs = lay_out(self._trainee.tokenizer, sources, claims, device)
        loss: torch.Tensor = model(**inputs, edits=torch.tensor(edits, device=device)).loss
        return loss

    def export(self, folder: Path) -> None:
        self._trainee.export(folder)
        self._manifest.write(folder)

    def _read(self, parts: Sequence[Part], data_folder: Path, seed: int) -> list[Encoded]:
        """A part's `limit` counts pairs, so that the labels stay balanced."""
        examples: list[Encoded] = []
        for part in parts:
            rows = read_claims(data_folder / part.path)
            pairs = [(" ".join(row.sources), pair) for row in rows for pair in row.pairs]
            random.Random(seed).shuffle(pairs)
            taken = list(encode_pairs(self._trainee.tokenizer, pairs[: part.limit], self._manifest.reading))
            logger.info("%s: using %d of %d claims.", part.path, len(taken), 2 * len(pairs))
            if not taken:
                raise InputError(f"{part.path} has no usable claim; check it and the recipe's [inference] window.")
            examples += taken * part.repeat
        return examples


def encode_pairs(
    tokenizer: PreTrainedTokenizerBase, pairs: Sequence[tuple[str, ClaimPair]], reading: Reading
) -> Iterator[Encoded]:
    """Both claims of each pair, given with its joined sources. One past the window is passed over, never cut."""
    if not pairs:
        return
    texts = list(dict.fromkeys(text for sources, pair in pairs for text in (sources, pair.faithful)))
    ids = dict(zip(texts, tokenise(tokenizer, texts)["input_ids"], strict=True))
    edited = tokenise(tokenizer, [pair.corrupt for _, pair in pairs], with_offsets=True)
    for (sources, pair), corrupt, offsets in zip(pairs, edited["input_ids"], edited["offset_mapping"], strict=True):
        source, faithful = ids[sources], ids[pair.faithful]
        if len(source) <= reading.max_source_tokens and max(len(faithful), len(corrupt)) <= reading.max_claim_tokens:
            before_edit = sum(end <= pair.edit_start for _, end in offsets)
            before_evidence = sum(end <= pair.wrong_from for _, end in offsets)
            yield Encoded(source, faithful, (len(faithful) + 1, len(faithful) + 1))
            yield Encoded(source, corrupt, (before_edit, before_evidence))
