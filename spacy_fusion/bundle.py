"""The models besides the fuser as a saved pipeline carries them, so that it runs offline and anywhere."""

from pathlib import Path

from spacy_fusion.files import filling_folder
from spacy_fusion.loader import ENTITIES, Loader
from spacy_fusion.settings import Settings

SELECTOR = "selector"
_PARSER = "parser"
_RANKER = "links"
_CHECKER = "checker"


def save_bundle(folder: Path, settings: Settings, loader: Loader) -> None:
    with filling_folder(folder) as partial:
        loader.selector(settings).save(partial / SELECTOR)
        loader.parser().to_disk(partial / _PARSER)
        if loader.needs_ranker(settings):
            loader.ranker().save(partial / _RANKER, with_vectors=True)
            loader.entity_recognizer().to_disk(partial / _RANKER / ENTITIES)
        if settings.rewrite and settings.alpha:
            loader.checker("cpu").save(partial / _CHECKER)


def bundle_loader(folder: Path) -> Loader:
    saved = {"ranker_folder": folder / _RANKER, "checker_folder": folder / _CHECKER}
    return Loader(folder / _PARSER, **{name: path for name, path in saved.items() if path.is_dir()})
