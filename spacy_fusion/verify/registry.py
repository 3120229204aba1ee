"""The models that the checks use. Nothing here imports transformers until one is needed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from spacy_fusion.models.device import resolve_device
from spacy_fusion.models.hub import Base, fetch_pretrained
from spacy_fusion.models.shipped import ENTAILMENT_MODEL

if TYPE_CHECKING:
    from spacy_fusion.models.encoder import SentenceEncoder
    from spacy_fusion.verify.entailment import EntailmentModel

ENCODER = Base(name="sentence-transformers/all-MiniLM-L6-v2", revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41")

Model = TypeVar("Model")

# Two summarizers share a model, for as long as either lives.
_loaded: WeakValueDictionary[tuple[Path, str], Any] = WeakValueDictionary()


def load_entailment(saved: Path | None, device: str) -> "EntailmentModel":
    from spacy_fusion.verify.entailment import EntailmentModel

    return _shared(EntailmentModel, lambda: ENTAILMENT_MODEL, saved, device)


def load_encoder(saved: Path | None, device: str) -> "SentenceEncoder":
    from spacy_fusion.models.encoder import SentenceEncoder

    return _shared(SentenceEncoder, lambda: fetch_pretrained(ENCODER.name, ENCODER.revision), saved, device)


def _shared(load: Callable[..., Model], find_default: Callable[[], Path], saved: Path | None, device: str) -> Model:
    place = resolve_device(device)
    if saved is not None:
        return load(saved, place)
    folder = find_default()
    model: Model | None = _loaded.get((folder, str(place)))
    if model is None:
        model = _loaded[folder, str(place)] = load(folder, place)
    return model
