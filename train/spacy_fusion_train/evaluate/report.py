"""Figures with their intervals, and the signature that says how they were got."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple
from importlib.metadata import version
from pathlib import Path
from typing import Any

from spacy_fusion import __version__
from spacy_fusion.fuse.registry import find_fuser
from spacy_fusion.select.registry import find_selector
from spacy_fusion.settings import Settings
from spacy_fusion_train.data.records import Article, Row
from spacy_fusion_train.evaluate.bootstrap import RESAMPLES, estimates, paired_difference
from spacy_fusion_train.evaluate.systems import ORACLE, SYSTEM, Measurements, Run

_ROUGE = ("rouge1", "rouge2", "rougeL")


def make_report(run: Run, examples: Sequence[Article | Row], settings: Settings, seed: int) -> dict[str, Any]:
    def column(measurements: Measurements, metric: str) -> list[tuple[float, int]]:
        return [measurement[metric] for measurement in measurements]

    return {
        "signature": _signature(examples, settings, seed),
        "examples": len(examples),
        "scores": {name: estimates(measured, seed) for name, measured in run.measured.items()},
        "gains": {
            name: {
                metric: asdict(paired_difference(column(run.measured[SYSTEM], metric), column(measured, metric), seed))
                for metric in _ROUGE
            }
            for name, measured in run.measured.items()
            if name != SYSTEM
        },
    }


def render_report(report: dict[str, Any]) -> str:
    columns = report["scores"] | {f"gain on {name}": gains for name, gains in report["gains"].items()}
    rows = [["", *columns]]
    for metric in report["scores"][SYSTEM]:
        figures = (column.get(metric) for column in columns.values())
        rows.append([metric, *("{mean:.2f} ({low:.2f}, {high:.2f})".format(**one) if one else "" for one in figures)])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", f"{report['examples']} examples, 95% intervals", report["signature"]])


def _signature(examples: Sequence[Article | Row], settings: Settings, seed: int) -> str:
    data = json.dumps([astuple(example)[1:3] for example in examples])  # the texts; ids depend on the file's name
    parts: dict[str, object] = {
        "spacy-fusion": __version__,
        "data": f"{len(examples)}@{hashlib.sha256(data.encode()).hexdigest()[:8]}",
        "fuser": model_identity(str(settings.fuser), find_fuser) if settings.rewrite else "none",
        "check": settings.check,
        "style": settings.style if settings.keeps_all else None,
        "words": settings.max_words,
    }
    if isinstance(examples[0], Article):
        parts["selector"] = model_identity(str(settings.selector), find_selector)
        parts |= {"sentences": settings.max_sentences, "ratio": settings.ratio}
    parts |= {
        "device": settings.device,
        "precision": settings.precision,
        "rouge": f"rouge-score-{version('rouge-score')},stemmed,f1",
        "bootstrap": RESAMPLES,
        "seed": seed,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)


def model_identity(name: str, find: Callable[[str], Path | None]) -> str:
    """A model's name with a digest of its weights and settings."""
    folder = None if name == ORACLE else find(name)
    if folder is None:
        return name
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.suffix in (".json", ".safetensors")):
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"{Path(name).name}@{digest.hexdigest()[:8]}"
