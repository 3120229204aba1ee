"""Fusers by name or folder. Nothing here imports transformers until a model is needed."""

from pathlib import Path
from weakref import WeakValueDictionary

from spacy_fusion.fuse.baselines import BASELINES
from spacy_fusion.models.device import Placement, place
from spacy_fusion.models.shipped import FUSER_MANIFEST, SHIPPED_FUSERS, find_folder
from spacy_fusion.protocols import Fuser

# Two summarizers with one fuser share its weights, for as long as either lives.
_loaded: WeakValueDictionary[tuple[Path, int, Placement], Fuser] = WeakValueDictionary()


def find_fuser(name: str) -> Path | None:
    """The fuser's folder; None for one that has no weights."""
    return find_folder("fuser", name, {**SHIPPED_FUSERS, **dict.fromkeys(BASELINES)}, FUSER_MANIFEST)


def load_fuser(name: str, device: str, precision: str = "float32") -> Fuser:
    folder = find_fuser(name)
    if folder is None:
        return BASELINES[name]()
    placement = place(device, precision)
    # Training again into the same folder replaces the manifest, which makes it another model.
    key = (folder.resolve(), (folder / FUSER_MANIFEST).stat().st_mtime_ns, placement)
    if (fuser := _loaded.get(key)) is None:
        fuser = _loaded[key] = _load(folder, placement)
    return fuser


def _load(folder: Path, placement: Placement) -> Fuser:
    from spacy_fusion.fuse.quantized import load_int8_fuser

    if placement.is_int8 and (quantized := load_int8_fuser(folder)) is not None:
        return quantized
    from spacy_fusion.fuse.families import load_model_fuser, moved

    return moved(load_model_fuser(folder), folder, placement)
