"""How `transformers.pipeline` gets a fuser, which it can only think of as a model."""

from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel

from spacy_fusion.errors import FusionError, ModelError
from spacy_fusion.fuse.families import ModelFuser, fuser_of, load_model_fuser, moved
from spacy_fusion.fuse.manifest import read_fuser_manifest
from spacy_fusion.fuse.quantized import load_int8_fuser, quantize
from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
from spacy_fusion.models.device import Placement
from spacy_fusion.models.folder import load_tokenizer
from spacy_fusion.models.shipped import DEFAULT_FUSER, FUSER_MANIFEST
from spacy_fusion.protocols import Fuser

# transformers wants a config.json in the default model's folder, and takes a folder that has one for a
# whole model. So the registered default is this stand-in, not the adapter's own folder.
DEFAULT_STAND_IN = Path(__file__).resolve().parent / "default"


class FuserLoader:
    """Registered where transformers expects a model class."""

    @staticmethod
    def from_pretrained(name: str, dtype: object = "auto", device_map: object = None, **_: Any) -> Any:
        folder = DEFAULT_FUSER if Path(name) == DEFAULT_STAND_IN else _fuser_folder(name)
        try:
            fuser = load_model_fuser(folder, device_map=device_map)
        except ModelError as error:
            # On an OSError transformers tries other classes, then reports a page of tracebacks.
            raise FusionError(str(error)) from error
        if isinstance(dtype, torch.dtype):  # after merging the adapter, which half precision would blur
            fuser.model.to(dtype)
        vars(fuser.model)["_fuser_parts"] = (folder, fuser.tokenizer)
        vars(fuser.model)["_is_as_stored"] = True
        return fuser.model


def fuser_around(model: PreTrainedModel) -> tuple[ModelFuser, Path]:
    """The fuser of a loaded model, and the folder that it came from."""
    if parts := vars(model).get("_fuser_parts"):
        folder, tokenizer = parts
    else:  # one of transformers' own classes loaded it
        folder = _fuser_folder(str(model.name_or_path))
        tokenizer = load_tokenizer(folder)
    return fuser_of(read_fuser_manifest(folder), model, tokenizer), folder


def is_as_stored(model: PreTrainedModel) -> bool:
    """True once, for a model that we have just loaded. Any other may differ from its folder."""
    return bool(vars(model).pop("_is_as_stored", False))


def as_placed(fuser: ModelFuser, folder: Path | None, placement: Placement) -> Fuser:
    """The fuser in the precision that the other front ends use. With no `folder` the model is the user's to keep."""
    model, devices = fuser.model, {weight.device for weight in fuser.model.parameters()}
    if model.dtype != torch.float32 or len(devices) > 1 or model.device.type == "meta":
        return fuser
    if placement.is_int8 and isinstance(fuser, Seq2SeqFuser):
        return (quantize(fuser) if folder is None else load_int8_fuser(folder)) or fuser
    return fuser if folder is None else moved(fuser, folder, placement)


def _fuser_folder(name: str) -> Path:
    if not (Path(name) / FUSER_MANIFEST).is_file():
        raise FusionError(
            f"{name} is not a fuser, as it has no {FUSER_MANIFEST}; leave `model` out, or name a local folder "
            "that `save_pretrained` or `spacy-fusion-train fit` wrote."
        )
    return Path(name).resolve()
