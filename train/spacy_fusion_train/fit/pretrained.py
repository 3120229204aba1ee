"""The model that a fuser's or checker's training starts from, and how it is written out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import PreTrainedTokenizerBase

from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.factcc.manifest import CHECKER_MANIFEST, CheckerManifest
from spacy_fusion.fuse.manifest import Manifest, read_fuser_manifest
from spacy_fusion.models.folder import load_adapted_model, load_whole_model, no_progress_bars
from spacy_fusion.models.hub import Base, fetch_pretrained
from spacy_fusion.models.shipped import FUSER_MANIFEST, SHIPPED_FUSERS
from spacy_fusion_train.fit.recipe import Model


@dataclass(frozen=True)
class Trainee:
    model: Any
    tokenizer: PreTrainedTokenizerBase
    base: Base | None  # what an adapter needs under it; None when every weight trains

    def export(self, folder: Path) -> None:
        if self.base is None:
            with no_progress_bars():
                self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            return
        self.model.peft_config["default"].base_model_name_or_path = self.base.name
        self.model.save_pretrained(folder, save_embedding_layers=False)
        adapter = folder / "adapter_model.safetensors"
        halved = {name: weight.half() for name, weight in load_file(adapter).items()}
        save_file(halved, adapter, metadata={"format": "pt"})


def base_folder(settings: Model) -> Path:
    """Where the base would be if it is a fuser; a name on the Hub gives a folder that does not exist."""
    return SHIPPED_FUSERS.get(settings.base, Path(settings.base))


def base_manifest(settings: Model) -> Manifest | None:
    """None if the base is a pretrained model and not yet a fuser."""
    folder = base_folder(settings)
    if not folder.exists() and folder.parts[:1] in (("runs",), ("..",), ("/",)):
        raise OptionError(f"The base {folder} does not exist; train it first, or change model.base.")
    if not (folder / FUSER_MANIFEST).is_file():
        return None
    manifest = read_fuser_manifest(folder)
    if manifest.family != settings.family:
        raise OptionError(
            f"{settings.base} is a {manifest.family} fuser; set model.family to that, or change model.base."
        )
    return manifest


def load_trainee(settings: Model, model_class: Any, lora: dict[str, Any], **options: Any) -> Trainee:
    """`lora` has the `LoraConfig` arguments that say which modules train."""
    folder = base_folder(settings)
    manifest = CheckerManifest.read(folder) if (folder / CHECKER_MANIFEST).is_file() else base_manifest(settings)
    if manifest is not None and (base := manifest.base) is not None:  # an adapter goes on training at its own rank
        model, tokenizer = load_adapted_model(folder, base, model_class, trainable=True, dtype=torch.float32, **options)
        if not settings.lora_rank:
            model = model.merge_and_unload().requires_grad_(True)
    else:
        base = Base(name=str(folder.resolve()) if folder.is_dir() else settings.base, revision=settings.revision)
        pretrained = fetch_pretrained(base.name, base.revision)
        model, tokenizer = load_whole_model(pretrained, model_class, dtype=torch.float32, **options)
        if settings.lora_rank:
            model = get_peft_model(model, LoraConfig(r=settings.lora_rank, lora_alpha=settings.lora_rank, **lora))
    _set_dropout(model, settings.dropout)
    return Trainee(model, tokenizer, base if settings.lora_rank else None)


def _set_dropout(model: torch.nn.Module, rate: float) -> None:
    # BART keeps its rates as plain attributes, T5 and BERT as modules.
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = rate
        for name in ("dropout", "activation_dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, rate)
