"""The pretrained models that the checks use. Nothing here imports transformers until one is needed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from spacy_fusion.models.device import resolve_device
from spacy_fusion.models.hub import Base, fetch_pretrained

if TYPE_CHECKING:
    from spacy_fusion.models.encoder import SentenceEncoder
    from spacy_fusion.verify.entailment import EntailmentModel

ENTAILMENT = Base(name="cross-encoder/nli-deberta-v3-xsmall", revision="a150876415327c80daeff35ca6f68f5ed8cf5c24")
ENCODER = Base(name="sentence-transformers/all-MiniLM-L6-v2", revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41")

Model = TypeVar("Model")

# Two summarizers share a model, for as long as either lives.
_loaded: WeakValueDictionary[tuple[Path, str], Any] = WeakValueDictionary()


def load_entailment(saved: Path | None, device: str) -> "EntailmentModel":
    from spacy_fusion.verify.entailment import EntailmentModel

    return _shared(EntailmentModel, ENTAILMENT, saved, device)


def load_encoder(saved: Path | None, device: str) -> "SentenceEncoder":
    from spacy_fusion.models.encoder import SentenceEncoder

    return _shared(SentenceEncoder, ENCODER, saved, device)


def _shared(load: Callable[..., Model], base: Base, saved: Path | None, device: str) -> Model:
    place = resolve_device(device)
    if saved is not None:
        return load(saved, place)
    folder = fetch_pretrained(base.name, base.revision)
    model: Model | None = _loaded.get((folder, str(place)))
    if model is None:
        model = _loaded[folder, str(place)] = load(folder, place)
    return model
