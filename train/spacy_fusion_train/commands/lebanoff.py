"""The measurements of Lebanoff et al. (2020)."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import BatchSize, Device, Format
from spacy_fusion.models.shipped import LINK_RANKER
from spacy_fusion.settings import Settings
from spacy_fusion_train.commands.shared import (
    Bf16,
    Fusers,
    Outputs,
    Runs,
    Sample,
    Seed,
    comparison_of,
    labelled_fusers,
    require_train_extra,
    sampled,
)


def evaluate_links(
    labelled: Annotated[Path, Argument(help="Rows with chains (TSV or JSONL), or GAP or GUM as JSONL.")],
    ranker: Annotated[Path, Option(help="A folder that `fit links` wrote.", show_default=False)] = LINK_RANKER,
    splits: Annotated[list[str] | None, Option("--split", help="For GUM, keep this split. Repeatable.")] = None,
    sample: Sample = None,
    seed: Seed = 0,
    output_format: Annotated[Format, Option("--format")] = Format.TEXT,
) -> None:
    """Score the points of correspondence that we find against labelled ones."""
    require_train_extra()
    from spacy_fusion.loader import Loader
    from spacy_fusion_train.data.coreference import read_labelled
    from spacy_fusion_train.evaluate.links import score_links
    from spacy_fusion_train.evaluate.markdown import render_scores

    texts = [text for text in read_labelled(labelled) if not splits or getattr(text, "split", None) in splits]
    texts = sampled(texts, sample, seed)
    scores = score_links(texts, Loader(ranker_folder=ranker), seed)
    is_json = output_format is Format.JSON
    print(json.dumps(scores) if is_json else f"{render_scores(scores)}\n\n{len(texts)} examples, 95% intervals")


def table1(
    data: Annotated[Path, Option(help="The folder that holds fusion/cnndm-test.tsv.gz and fusion/poc-test.tsv.gz.")],
    runs: Runs = Path("runs"),
    fusers: Fusers = None,
    sample: Sample = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    output_format: Annotated[Format, Option("--format")] = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 32,
    bf16: Bf16 = False,
) -> None:
    """Table 1 of Lebanoff et al. 2020: each fuser's own output, unchecked, beside the published row."""
    require_train_extra()
    from spacy_fusion_train.data.corpus import read_rows
    from spacy_fusion_train.evaluate import lebanoff
    from spacy_fusion_train.evaluate.comparison import trained_fusers
    from spacy_fusion_train.evaluate.markdown import render_comparison

    paths = lebanoff.TEST_SETS
    test_sets = {name: sampled(list(read_rows([data / path])), sample, seed) for name, path in paths.items()}
    systems = labelled_fusers(fusers) if fusers else trained_fusers(runs, lebanoff.TRAINED, "table1")
    comparison = comparison_of(systems, Settings(device=device, batch_size=batch_size), seed, bf16, outputs)
    reports = {name: lebanoff.table1(comparison, name, rows) for name, rows in test_sets.items()}
    tables = (f"{paths[name]}\n\n{render_comparison(report)}" for name, report in reports.items())
    print(json.dumps(reports) if output_format is Format.JSON else "\n\n".join(tables))
