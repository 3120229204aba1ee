"""FactCC: its training claims, and a checker's accuracy."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import BatchSize, Device, Format
from spacy_fusion.terminal import say
from spacy_fusion_train.commands.shared import Sample, Seed, prepare_outputs, require_train_extra, sampled


def corrupt(
    rows: Annotated[list[Path], Argument(help="Rows of sources and a target (JSONL or TSV), as `mine` writes them.")],
    output: Annotated[Path, Option("--output", "-o", help="The JSONL file of claims to write.")],
    extra: Annotated[
        Path | None, Option(help="Add rows of this file that have several sources and a target that they support.")
    ] = None,
    extra_rows: Annotated[int | None, Option(min=1, help="Draw this many of them. [default: all]")] = None,
    seed: Annotated[int, Option(min=0, help="For the edits and the extra rows.")] = 0,
    workers: Annotated[int | None, Option(min=1, help="Processes to use. [default: one a core]")] = None,
) -> None:
    """Write faithful claims, each with a corrupted twin, to train or test a checker on."""
    require_train_extra()
    from spacy_fusion_train.data.corpus import read_rows
    from spacy_fusion_train.data.corrupt import is_supported, write_claims

    prepare_outputs([*rows, *filter(None, [extra])], [output])
    chosen = list(read_rows(rows))
    if extra is not None:
        fusions = [row for row in read_rows([extra]) if len(row.sources) > 1 and is_supported(row)]
        chosen += sampled(fusions, extra_rows, seed)
    counts = write_claims(chosen, output, seed=seed, workers=workers)
    by_kind = ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items()))
    say(f"Wrote {2 * counts.total():,} claims from {len(chosen):,} rows, half of them edited: {by_kind}.")


def evaluate_checker(
    labelled: Annotated[Path, Argument(help="Claims that `corrupt` wrote, or FactCC's or QAGS's human labels.")],
    checker: Annotated[
        Path | None, Option(help="A folder that `fit factcc` or `fit factcc-prefix` wrote. [default: the checks]")
    ] = None,
    exclude: Annotated[
        list[Path] | None, Option(help="Drop human labels whose article is also in this file. Repeatable.")
    ] = None,
    sample: Sample = None,
    seed: Seed = 0,
    output_format: Annotated[Format, Option("--format")] = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 32,
) -> None:
    """Score the checks on rewrites, or a FactCC checker, against labelled claims."""
    require_train_extra()
    from spacy_fusion.fuse.factcc.checker import load_checker
    from spacy_fusion_train.evaluate.checks import ProductChecks
    from spacy_fusion_train.evaluate.factcc import read_cases, render_report, score_checker
    from spacy_fusion_train.process import tune_process

    groups = sampled(read_cases(labelled, exclude or []), sample, seed)
    tune_process()
    scored = ProductChecks(device) if checker is None else load_checker(checker, device)
    report = score_checker(scored, groups, seed=seed, batch_size=batch_size)
    print(json.dumps(report) if output_format is Format.JSON else render_report(report))
