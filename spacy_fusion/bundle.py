"""The models besides the fuser as a saved pipeline carries them, so that it runs offline and anywhere."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy_fusion.files import filling_folder
from spacy_fusion.loader import ENTITIES, Loader
from spacy_fusion.settings import Settings

SELECTOR = "selector"
_PARSER = "parser"
_RANKER = "links"
_CHECKER = "checker"
_ENTAILMENT = "entailment"
_ENCODER = "encoder"


def save_bundle(folder: Path, settings: Settings, loader: Loader) -> None:
    with filling_folder(folder) as partial:
        loader.selector(settings).save(partial / SELECTOR)
        loader.parser().to_disk(partial / _PARSER)
        if loader.needs_ranker(settings):
            loader.ranker().save(partial / _RANKER, with_vectors=True)
            loader.entity_recognizer().to_disk(partial / _RANKER / ENTITIES)
        if settings.rewrite and settings.alpha:
            loader.checker("cpu").save(partial / _CHECKER)
        if (
            settings.rewrite
            and settings.check
            and (entailment := loader.entailment(settings.device, settings.precision)) is not None
        ):
            entailment.save(partial / _ENTAILMENT)
        if settings.uses_encoder and (encoder := loader.encoder(settings.device, settings.precision)) is not None:
            encoder.save(partial / _ENCODER)


def bundle_facts(loader: Loader) -> dict[str, Any]:
    """For the manifest of whatever holds the bundle."""
    return {"check_models": loader.has_check_models}


def bundle_loader(folder: Path, manifest: Mapping[str, Any]) -> Loader:
    names = {"ranker": _RANKER, "checker": _CHECKER, "entailment": _ENTAILMENT, "encoder": _ENCODER}
    saved = {f"{model}_folder": folder / name for model, name in names.items() if (folder / name).is_dir()}
    return Loader(folder / _PARSER, **saved, has_check_models=manifest.get("check_models", False))
