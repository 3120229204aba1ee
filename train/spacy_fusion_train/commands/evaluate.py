"""Measuring the product: `evaluate` and `ablate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import BatchSize, Device, Format, FuserName, NoCheck, Precision, PrecisionName, Style, StyleName
from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.settings import Settings
from spacy_fusion_train.commands.shared import (
    Exclude,
    Inputs,
    Predictions,
    Sample,
    Seed,
    SummaryField,
    TextField,
    Tokenised,
    Workers,
    load_judge,
    prepare_outputs,
    require_train_extra,
    sampled,
    write_predictions,
)

Judged = Annotated[int, Option(min=0, help="Have bart-large-mnli judge the rewrites of this many examples.")]


def evaluate(
    inputs: Inputs,
    fuser: FuserName = "default",
    selector: Annotated[str, Option(metavar="NAME|DIR", help="default, lead, oracle, or a folder.")] = "default",
    sentences: Annotated[int | None, Option(min=1, help="The most sentences. [default: 3]")] = None,
    words: Annotated[int | None, Option(min=1, help="The most words.")] = None,
    ratio: Annotated[float | None, Option(help="The most words, as a share of the document's.")] = None,
    no_rewrite: Annotated[bool, Option("--no-rewrite", help="Score source sentences verbatim.")] = False,
    no_check: NoCheck = False,
    sample: Sample = None,
    seed: Seed = 0,
    text_field: TextField = None,
    summary_field: SummaryField = None,
    split: Annotated[str, Option(help="The split of a Hugging Face data set.")] = "test",
    tokenised: Tokenised = False,
    exclude: Exclude = None,
    predictions: Predictions = None,
    output_format: Annotated[Format, Option("--format")] = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
    workers: Workers = 1,
    style: StyleName = Style.CONCISE,
    judged: Judged = 0,
    precision: PrecisionName = Precision.AUTO,
) -> None:
    """Score sentence fusion (rows with sources) or whole summaries (articles), beside baselines."""
    require_train_extra()
    from spacy_fusion_train.data.corpus import Layout, read_corpus, without_overlap
    from spacy_fusion_train.evaluate.report import make_report, render_report
    from spacy_fusion_train.evaluate.systems import add_entailed, run_system
    from spacy_fusion_train.process import tune_process

    settings = Settings(
        sentences, words, ratio, not no_rewrite, not no_check, fuser, selector, device, batch_size, style=style.value
    ).changed(precision=precision.value)
    prepare_outputs([*inputs, *(exclude or [])], [predictions])
    corpus = read_corpus(inputs, Layout(text_field, summary_field, split, tokenised))
    examples = sampled(list(without_overlap(corpus, exclude or [])), sample, seed)
    tune_process()
    scored = run_system(examples, settings, workers)
    if judged:
        add_entailed(scored, load_judge(device), judged)
    report = make_report(scored, examples, settings, seed)
    print(json.dumps(report) if output_format is Format.JSON else render_report(report))
    write_predictions(predictions, scored.results)


def ablate(
    rows: Annotated[list[Path], Argument(help="Rows of sources and a target (JSONL or TSV).")],
    fuser: FuserName = "default",
    sample: Sample = None,
    seed: Seed = 0,
    judged: Judged = 0,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
) -> None:
    """Score sentence fusion with each part added in turn: candidates, grafts, and each kind of check."""
    require_train_extra()
    from spacy_fusion.fuse.registry import load_fuser
    from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
    from spacy_fusion_train.data.corpus import read_rows
    from spacy_fusion_train.evaluate.ablation import ablate as score_variants
    from spacy_fusion_train.evaluate.markdown import render_scores
    from spacy_fusion_train.process import tune_process

    chosen = sampled(list(read_rows(rows)), sample, seed)
    if not chosen:
        raise InputError("There is nothing to evaluate; check the file.")
    tune_process()
    loaded = load_fuser(fuser, device)
    if not isinstance(loaded, Seq2SeqFuser):
        raise OptionError(f"{fuser} has no grafts or ranking; name a fuser of the default fuser's family.")
    settings, judge = (
        Settings(device=device, batch_size=batch_size, precision="float32"),
        load_judge(device) if judged else None,
    )
    print(render_scores(score_variants(loaded, chosen, settings, judge, judged=judged, seed=seed)))
    print(f"\n{len(chosen)} examples, 95% intervals")
