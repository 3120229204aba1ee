"""Training the papers' models, which read BERT's word pieces."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedTokenizerBase

from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.families import PIECE_MODELS
from spacy_fusion.fuse.manifest import PieceDecoding, PieceFamily, PieceManifest
from spacy_fusion.fuse.pointer.model import PointerConfig, PointerGenerator
from spacy_fusion.fuse.uncased.pieces import Pieces, split_words, to_pieces
from spacy_fusion.models.folder import load_tokenizer
from spacy_fusion.models.hub import fetch_pretrained
from spacy_fusion_train.data.chains import chains_of, graph_of
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.data.tone import with_tones
from spacy_fusion_train.fit.pretrained import Trainee, base_manifest, load_trainee
from spacy_fusion_train.fit.recipe import Model, Part, Recipe, inference_settings
from spacy_fusion_train.fit.rows import encode_parts

# The paper's limit on sources and target together. It trims a longer row; we pass over it, since a cut source
# teaches a model to invent.
_MAX_PIECES = 128
_MAX_SOURCE_PIECES = 150  # Yuan et al.'s limit, treated alike
_BERT_LORA = {"target_modules": ["query", "key", "value", "dense"]}


@dataclass(frozen=True)
class Encoded:
    source: Pieces
    target: tuple[int, ...]


class UncasedTask:
    def __init__(self, recipe: Recipe, family: PieceFamily, data_folder: Path) -> None:
        decoding = inference_settings(PieceDecoding, recipe.inference)
        self._trainee, config = _starting_model(recipe.model, family)
        base = self._trainee.base
        self._manifest = PieceManifest(family=family, base=base, config=config if base else {}, decoding=decoding)
        self.model: torch.nn.Module = self._trainee.model
        self.train: Sequence[Encoded] = encode_parts(recipe.train, data_folder, recipe.seed, self._encode)
        self.validation: Sequence[Encoded] = encode_parts(recipe.validation, data_folder, recipe.seed, self._encode)

    def length(self, example: Encoded) -> tuple[int, ...]:
        # Markers are left out, so that the variants of one model see the same batches.
        source, target = len(example.source.ids), len(example.target)
        return (source + target,) if self._manifest.family == "unilm" else (target // 4, source)

    def loss(self, model: torch.nn.Module, batch: Sequence[Encoded], device: torch.device) -> torch.Tensor:
        inputs = self._trainee.model.training_inputs([one.source for one in batch], [one.target for one in batch])
        loss: torch.Tensor = model(**inputs).loss
        return loss

    def export(self, folder: Path) -> None:
        self._trainee.export(folder)
        self._manifest.write(folder)

    def _encode(self, rows: Iterable[Row], part: Part) -> Iterator[Encoded]:
        tokenizer = self._trainee.tokenizer
        if part.prose_only:
            rows = (row for row, tone in with_tones(rows) if tone == "prose")
        for row in rows:
            words = split_words(tokenizer, row.sources)
            source, target = to_pieces(words), to_pieces(split_words(tokenizer, [row.target])).ids
            if not self._fits(source, target):
                continue
            if self._trainee.model.reads_graph:
                source = to_pieces(words, graph=graph_of(row))
            elif self._trainee.model.reads_chains:
                source = to_pieces(words, chains_of(row))
            yield Encoded(source, target)

    def _fits(self, source: Pieces, target: Sequence[int]) -> bool:
        is_lebanoffs = self._manifest.family in ("unilm", "pointer")
        room = _MAX_PIECES - len(target) - 3 if is_lebanoffs else _MAX_SOURCE_PIECES
        return len(source.ids) <= room and len(target) <= self._manifest.decoding.max_target_tokens


def _starting_model(settings: Model, family: PieceFamily) -> tuple[Trainee, dict[str, Any]]:
    """The model, and the settings that it lays over its base's config."""
    model_class = PIECE_MODELS[family]
    if unknown := [name for name in settings.config if not hasattr(model_class.config_class, name)]:
        raise OptionError(f"A {settings.family} model has no setting {unknown[0]!r}; remove it from model.config.")
    manifest = base_manifest(settings)
    config = (manifest.config if isinstance(manifest, PieceManifest) else {}) | settings.config
    if manifest is None:
        tokenizer = load_tokenizer(fetch_pretrained(settings.base, settings.revision))
        config |= _special_ids(tokenizer, settings)
        if settings.family == "pointer":  # it takes only the vocabulary from its base
            model = PointerGenerator(PointerConfig.from_dict(config | {"vocab_size": len(tokenizer)}))
            return Trainee(model, tokenizer, None), config
    if settings.family == "pointer":
        return load_trainee(
            settings.model_copy(update={"lora_rank": 0}), PointerGenerator, {}, config_changes=config
        ), config
    lora = _BERT_LORA | {"modules_to_save": ["markers" if family == "unilm" else "writer"]}
    return load_trainee(settings, model_class, lora, config_changes=config), config


def _special_ids(tokenizer: PreTrainedTokenizerBase, settings: Model) -> dict[str, int]:
    ids = {
        "bos_token_id": tokenizer.cls_token_id,
        "eos_token_id": tokenizer.sep_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    } | ({"mask_token_id": tokenizer.mask_token_id} if settings.family == "unilm" else {})
    if None in ids.values():
        raise OptionError(f"{settings.base} lacks BERT's special tokens; name a BERT model as model.base.")
    return ids
