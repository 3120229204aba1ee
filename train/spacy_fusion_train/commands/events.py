"""Measuring event extraction."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import Format
from spacy_fusion.errors import InputError
from spacy_fusion_train.commands.shared import Sample, Seed, sampled


def evaluate_events(
    labelled: Annotated[Path, Argument(help="CaRB as JSONL: rows with a sentence and its tuples.")],
    sample: Sample = None,
    seed: Seed = 0,
    output_format: Annotated[Format, Option("--format")] = Format.TEXT,
) -> None:
    """Score the events that we extract against CaRB's, by its token-overlap matching."""
    from spacy_fusion.loader import Loader
    from spacy_fusion_train.evaluate.carb import read_carb, score_events
    from spacy_fusion_train.evaluate.markdown import render_scores

    examples = sampled(list(read_carb(labelled)), sample, seed)
    if not examples:
        raise InputError(f"{labelled} has no rows; name a file of CaRB sentences.")
    scores = {"events": score_events(examples, Loader().parser(), seed)}
    is_json = output_format is Format.JSON
    print(json.dumps(scores) if is_json else f"{render_scores(scores)}\n\n{len(examples)} sentences, 95% intervals")
