"""The models that one summarizer has loaded."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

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
        self._checkers: dict[str, Checker] = {}
        self._entailment_models: dict[str, EntailmentModel] = {}
        self._encoders: dict[str, SentenceEncoder] = {}
        self._parser: Language | None = None
        self._recognizer: Language | None = None
        self._ranker: LinkRanker | None = None
        self._selectors: dict[str, Selector] = {}
        self._fusers: dict[tuple[str, str], Fuser] = {}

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
            self.entailment(settings.device)
        if settings.uses_encoder:
            self.encoder(settings.device)
        if self.needs_ranker(settings):
            self.ranker()
            self.entity_recognizer()

    def needs_ranker(self, settings: Settings) -> bool:
        """Loads the fuser to ask it."""
        fuser = self.fuser(settings) if settings.rewrite else None
        return settings.explain or (isinstance(fuser, ParsingFuser) and fuser.reads_chains)

    def parser(self) -> Language:
        if self._parser is None:
            self._parser = default_parser() if self._parser_folder is None else load_parser(self._parser_folder)
        return self._parser

    def entity_recognizer(self) -> Language:
        if self._recognizer is None:
            saved = self._ranker_folder / ENTITIES
            self._recognizer = load_entity_recognizer(saved if saved.is_dir() else find_parser())
        return self._recognizer

    def ranker(self) -> LinkRanker:
        if self._ranker is None:
            self._ranker = LinkRanker.load(self._ranker_folder)
        return self._ranker

    def selector(self, settings: Settings) -> Selector:
        if isinstance(settings.selector, Selector):
            return settings.selector
        name = os.fspath(settings.selector)
        if name not in self._selectors:
            self._selectors[name] = load_selector(name)
        return self._selectors[name]

    def entailment(self, device: str) -> "EntailmentModel | None":
        if self.has_check_models and device not in self._entailment_models:
            self._entailment_models[device] = load_entailment(self._entailment_folder, device)
        return self._entailment_models.get(device)

    def encoder(self, device: str) -> "SentenceEncoder | None":
        if self.has_check_models and device not in self._encoders:
            self._encoders[device] = load_encoder(self._encoder_folder, device)
        return self._encoders.get(device)

    def checker(self, device: str) -> "Checker":
        from spacy_fusion.fuse.factcc.checker import load_checker

        if device not in self._checkers:
            self._checkers[device] = load_checker(self._checker_folder, device)
        return self._checkers[device]

    def fuser(self, settings: Settings) -> Fuser:
        fuser = self._plain_fuser(settings)
        if not settings.alpha:
            return fuser
        from spacy_fusion.fuse.uncased.fuser import UncasedFuser

        if not isinstance(fuser, UncasedFuser):
            raise OptionError(
                "alpha applies only to the papers' fusers, such as trans-linking; choose one, or set it to 0."
            )
        return fuser.with_faithful_search(self.checker(str(fuser.model.device)), settings.alpha)

    def _plain_fuser(self, settings: Settings) -> Fuser:
        if isinstance(settings.fuser, Fuser):
            return settings.fuser
        key = (os.fspath(settings.fuser), settings.device)
        if key not in self._fusers:
            self._fusers[key] = load_fuser(*key)
        return self._fusers[key]
