"""The models that one summarizer has loaded."""

import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from spacy.language import Language

from spacy_fusion.annotate.poc.ranker import LinkRanker
from spacy_fusion.errors import OptionError
from spacy_fusion.fuse.registry import find_fuser, load_fuser
from spacy_fusion.models.device import resolve_device
from spacy_fusion.models.parser import default_parser, find_parser, load_entity_recognizer, load_parser
from spacy_fusion.models.shipped import LINK_RANKER, PREFIX_CHECKER
from spacy_fusion.protocols import Fuser, ParsingFuser, Selector
from spacy_fusion.select.registry import find_selector, load_selector
from spacy_fusion.settings import Settings
from spacy_fusion.verify.registry import load_encoder, load_entailment

if TYPE_CHECKING:
    from spacy_fusion.fuse.factcc.checker import Checker
    from spacy_fusion.models.encoder import SentenceEncoder
    from spacy_fusion.verify.entailment import EntailmentModel

ENTITIES = "entities"  # in a saved link ranker's folder

Model = TypeVar("Model")

# One for all loaders, since they share models, and since transformers patches torch while it loads one.
_loading = threading.RLock()


def _release_in_child() -> None:
    global _loading
    _loading = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_in_child)


def check_names(settings: Settings) -> None:
    """Refuse an unknown fuser, selector or device before any slow work starts."""
    if not isinstance(settings.fuser, Fuser):
        find_fuser(os.fspath(settings.fuser))
    if not isinstance(settings.selector, Selector):
        find_selector(os.fspath(settings.selector))
    if settings.device not in ("cpu", "auto"):
        resolve_device(settings.device)


class Loader:
    """Loads each model on first use. A folder given here stands in for the one that we ship or fetch."""

    def __init__(
        self,
        parser_folder: Path | None = None,
        ranker_folder: Path = LINK_RANKER,
        checker_folder: Path = PREFIX_CHECKER,
        entailment_folder: Path | None = None,
        encoder_folder: Path | None = None,
        has_check_models: bool = True,
    ) -> None:
        self.has_check_models = has_check_models  # False for a pipeline saved in format 1, which must stay offline
        self._entailment_folder = entailment_folder
        self._encoder_folder = encoder_folder
        self._parser_folder = parser_folder
        self._ranker_folder = ranker_folder
        self._checker_folder = checker_folder
        self._models: dict[tuple[str, ...], Any] = {}

    def __reduce__(self) -> tuple[type["Loader"], tuple[object, ...]]:
        # A worker process loads the weights from disk sooner than it would get them through a pipe.
        folders = self._parser_folder, self._ranker_folder, self._checker_folder
        return Loader, (*folders, self._entailment_folder, self._encoder_folder, self.has_check_models)

    @property
    def is_saved_pipeline(self) -> bool:
        return self._parser_folder is not None

    def load_all(self, settings: Settings) -> None:
        """Loading now reports damage now, and frees a saved folder to be moved."""
        self.parser()
        self.selector(settings)
        if settings.rewrite:
            self.fuser(settings)
        if settings.rewrite and settings.check:
            self.entailment(settings.device, settings.precision)
        if settings.uses_encoder:
            self.encoder(settings.device, settings.precision)
        if self.needs_ranker(settings):
            self.ranker()
            self.entity_recognizer()

    def needs_ranker(self, settings: Settings) -> bool:
        """Loads the fuser to ask it."""
        fuser = self.fuser(settings) if settings.rewrite else None
        return settings.explain or (isinstance(fuser, ParsingFuser) and fuser.reads_chains)

    def parser(self) -> Language:
        folder = self._parser_folder
        return self._once(("parser",), lambda: default_parser() if folder is None else load_parser(folder))

    def entity_recognizer(self) -> Language:
        saved = self._ranker_folder / ENTITIES
        return self._once(("entities",), lambda: load_entity_recognizer(saved if saved.is_dir() else find_parser()))

    def ranker(self) -> LinkRanker:
        return self._once(("ranker",), lambda: LinkRanker.load(self._ranker_folder))

    def selector(self, settings: Settings) -> Selector:
        if isinstance(settings.selector, Selector):
            return settings.selector
        name = os.fspath(settings.selector)
        selector = self._once(("selector", name), lambda: load_selector(name))
        if not hasattr(selector, "placed"):  # only a cross-encoder is large enough to gain from a device
            return selector
        place = settings.device, settings.precision
        placed: Selector = self._once(("selector", name, *place), partial(selector.placed, *place))
        return placed

    def entailment(self, device: str, precision: str = "auto") -> "EntailmentModel | None":
        if not self.has_check_models:
            return None
        place = device, precision
        return self._once(("entailment", *place), lambda: load_entailment(self._entailment_folder, *place))

    def encoder(self, device: str, precision: str = "auto") -> "SentenceEncoder | None":
        if not self.has_check_models:
            return None
        place = device, precision
        return self._once(("encoder", *place), lambda: load_encoder(self._encoder_folder, *place))

    def checker(self, device: str, precision: str = "auto") -> "Checker":
        from spacy_fusion.fuse.factcc.checker import load_checker

        place = device, precision
        return self._once(("checker", *place), lambda: load_checker(self._checker_folder, *place))

    def fuser(self, settings: Settings) -> Fuser:
        fuser = self._plain_fuser(settings)
        if not settings.alpha:
            return fuser
        from spacy_fusion.fuse.uncased.fuser import UncasedFuser

        if not isinstance(fuser, UncasedFuser):
            raise OptionError(
                "alpha applies only to the papers' fusers, such as trans-linking; choose one, or set it to 0."
            )
        return fuser.with_faithful_search(self.checker(str(fuser.model.device), settings.precision), settings.alpha)

    def _plain_fuser(self, settings: Settings) -> Fuser:
        if isinstance(settings.fuser, Fuser):
            return settings.fuser
        named = os.fspath(settings.fuser), settings.device, settings.precision
        return self._once(("fuser", *named), lambda: load_fuser(*named))

    def _once(self, key: tuple[str, ...], load: Callable[[], Model]) -> Model:
        if key not in self._models:
            with _loading:
                if key not in self._models:
                    self._models[key] = load()
        model: Model = self._models[key]
        return model
