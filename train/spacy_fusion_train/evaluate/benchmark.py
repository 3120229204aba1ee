"""Time and memory for one article at a time, beside the model that users would otherwise pick."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import torch

from spacy_fusion.errors import InputError
from spacy_fusion.models.folder import load_whole_model
from spacy_fusion.models.hub import fetch_pretrained
from spacy_fusion.summarizer import Summarizer
from spacy_fusion.words import count_words
from spacy_fusion_train.data.corpus import read_articles

OURS = "spacy-fusion"

Result = TypeVar("Result")


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gigabytes: float


def compare(path: Path, rival: str, *, words: int, count: int) -> str:
    """Run both systems, each in a process of its own, on the articles closest to `words` in length."""
    texts = sorted((article.text for article in read_articles([path])), key=lambda text: abs(count_words(text) - words))
    if not (texts := texts[:count]):
        raise InputError(f"{path} has no articles; check it.")
    costs = {system: in_own_process(_measure, system, texts) for system in (OURS, rival)}
    lines = [
        f"{name}: {cost.seconds:.2f} s an article, {cost.peak_gigabytes:.2f} GB peak" for name, cost in costs.items()
    ]
    conditions = (
        f"{len(texts)} articles of {fmean(map(count_words, texts)):.0f} words, {torch.get_num_threads()} threads"
    )
    return "\n".join([*lines, f"{costs[rival].seconds / costs[OURS].seconds:.1f} times the speed; {conditions}"])


def in_own_process(measure: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def _measure(system: str, texts: Sequence[str]) -> Cost:
    summarize = Summarizer() if system == OURS else _whole_document_model(system)
    summarize(texts[0])  # loads the models
    started = time.perf_counter()
    for text in texts:
        summarize(text)
    return Cost((time.perf_counter() - started) / len(texts), peak_gigabytes())


def _whole_document_model(name: str) -> Callable[[str], object]:
    """As transformers runs it out of the box: float32, with the model's own generation settings."""
    model: Any
    model, tokenizer = load_whole_model(fetch_pretrained(name))
    window = getattr(model.config, "max_position_embeddings", 512)
    return lambda text: model.generate(**tokenizer(text, truncation=True, max_length=window, return_tensors="pt"))
