"""The measurements of Yuan et al. (2021)."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from spacy_fusion.cli import BatchSize, Device, Format, FuserName, OutputFormat
from spacy_fusion.errors import InputError
from spacy_fusion.jobs import MAX_FUSED, MIN_FUSED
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

if TYPE_CHECKING:
    from spacy_fusion_train.data.records import Row
    from spacy_fusion_train.evaluate.metrics import Judge

logger = logging.getLogger(__name__)


def table2(
    data: Annotated[Path, Option(help="The folder that holds fusion/ and published-outputs/.")],
    runs: Runs = Path("runs"),
    fusers: Fusers = None,
    sample: Sample = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    output_format: OutputFormat = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 32,
    bf16: Bf16 = False,
) -> None:
    """Tables 2 and 3 of Yuan et al. 2021: each fuser's own output, unchecked, beside the published row."""
    require_train_extra()
    from spacy_fusion_train.evaluate import yuan
    from spacy_fusion_train.evaluate.comparison import trained_fusers
    from spacy_fusion_train.evaluate.markdown import render_comparison

    test_sets = {name: sampled(_fusable_rows(data / path), sample, seed) for name, path in yuan.TEST_SETS.items()}
    systems = labelled_fusers(fusers) if fusers else trained_fusers(runs, yuan.TRAINED, "table2")
    comparison = comparison_of(systems, Settings(device=device, batch_size=batch_size), seed, bf16, outputs)
    judge = _factcc(runs / "factcc", comparison.settings, outputs)
    reports = {name: yuan.table2(comparison, name, rows, judge) for name, rows in test_sets.items()}
    reports["released"] = yuan.beside_released(comparison, test_sets["cnndm"], data / yuan.RELEASED_OUTPUTS, judge)
    titles = yuan.TEST_SETS | {"released": yuan.RELEASED_OUTPUTS}
    titles["spark"] += ": the published rows are of the paper's Multi-News Fusion, and cannot be compared"
    tables = (f"{titles[name]}\n\n{render_comparison(report)}" for name, report in reports.items())
    print(json.dumps(reports) if output_format is Format.JSON else "\n\n".join(tables))


def table6(
    articles: Annotated[Path, Argument(help="A file of articles with summaries, as for `mine`.")],
    fuser: FuserName = "event-graph",
    sample: Sample = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    output_format: OutputFormat = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 32,
    bf16: Bf16 = False,
) -> None:
    """Table 6 of Yuan et al. 2021: summaries of the oracle's sentences, with its pairs fused and not."""
    require_train_extra()
    from spacy_fusion_train.data.corpus import read_articles
    from spacy_fusion_train.evaluate import oracle_summaries
    from spacy_fusion_train.evaluate.markdown import render_comparison

    settings = Settings(device=device, batch_size=batch_size)
    comparison = comparison_of({oracle_summaries.FUSION: fuser}, settings, seed, bf16, outputs)
    report = oracle_summaries.table6(comparison, sampled(list(read_articles([articles])), sample, seed))
    print(json.dumps(report) if output_format is Format.JSON else render_comparison(report))


def faithful_search(
    rows: Annotated[Path, Argument(help="Rows with sources and a target (TSV or JSONL).")],
    alphas: Annotated[list[float] | None, Option("--alpha", min=0, help="Repeatable. [default: 0.05]")] = None,
    fuser: FuserName = "event-graph",
    judge: Annotated[str | None, Option(help="An entailment model. [default: facebook/bart-large-mnli]")] = None,
    timed: Annotated[int, Option(min=1, help="Time the search on this many of the rows.")] = 20,
    sample: Sample = None,
    seed: Seed = 0,
    outputs: Outputs = None,
    output_format: OutputFormat = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
    bf16: Annotated[bool, Option("--bf16", help="Run the judge in bfloat16.")] = False,
) -> None:
    """Faithful beam search beside plain search: the share of outputs entailed, ROUGE, and time."""
    require_train_extra()
    import torch

    from spacy_fusion.models.device import resolve_device
    from spacy_fusion_train.evaluate.entailment import JUDGE, EntailmentJudge
    from spacy_fusion_train.evaluate.faithful_search import compare_alphas
    from spacy_fusion_train.evaluate.markdown import render_comparison

    chosen = sampled(_fusable_rows(rows), sample, seed)
    settings = Settings(device=device, batch_size=batch_size)
    comparison = comparison_of(labelled_fusers([fuser]), settings, seed, False, outputs)
    entailment = EntailmentJudge(judge or JUDGE, resolve_device(device), torch.bfloat16 if bf16 else torch.float32)
    report = compare_alphas(comparison, chosen, alphas or [0.05], entailment, timed=timed)
    times = "; ".join(f"{label}, {seconds:.2f}" for label, seconds in report["seconds_a_row"].items())
    print(
        json.dumps(report) if output_format is Format.JSON else f"{render_comparison(report)}\nSeconds a row: {times}"
    )


def _fusable_rows(path: Path) -> list["Row"]:
    from spacy_fusion_train.data.corpus import read_rows

    rows = [row for row in read_rows([path]) if MIN_FUSED <= len(row.sources) <= MAX_FUSED]
    if not rows:
        raise InputError(f"{path} has no row of two to four sources; check the file.")
    return rows


def _factcc(folder: Path, settings: Settings, outputs: Path | None) -> "Judge | None":
    from spacy_fusion.fuse.factcc.checker import load_checker
    from spacy_fusion_train.evaluate.outputs import digest, kept, rows_digest
    from spacy_fusion_train.evaluate.report import model_identity

    if not folder.is_dir():
        logger.warning("The column faithful is left out, as %s holds no checker; `make table2` trains it.", folder)
        return None
    checker, identity = load_checker(folder, settings.device), model_identity(str(folder), Path)

    def judge(rows: Sequence["Row"], texts: Sequence[str]) -> list[float]:
        name = f"{identity}-{rows_digest(rows)}-{digest(list(texts))}"
        sources = [row.sources for row in rows]
        return kept(outputs, name, lambda: checker.support(sources, texts, batch_size=settings.batch_size))

    return judge
