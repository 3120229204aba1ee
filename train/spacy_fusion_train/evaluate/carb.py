"""Events against CaRB's tuples, by its token-overlap matching (Bhardwaj et al. 2019)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language

from spacy_fusion.annotate.events.extract import extract_events
from spacy_fusion.errors import InputError, describe
from spacy_fusion.graph import Event
from spacy_fusion.read.decode import numbered_lines, open_bytes, parse_row
from spacy_fusion_train.evaluate.bootstrap import estimate

_FORMS_OF_BE = frozenset({"be", "is", "am", "are", "was", "were", "been", "being"})
_SAID_TYPE = ("said", "says", "told", "added", "adds")
_CONTEXT = "C: "  # marks who said a tuple, which CaRB does not score


@dataclass(frozen=True)
class Extraction:
    relation: str
    arguments: tuple[str, ...]  # the subject first


@dataclass(frozen=True)
class Annotated:
    sentence: str
    gold: tuple[Extraction, ...]


def read_carb(path: Path) -> Iterator[Annotated]:
    with open_bytes(path) as stream:
        for number, line in numbered_lines(stream):
            place = f"{path}, line {number}"
            fields = parse_row(line, place)
            try:
                example = Annotated(fields["sentence"].strip(), tuple(map(_extraction, fields["tuples"])))
            except (KeyError, TypeError, AttributeError) as error:
                raise InputError(
                    f"{place} is not a row of CaRB ({describe(error)}); give it a sentence, and tuples that each "
                    "have a relation and args."
                ) from error
            yield example


def _extraction(fields: Mapping[str, Any]) -> Extraction:
    if not isinstance(fields["args"], list):
        raise TypeError("args is not a list")
    return Extraction(fields["relation"].strip(), tuple(arg.strip() for arg in fields["args"] if _CONTEXT not in arg))


def score_events(examples: Sequence[Annotated], parser: Language, seed: int) -> dict[str, dict[str, float]]:
    """Percentages. Our events have no confidence, so this is one point of CaRB's curve and not its best."""
    docs = parser.pipe(example.sentence for example in examples)
    counts = [
        tally(example.gold, [as_extraction(event) for event in extract_events(doc[:], 0, 0)])
        for example, doc in zip(examples, docs, strict=True)
    ]
    statistics = {"precision": _precision, "recall": _recall, "F1": _f1}
    return {name: asdict(estimate(counts, seed, statistic)) for name, statistic in statistics.items()}


def as_extraction(event: Event) -> Extraction:
    """An implied predicate has no tense or number, which CaRB writes as "be"."""
    relation = event.predicate.text if event.predicate.spans else "be"
    return Extraction(relation, tuple(part.text for part in (event.subject, *event.arguments) if part))


def tally(gold: Sequence[Extraction], found: Sequence[Extraction]) -> tuple[float, int, float, int]:
    """One sentence's summed precision, extractions, summed recall and gold tuples.

    For recall an extraction may match many gold tuples. For precision they pair off, the best pair first.
    """
    matches = np.array([[match(one, other) for other in found] for one in gold]).reshape(len(gold), len(found), 2)
    precisions, precision = matches[:, :, 0], 0.0
    for _ in range(min(precisions.shape)):
        row, column = np.unravel_index(precisions.argmax(), precisions.shape)
        precision += precisions[row, column]
        precisions[row, :] = precisions[:, column] = -1
    return float(precision), len(found), float(matches[:, :, 1].max(axis=1, initial=0).sum()), len(gold)


def match(gold: Extraction, found: Extraction) -> tuple[float, float]:
    """Precision and recall in words. A speaker and what was said may come in either order."""
    slots = _slots(found)
    orders = [slots, slots[::-1]] if any(verb in gold.relation for verb in _SAID_TYPE) else [slots]
    return max(_overlap(gold, found.relation, order) for order in orders)


def _slots(extraction: Extraction) -> list[Counter[str]]:
    """The first argument, and all the others as one."""
    first, others = extraction.arguments[:1], extraction.arguments[1:]
    return [Counter(" ".join(group).split()) for group in (first, others) if group]


def _overlap(gold: Extraction, relation: str, slots: Sequence[Counter[str]]) -> tuple[float, float]:
    wanted, given = Counter(gold.relation.split()), Counter(relation.split())
    shared = (wanted & given).total() + ("be" in given - wanted and not _FORMS_OF_BE.isdisjoint(wanted))
    gold_slots = _slots(gold)
    if not shared or len(slots) < len(gold_slots):
        return 0.0, 0.0
    # A slot that the gold tuple lacks is not held against the extraction.
    pairs = list(zip(gold_slots, slots, strict=False))
    shared += sum((one & other).total() for one, other in pairs)
    return (
        shared / (given.total() + sum(other.total() for _, other in pairs)),
        shared / (wanted.total() + sum(one.total() for one, _ in pairs)),
    )


def _precision(sums: NDArray[np.float64]) -> float:
    return float(100 * sums[0] / max(sums[1], 1))


def _recall(sums: NDArray[np.float64]) -> float:
    return float(100 * sums[2] / max(sums[3], 1))


def _f1(sums: NDArray[np.float64]) -> float:
    precision, recall = _precision(sums), _recall(sums)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
