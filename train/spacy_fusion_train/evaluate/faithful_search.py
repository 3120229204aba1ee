"""What faithful beam search gains, and what it costs."""

import time
from collections.abc import Sequence
from typing import Any

import torch

from spacy_fusion.loader import Loader
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.evaluate.comparison import Comparison
from spacy_fusion_train.evaluate.metrics import Judge
from spacy_fusion_train.evaluate.outputs import own_outputs
from spacy_fusion_train.evaluate.yuan import measure


def compare_alphas(
    comparison: Comparison, rows: Sequence[Row], alphas: Sequence[float], judge: Judge, *, timed: int
) -> dict[str, Any]:
    """Each alpha beside plain search, for the comparison's one fuser. The first `timed` rows are also timed."""
    (fuser,) = comparison.fusers
    labels = {alpha: f"alpha {alpha:g}" for alpha in (0.0, *alphas)}
    plain = comparison.outputs(fuser, rows)
    measured = {}
    for alpha, label in labels.items():
        outputs = comparison.outputs(fuser, rows, alpha) if alpha else plain
        changed = [(100 * (output != other), 1) for output, other in zip(outputs, plain, strict=True)]
        measured[label] = measure(outputs, rows, judge) | {"changed": changed}
    report = comparison.report(rows, measured, [(label, labels[0]) for alpha, label in labels.items() if alpha], {})
    loader = Loader()
    seconds = {label: _seconds_a_row(comparison, rows[:timed], alpha, loader) for alpha, label in labels.items()}
    return report | {"seconds_a_row": seconds}


def _seconds_a_row(comparison: Comparison, rows: Sequence[Row], alpha: float, loader: Loader) -> float:
    (fuser,) = comparison.fusers.values()
    settings, dtype = comparison.settings.changed(fuser=fuser, alpha=alpha), getattr(torch, comparison.dtype)
    own_outputs(rows[:1], settings, loader, dtype)  # loads the models
    started = time.perf_counter()
    own_outputs(rows, settings, loader, dtype)
    return (time.perf_counter() - started) / len(rows)
