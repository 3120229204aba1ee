"""What the entailment model learns from: a fuser's own candidates, each with a large model's verdict."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from spacy_fusion.fuse.ranking import Entry
from spacy_fusion.verify.rules import find_fault
from spacy_fusion.words import content_stems, straighten_quotes
from spacy_fusion_train.data.records import Row, read_lines

VERDICTS_FORMAT_VERSION = 1

Probability = Annotated[float, Field(ge=0, le=1)]


class LabelledClaim(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = VERDICTS_FORMAT_VERSION
    premise: str
    claim: str
    entailment: Probability
    contradiction: Probability


def read_verdicts(path: Path) -> Iterator[LabelledClaim]:
    return read_lines(path, LabelledClaim, VERDICTS_FORMAT_VERSION, kind="a labelled claim", command="label")


def questions_about(row: Row, entries: Sequence[Entry]) -> list[tuple[str, str]]:
    """Premises and claims of the kinds that the checks ask about: two beams that differ, and one other."""
    premise, chance = " ".join(row.sources), random.Random(row.target)

    def reaches_model(text: str) -> bool:
        return text not in row.sources and find_fault(text, row.sources) is None

    beams = [entry.text for entry in entries if entry.log_probability is not None and reaches_model(entry.text)]
    unlike_first = sorted(beams[1:], key=lambda text: -len(content_stems(text) ^ content_stems(beams[0])))
    questions = [(premise, text) for text in beams[:1] + unlike_first[:1]]
    grafts = [entry.text for entry in entries if entry.log_probability is None and reaches_model(entry.text)]
    others = [(premise, chance.choice(grafts))] * 3 if grafts else []
    others += [(premise, row.target)] * 3 * reaches_model(row.target)
    if len(row.sources) > 1:  # whether two sources conflict, and whether a rewrite keeps all of one
        others += [(row.sources[0], row.sources[1]), *((text, chance.choice(row.sources)) for text in beams[:1])]
    questions += [chance.choice(others)] if others else []
    return [(straighten_quotes(first), straighten_quotes(second)) for first, second in dict.fromkeys(questions)]
