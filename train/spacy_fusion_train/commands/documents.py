"""`evaluate-documents`: merges and documents that are not news."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import Device
from spacy_fusion.errors import InputError
from spacy_fusion.settings import Settings
from spacy_fusion_train.commands.shared import (
    Predictions,
    Sample,
    Seed,
    Workers,
    prepare_outputs,
    require_train_extra,
    sampled,
    write_predictions,
)


def evaluate_documents(
    examples: Annotated[Path, Argument(help="JSONL of clusters (documents, summary), of articles, or of GUM.")],
    words: Annotated[int | None, Option(min=1, help="The budget. [default: as long as our three sentences]")] = None,
    no_rewrite: Annotated[bool, Option("--no-rewrite", help="Score source sentences verbatim.")] = False,
    tuning: Annotated[bool, Option("--tuning", help="Of GUM, the training documents and not the rest.")] = False,
    sample: Sample = None,
    seed: Seed = 0,
    predictions: Predictions = None,
    device: Device = "cpu",
    workers: Workers = 1,
) -> None:
    """Score merges or summaries beside lead and LexRank at the same word budget."""
    require_train_extra()
    from spacy_fusion_train.data.summarized import read_summarized
    from spacy_fusion_train.evaluate.documents import compare
    from spacy_fusion_train.evaluate.markdown import render_scores
    from spacy_fusion_train.process import tune_process

    prepare_outputs([examples], [predictions])
    if not (chosen := sampled(read_summarized(examples, tuning=tuning), sample, seed)):
        raise InputError("There is nothing to evaluate; check the file.")
    tune_process()
    scores, results = compare(chosen, Settings(max_words=words, rewrite=not no_rewrite, device=device), seed, workers)
    print(f"{render_scores(scores)}\n\n{len(chosen)} examples, 95% intervals")
    write_predictions(predictions, results)
