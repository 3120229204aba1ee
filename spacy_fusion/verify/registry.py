"""The models that the checks use. Nothing here imports transformers until one is needed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from spacy_fusion.models.device import Placement, place
from spacy_fusion.models.hub import Base, fetch_pretrained
from spacy_fusion.models.shipped import ENTAILMENT_MODEL

if TYPE_CHECKING:
    from spacy_fusion.models.encoder import SentenceEncoder
    from spacy_fusion.verify.entailment import EntailmentModel

ENCODER = Base(name="sentence-transformers/all-MiniLM-L6-v2", revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41")

Model = TypeVar("Model")

# Two summarizers share a model, for as long as either lives.
_loaded: WeakValueDictionary[tuple[Path, Placement], Any] = WeakValueDictionary()


def load_entailment(saved: Path | None, device: str, precision: str) -> "EntailmentModel":
    from spacy_fusion.verify.entailment import EntailmentModel

    return _shared(EntailmentModel, lambda: ENTAILMENT_MODEL, saved, place(device, precision))


def load_encoder(saved: Path | None, device: str, precision: str) -> "SentenceEncoder":
    from spacy_fusion.models.encoder import SentenceEncoder

    return _shared(
        SentenceEncoder, lambda: fetch_pretrained(ENCODER.name, ENCODER.revision), saved, place(device, precision)
    )


def _shared(load: Callable[..., Model], find_default: Callable[[], Path], saved: Path | None, at: Placement) -> Model:
    if saved is not None:
        return load(saved, at.device, at.dtype)
    folder = find_default()
    model: Model | None = _loaded.get((folder, at))
    if model is None:
        model = _loaded[folder, at] = load(folder, at.device, at.dtype)
    return model
