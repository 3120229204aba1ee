"""A checker's accuracy, on corruptions or on human labels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.errors import InputError
from spacy_fusion.fuse.factcc.checker import Checker
from spacy_fusion.read.decode import numbered_lines, open_bytes, parse_row
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.words import content_stems, words
from spacy_fusion_train.data.claims import read_claims
from spacy_fusion_train.evaluate.bootstrap import estimate
from spacy_fusion_train.evaluate.checks import ProductChecks
from spacy_fusion_train.evaluate.markdown import render_scores

_THRESHOLD = 0.5
_MAX_SOURCES = 3
# Copies of an article differ in case, tokenisation and byline, and may be cut short; a long run of words survives.
_SHARED_RUN = 30


@dataclass(frozen=True)
class Case:
    sources: tuple[str, ...]
    claim: str
    is_faithful: bool
    subsets: tuple[str, ...] = ()  # the rows of the report, besides "all", that count it


def read_cases(path: Path, exclude: Sequence[Path] = ()) -> list[list[Case]]:
    """Cases grouped by their row or article, which are resampled together."""
    rows = list(_read_rows(path))
    if rows and "pairs" in rows[0][1]:
        groups = [
            [
                Case(row.sources, claim, is_faithful, (pair.kind, f"{pair.origin} claims"))
                for pair in row.pairs
                for claim, is_faithful in ((pair.faithful, True), (pair.corrupt, False))
            ]
            for row in read_claims(path)
        ]
    else:
        by_article: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
        for place, fields in rows:
            article, labels = _human_labels(fields, place)
            by_article[article] += labels
        taken = {run for other in exclude for _, row in _read_rows(other) for run in _runs(str(row.get("article", "")))}
        groups = [_cases(text, labels) for text, labels in by_article.items() if taken.isdisjoint(_runs(text))]
    if not any(groups):
        raise InputError(f"{path} has no claim to score; check the file and --exclude.")
    return groups


def closest_sentences(sentences: Sequence[str], claim: str) -> tuple[str, ...]:
    """In the article's order. Each is the one that adds most of the claim's words, then the one that has most."""
    stems = content_stems(claim)
    shared = {index: stems & content_stems(sentence) for index, sentence in enumerate(sentences)}
    chosen: list[int] = []
    while shared and len(chosen) < _MAX_SOURCES:
        best = max(shared, key=lambda index: (len(shared[index] & stems), len(shared[index])))
        if len(chosen) >= 2 and not shared[best] & stems:
            break
        chosen.append(best)
        stems -= shared.pop(best)
    return tuple(sentences[index] for index in sorted(chosen))


def score_checker(
    checker: Checker | ProductChecks, groups: Sequence[Sequence[Case]], *, seed: int, batch_size: int
) -> dict[str, Any]:
    numbered = [(number, case) for number, group in enumerate(groups) for case in group]
    cases = [case for _, case in numbered]
    supports = checker.support([one.sources for one in cases], [one.claim for one in cases], batch_size=batch_size)
    # By subset and group: faithful claims accepted, faithful claims, others refused, others.
    counts: defaultdict[str, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0, 0, 0]))
    for (number, case), support in zip(numbered, supports, strict=True):
        for subset in ("all", *case.subsets):
            at = 0 if case.is_faithful else 2
            counts[subset][number][at] += (support >= _THRESHOLD) == case.is_faithful
            counts[subset][number][at + 1] += 1
    order = sorted(counts, key=lambda subset: (subset.endswith("claims"), subset))
    tables = {subset: list(counts[subset].values()) for subset in order}
    statistics = {"accuracy": _accuracy, "balanced accuracy": _balanced_accuracy}
    kind = "checks" if isinstance(checker, ProductChecks) else checker.reading.kind
    return {
        "claims": {subset: sum(row[1] + row[3] for row in table) for subset, table in tables.items()},
        "scores": {
            subset: {name: asdict(estimate(table, seed, statistic)) for name, statistic in statistics.items()}
            for subset, table in tables.items()
        },
        "signature": f"checker:{kind}|threshold:{_THRESHOLD}|seed:{seed}",
    }


def render_report(report: Mapping[str, Any]) -> str:
    scores = {f"{subset} ({report['claims'][subset]:,})": figures for subset, figures in report["scores"].items()}
    return f"{render_scores(scores)}\n\nClaims in brackets, 95% intervals\n{report['signature']}"


def _accuracy(sums: NDArray[np.float64]) -> float:
    return float(100 * sums[::2].sum() / max(sums[1::2].sum(), 1))


def _balanced_accuracy(sums: NDArray[np.float64]) -> float:
    """The mean recall of the labels that occur."""
    recalls = [right / total for right, total in sums.reshape(2, 2) if total]
    return float(100 * np.mean(recalls))


def _read_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with open_bytes(path) as stream:
        for number, line in numbered_lines(stream):
            place = f"{path}, line {number}"
            yield place, parse_row(line, place)


def _human_labels(fields: Mapping[str, Any], place: str) -> tuple[str, list[tuple[str, bool]]]:
    """FactCC has a claim a row. QAGS has several, with votes."""
    try:
        if "sentences" in fields:
            labels = [(one["sentence"].strip(), 2 * one["yes"] > one["n"]) for one in fields["sentences"]]
        else:
            labels = [(fields["claim"].strip(), {0: False, 1: True}[fields["label"]])]
        return fields["article"].strip(), labels
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f'{place} must look like {{"article": "…", "claim": "…", "label": 1}}, or come from `corrupt`.'
        ) from error


def _cases(article: str, labels: Sequence[tuple[str, bool]]) -> list[Case]:
    sentences = [sentence.text for sentence in split_sentences(article)]
    return [Case(closest_sentences(sentences, claim), claim, is_faithful) for claim, is_faithful in labels]


def _runs(text: str) -> Iterator[int]:
    found = words(text)
    return (hash(tuple(found[start : start + _SHARED_RUN])) for start in range(max(1, len(found) - _SHARED_RUN + 1)))
