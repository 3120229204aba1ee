"""From a folder to the fuser of its family."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, PreTrainedTokenizerBase

from spacy_fusion.fuse.bertsum.model import BertSumAbs
from spacy_fusion.fuse.graph.model import EventGraphForFusion
from spacy_fusion.fuse.manifest import Manifest, PieceFamily, Seq2SeqManifest, read_fuser_manifest
from spacy_fusion.fuse.original import Original
from spacy_fusion.fuse.pointer.model import PointerGenerator
from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
from spacy_fusion.fuse.uncased.fuser import UncasedFuser
from spacy_fusion.fuse.uncased.model import PieceModel
from spacy_fusion.fuse.unilm.model import UniLMForFusion
from spacy_fusion.models.device import Placement
from spacy_fusion.models.folder import load_adapted_model, load_whole_model

PIECE_MODELS: Mapping[PieceFamily, type[PieceModel]] = {
    "unilm": UniLMForFusion,
    "pointer": PointerGenerator,
    "event-graph": EventGraphForFusion,
    "bertsum": BertSumAbs,
}

ModelFuser = Seq2SeqFuser | UncasedFuser

# transformers reads a folder's config.json before it asks us for the model or the tokenizer.
for _model in PIECE_MODELS.values():
    _config: Any = _model.config_class
    AutoConfig.register(_config.model_type, _config, exist_ok=True)


def load_model_fuser(folder: Path, **model_options: Any) -> ModelFuser:
    manifest = read_fuser_manifest(folder)
    model_class: Any = AutoModelForSeq2SeqLM
    if not isinstance(manifest, Seq2SeqManifest):
        model_class, model_options = PIECE_MODELS[manifest.family], model_options | {"config_changes": manifest.config}
    if manifest.base is None:
        return fuser_of(manifest, *load_whole_model(folder, model_class, **model_options))
    adapted, tokenizer = load_adapted_model(folder, manifest.base, model_class, **model_options)
    return fuser_of(manifest, adapted.merge_and_unload(), tokenizer)


def fuser_of(manifest: Manifest, model: Any, tokenizer: PreTrainedTokenizerBase) -> ModelFuser:
    if isinstance(manifest, Seq2SeqManifest):
        return Seq2SeqFuser(model, tokenizer, manifest.decoding)
    return UncasedFuser(manifest.family, model, tokenizer, manifest.decoding)


def moved(fuser: ModelFuser, folder: Path, placement: Placement) -> ModelFuser:
    """`folder` is where it was loaded from."""
    placement.move(fuser.model)
    if fuser.model.dtype != torch.float32:
        fuser.original = Original(folder)
    return fuser
