"""The same articles through every system, and the ratios between them."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

from spacy_fusion.models.parser import find_parser
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.records import Summary
from spacy_fusion.words import count_words
from spacy_fusion_train.benchmark import contenders
from spacy_fusion_train.benchmark.measure import Cost, Output, Summarize, in_own_process, measure
from spacy_fusion_train.benchmark.ours import prepare
from spacy_fusion_train.data.records import Article
from spacy_fusion_train.evaluate.bootstrap import estimates, gains
from spacy_fusion_train.evaluate.metrics import Judge, measure_text
from spacy_fusion_train.evaluate.systems import SYSTEM, Measurements, Run, add_entailed
from spacy_fusion_train.rivals import fetch_rival

logger = logging.getLogger(__name__)

_OURS: Mapping[str, dict[str, Any]] = {
    "ours": {},
    "float32": {"precision": "float32"},
    "no-rewrite": {"rewrite": False},
}
_LIBRARIES = {"ctranslate2": "ctranslate2", "lexrank": "sumy", "textrank": "pytextrank"}
_SPEED_PAIRS = (("ours", "transformers"), ("ours", "ctranslate2"), ("no-rewrite", "textrank"))
_QUALITY_PAIRS = (("ours", "float32"), ("ours", "transformers"), ("no-rewrite", "textrank"))


@dataclass(frozen=True)
class Race:
    articles: Sequence[Article]
    rival: str
    threads: int
    singles: int
    seed: int

    def report(self, systems: Sequence[str], load_judge: Callable[[], Judge] | None) -> dict[str, Any]:
        costs: dict[str, Cost] = {}
        outputs: dict[str, list[Output]] = {}
        texts = [article.text for article in self.articles]
        for system in self._installed(systems):
            load = self._prepared(system)
            logger.info("Timing %s.", self._labels[system])
            arguments = load, texts, self.singles, time.time()
            costs[system], outputs[system] = in_own_process(measure, *arguments, threads=self.threads)
        judge = load_judge and load_judge()  # only now, so that it takes no memory from the others
        measured = {system: self._measured(written, judge) for system, written in outputs.items()}
        return {
            "articles": len(texts),
            "words": fmean(map(count_words, texts)),
            "threads": self.threads,
            "systems": {
                system: {"label": self._labels[system], "scores": estimates(measured[system], self.seed)} | asdict(cost)
                for system, cost in costs.items()
            },
            "ratios": [
                {"system": one, "against": other} | _ratios(costs[one], costs[other])
                for one, other in _SPEED_PAIRS
                if {one, other} <= costs.keys()
            ],
            "gains": [
                {"system": one, "against": other, "scores": gains(measured[one], measured[other], self.seed)}
                for one, other in _QUALITY_PAIRS
                if {one, other} <= costs.keys()
            ],
        }

    @property
    def _labels(self) -> dict[str, str]:
        rival = Path(self.rival).name
        return {
            "ours": "spacy-fusion",
            "float32": "spacy-fusion, float32",
            "no-rewrite": "spacy-fusion, no rewriting",
            "transformers": f"{rival}, transformers",
            "ctranslate2": f"{rival}, CTranslate2 int8",
            "lexrank": "sumy's LexRank",
            "textrank": "pytextrank",
            "lead": "lead-3",
        }

    def _installed(self, systems: Sequence[str]) -> Iterator[str]:
        for system in dict.fromkeys(systems):
            if system in _LIBRARIES and find_spec(_LIBRARIES[system]) is None:
                logger.warning("%s is left out; `pip install '.[benchmark]'` adds it.", self._labels[system])
            else:
                yield system

    def _prepared(self, system: str) -> Callable[[], Summarize]:
        if system in _OURS:
            in_own_process(prepare, _OURS[system])
            return partial(contenders.ours, _OURS[system])
        if system == "transformers":
            return partial(contenders.in_transformers, fetch_rival(self.rival))
        if system == "ctranslate2":
            converted = in_own_process(contenders.convert_for_ctranslate2, folder := fetch_rival(self.rival))
            return partial(contenders.InCTranslate2, folder, converted, self.threads)
        if system == "textrank":
            return partial(contenders.textrank, find_parser())
        return contenders.lexrank if system == "lexrank" else contenders.lead

    def _measured(self, outputs: Sequence[Output], judge: Judge | None) -> Measurements:
        measured = [
            measure_text(_lines(one), article.summary) for one, article in zip(outputs, self.articles, strict=True)
        ]
        summaries = [one for one in outputs if isinstance(one, Summary)]
        if judge is not None and any(line.method != "verbatim" for one in summaries for line in one.sentences):
            add_entailed(Run(summaries, {SYSTEM: measured}), judge, len(summaries))
        return measured


def _lines(output: Output) -> list[str]:
    if isinstance(output, list):
        return output
    return [one.text for one in (output.sentences if isinstance(output, Summary) else split_sentences(output))]


def _ratios(ours: Cost, theirs: Cost) -> dict[str, float]:
    """For memory, our larger peak against their smaller."""
    return {
        "speed_batched": theirs.seconds_batched / ours.seconds_batched,
        "speed_alone": theirs.seconds_alone / ours.seconds_alone,
        "memory": ours.gigabytes_batched / theirs.gigabytes_alone,
    }
