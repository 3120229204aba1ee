"""What the two papers' tables share: several fusers on the same rows, beside the published figures."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from spacy_fusion import __version__
from spacy_fusion.fuse.registry import find_fuser
from spacy_fusion.loader import Loader
from spacy_fusion.models.shipped import FUSER_MANIFEST, PREFIX_CHECKER, SHIPPED_FUSERS
from spacy_fusion.settings import Settings
from spacy_fusion.words import count_words
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.bootstrap import RESAMPLES, Counts, Statistic, estimate, paired_difference, ratio
from spacy_fusion_train.evaluate.ngrams import bleu
from spacy_fusion_train.evaluate.outputs import kept, own_outputs, rows_digest
from spacy_fusion_train.evaluate.report import model_identity
from spacy_fusion_train.fit.card import examples_seen

logger = logging.getLogger(__name__)

CUT_COPY, CONCAT = "first sentence, cut", "concat"

Measured = Mapping[str, Mapping[str, Counts]]  # by system, then by metric


@dataclass(frozen=True)
class Comparison:
    fusers: Mapping[str, str]  # a name or folder for each row's label
    settings: Settings
    seed: int
    dtype: str = "float32"
    outputs_folder: Path | None = None

    def outputs(self, label: str, rows: Sequence[Row], alpha: float = 0.0) -> list[str]:
        settings = self.settings.changed(fuser=self.fusers[label], alpha=alpha)
        name = f"{model_identity(self.fusers[label], find_fuser)}-{rows_digest(rows)}-{self.dtype}-{__version__}"
        if alpha:
            name += f"-{model_identity(str(PREFIX_CHECKER), Path)}-{alpha}"
        return kept(
            self.outputs_folder, name, lambda: own_outputs(rows, settings, Loader(), getattr(torch, self.dtype))
        )

    def all_outputs(self, rows: Sequence[Row], *, cut_to: str) -> dict[str, list[str]]:
        """With a copy of each first sentence that is as long as the output of the fuser `cut_to`."""
        outputs = {label: self.outputs(label, rows) for label in self.fusers}
        if cut_to in outputs:
            lengths = zip(rows, map(count_words, outputs[cut_to]), strict=True)
            outputs[CUT_COPY] = [" ".join(row.sources[0].split()[:length]) for row, length in lengths]
        return outputs

    def report(
        self,
        rows: Sequence[Row],
        measured: Measured,
        compared: Iterable[tuple[str, str]],
        published: Mapping[str, Mapping[str, float]],
    ) -> dict[str, Any]:
        """What `markdown.render_comparison` prints. `compared` are the systems to give paired differences for."""
        fusers = {label: name for label, name in self.fusers.items() if label in measured}
        return {
            "examples": len(next(iter(next(iter(measured.values())).values()))),
            "signature": self._signature(rows),
            "scores": {
                label: {key: asdict(estimate(counts, self.seed, _statistic(key))) for key, counts in metrics.items()}
                for label, metrics in measured.items()
            },
            "gains": {
                f"{label} minus {other}": self._gain(measured[label], measured[other])
                for label, other in compared
                if label in measured and other in measured
            },
            "examples_seen": {
                label: examples_seen(folder) for label, name in fusers.items() if (folder := find_fuser(name))
            },
            "published": dict(published),
        }

    def _gain(self, first: Mapping[str, Counts], second: Mapping[str, Counts]) -> dict[str, Any]:
        return {key: asdict(paired_difference(first[key], second[key], self.seed, _statistic(key))) for key in first}

    def _signature(self, rows: Sequence[Row]) -> str:
        fusers = ",".join(model_identity(name, find_fuser) for name in self.fusers.values())
        return (
            f"spacy-fusion:{__version__}|data:{len(rows)}@{rows_digest(rows)}|fusers:{fusers}"
            f"|device:{self.settings.device},{self.dtype}|bootstrap:{RESAMPLES}|seed:{self.seed}"
        )


def trained_fusers(runs: Path, labels: Iterable[str], target: str) -> dict[str, str]:
    """The systems that are trained in `runs`, or shipped, and the baselines. `make target` trains them."""
    fusers = {}
    for label in labels:
        if (runs / label / FUSER_MANIFEST).is_file():
            fusers[label] = str(runs / label)
        elif label in SHIPPED_FUSERS:
            fusers[label] = label
        else:
            logger.warning("%s is left out, as %s holds no fuser; `make %s` trains it.", label, runs / label, target)
    return fusers | {CONCAT: CONCAT, "random": "random"}


def by_metric(by_row: Sequence[Mapping[str, Sequence[float]]]) -> dict[str, Counts]:
    return {key: [counts[key] for counts in by_row] for key in by_row[0]}


def named_figures(columns: Sequence[str], table: Mapping[str, Sequence[float | None]]) -> dict[str, dict[str, float]]:
    return {
        label: {key: value for key, value in zip(columns, values, strict=False) if value is not None}
        for label, values in table.items()
    }


def _statistic(metric: str) -> Statistic:
    return bleu if metric.startswith("bleu") else ratio
