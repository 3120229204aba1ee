"""Our summarizer as a contender, with a clock on each stage."""

import pkgutil
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any
from unittest import mock

from spacy_fusion.loader import Loader
from spacy_fusion.models.parser import forget_parses
from spacy_fusion.settings import Settings
from spacy_fusion.summarizer import Summarizer
from spacy_fusion_train.benchmark.measure import Output

# Time counts for the innermost of these alone.
_STAGES = {
    "spacy_fusion.engine.Engine.run": "selecting",
    "spacy_fusion.planning.read_document": "reading",
    "spacy_fusion.group.Group.request": "grafting",
    "spacy_fusion.fuse.prompted.PromptedFuser.propose": "the fuser",
    "spacy_fusion.verify.checks.Checks.obstacle": "checking",
    "spacy_fusion.engine.Engine._choose": "checking",
}


def prepare(options: dict[str, Any]) -> None:
    """As `spacy-fusion download` does, so that no timed run downloads or converts."""
    Loader().load_all(Settings(**options))


class Ours:
    def __init__(self, options: dict[str, Any]) -> None:
        self._summarizer = Summarizer(**options)
        self.stages: defaultdict[str, float] = defaultdict(float)  # of the latest call
        self._running: list[str] = []

    def __call__(self, texts: Sequence[str]) -> list[Output]:
        self.stages.clear()
        forget_parses()  # some of the articles have been timed alone
        with ExitStack() as patches:
            for name, stage in _STAGES.items():
                patches.enter_context(mock.patch(name, self._timed(pkgutil.resolve_name(name), stage)))
            return list(self._summarizer.pipe(texts))

    def _timed(self, function: Callable[..., Any], stage: str) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            self._running.append(stage)
            started = time.perf_counter()
            try:
                return function(*arguments, **options)
            finally:
                seconds = time.perf_counter() - started
                self.stages[self._running.pop()] += seconds
                for outer in self._running[-1:]:
                    self.stages[outer] -= seconds

        return timed
