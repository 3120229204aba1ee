"""Measuring the product: `evaluate` and `benchmark`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import BatchSize, Device, Format, FuserName, NoCheck, Style, StyleName
from spacy_fusion.files import replacing_file
from spacy_fusion.render.json import render_json
from spacy_fusion.settings import Settings
from spacy_fusion_train.commands.shared import (
    Exclude,
    Inputs,
    Sample,
    Seed,
    SummaryField,
    TextField,
    Tokenised,
    prepare_outputs,
    require_train_extra,
    sampled,
)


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
    predictions: Annotated[Path | None, Option(help="Also write each result here, as JSONL.")] = None,
    output_format: Annotated[Format, Option("--format")] = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
    workers: Annotated[int, Option(min=1, help="Processes to share the cores between.")] = 1,
    style: StyleName = Style.CONCISE,
    judged: Annotated[int, Option(min=0, help="Have bart-large-mnli judge the rewrites of this many examples.")] = 0,
) -> None:
    """Score sentence fusion (rows with sources) or whole summaries (articles), beside baselines."""
    require_train_extra()
    from spacy_fusion_train.data.corpus import Layout, read_corpus, without_overlap
    from spacy_fusion_train.evaluate.report import make_report, render_report
    from spacy_fusion_train.evaluate.systems import add_entailed, run_system
    from spacy_fusion_train.process import tune_process

    settings = Settings(
        sentences, words, ratio, not no_rewrite, not no_check, fuser, selector, device, batch_size, style=style.value
    )
    prepare_outputs([*inputs, *(exclude or [])], [predictions])
    corpus = read_corpus(inputs, Layout(text_field, summary_field, split, tokenised))
    examples = sampled(list(without_overlap(corpus, exclude or [])), sample, seed)
    tune_process()
    scored = run_system(examples, settings, workers)
    if judged:
        import torch

        from spacy_fusion.models.device import resolve_device
        from spacy_fusion_train.evaluate.entailment import JUDGE, EntailmentJudge

        add_entailed(scored, EntailmentJudge(JUDGE, resolve_device(device), torch.float32), judged)
    report = make_report(scored, examples, settings, seed)
    print(json.dumps(report) if output_format is Format.JSON else render_report(report))
    if predictions is not None:
        with replacing_file(predictions) as partial:
            partial.write_text("".join(f"{render_json(result)}\n" for result in scored.results), encoding="utf-8")


def benchmark(
    articles: Annotated[Path, Argument(help="A file of articles, as for `mine`.")],
    against: Annotated[str, Option(help="A model that summarizes whole documents.")] = "facebook/bart-large-cnn",
    length: Annotated[int, Option(min=1, help="Use the articles closest to this many words.")] = 700,
    count: Annotated[int, Option(min=1, help="How many articles to time.")] = 8,
) -> None:
    """Measure time and peak memory for one article at a time, with the models loaded."""
    from spacy_fusion_train.evaluate.benchmark import compare

    print(compare(articles, against, words=length, count=count))
