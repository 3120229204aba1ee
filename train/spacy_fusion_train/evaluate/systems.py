"""Running a system and its baselines over the same examples."""

import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

import torch
from tqdm import tqdm

from spacy_fusion.engine import Engine
from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.jobs import Document, Job, SummaryJob
from spacy_fusion.loader import Loader, check_names
from spacy_fusion.records import Summary
from spacy_fusion.settings import Settings
from spacy_fusion.words import count_words
from spacy_fusion_train.data.chains import job_of, shared_loader
from spacy_fusion_train.data.records import Article, Row
from spacy_fusion_train.evaluate.metrics import (
    Judge,
    Tally,
    first_words,
    joined_with_and,
    measure_fusion,
    measure_summary,
    measure_text,
    measure_union,
)
from spacy_fusion_train.evaluate.oracle import OracleSelector
from spacy_fusion_train.process import tune_process

SYSTEM = "system"
ORACLE = "oracle"

Measurements = list[dict[str, Tally]]  # one for each example


@dataclass
class Run:
    results: list[Summary]
    measured: dict[str, Measurements] = field(default_factory=dict)  # by system or baseline


def run_system(examples: Sequence[Article | Row], settings: Settings, workers: int = 1) -> Run:
    rows = [example for example in examples if isinstance(example, Row)]
    articles = [example for example in examples if isinstance(example, Article)]
    if not examples:
        raise InputError("There is nothing to evaluate; check the file and --exclude.")
    if rows and articles:
        raise InputError("The input mixes rows of sentences with whole articles; evaluate each kind apart.")
    if rows and (settings.selector != "default" or settings.max_sentences or settings.ratio):
        raise OptionError("--selector, --sentences and --ratio apply to articles, not to rows; leave them out.")
    check_names(settings.changed(selector="lead") if settings.selector == ORACLE else settings)
    return _run_fusion(rows, settings, workers) if rows else _run_summaries(articles, settings, workers)


def _run_fusion(rows: Sequence[Row], settings: Settings, workers: int) -> Run:
    jobs = [job_of(row, str(index)) for index, row in enumerate(rows)]

    def measure(results: Iterable[Summary]) -> Measurements:
        return [measure_fusion(result, row.sources, row.target) for result, row in zip(results, rows, strict=True)]

    run = Run(results_of(jobs, settings, "Fusing", workers))
    run.measured[SYSTEM] = measure(run.results)
    run.measured["concat"] = measure(results_of(jobs, Settings(fuser="concat", check=False), "concat"))
    if settings.keeps_all:
        run.measured["and"] = []
        for row, result, measured in zip(rows, run.results, run.measured[SYSTEM], strict=True):
            measured |= measure_union([sentence.text for sentence in result.sentences], row.sources, row.target)
            joined = [joined_with_and(row.sources)]
            run.measured["and"].append(
                measure_text(joined, [row.target]) | measure_union(joined, row.sources, row.target)
            )
    return run


def add_entailed(run: Run, judge: Judge, count: int) -> None:
    """The share of the first `count` results' rewrites that follow from the sources which they cite."""
    rewrites = [[one for one in result.sentences if one.method != "verbatim"] for result in run.results[:count]]
    every = [one for sentences in rewrites for one in sentences]
    rows = [Row("", tuple(source.text for source in one.sources), "") for one in every]
    verdicts = iter(judge(rows, [one.text for one in every]))
    for at, measured in enumerate(run.measured[SYSTEM]):
        sentences = rewrites[at] if at < count else []
        measured["entailed"] = (100 * sum(next(verdicts) >= 0.5 for _ in sentences), len(sentences))


def _run_summaries(articles: Sequence[Article], settings: Settings, workers: int) -> Run:
    jobs = [SummaryJob(one.id, (Document(str(index), one.text),)) for index, one in enumerate(articles)]
    if settings.selector == ORACLE:
        references = {str(index): article.summary for index, article in enumerate(articles)}
        settings = settings.changed(selector=OracleSelector(references))

    run = Run(results_of(jobs, settings, "Summarizing", workers), {SYSTEM: [], "lead-3": [], "lead-equal": []})
    for result, article in zip(run.results, articles, strict=True):
        sentences = article.sentence_texts()
        run.measured[SYSTEM].append(measure_summary(result, article.summary))
        run.measured["lead-3"].append(measure_text(sentences[:3], article.summary))
        equal_lead = first_words(sentences, count_words(result.text))
        run.measured["lead-equal"].append(measure_text(equal_lead, article.summary))
    return run


def results_of(
    jobs: Sequence[Job], settings: Settings, label: str, workers: int = 1, *, loader: Loader | None = None
) -> list[Summary]:
    """Workers have their own loaders."""
    # Many batches at once, so that the fuser can put rows of like length together.
    step = 8 * settings.batch_size
    chunks = [jobs[start : start + step] for start in range(0, len(jobs), step)]
    results: list[Summary] = []
    with ExitStack() as stack:
        bar = stack.enter_context(tqdm(total=len(jobs), desc=label, unit=" examples"))
        finished: Iterator[list[Summary]] = map(Engine(settings, loader or Loader()).run, chunks)
        if workers > 1:
            threads = max(1, torch.get_num_threads() // workers)
            pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (threads,))
            stack.callback(pool.shutdown, cancel_futures=True)
            finished = pool.map(partial(_run_in_worker, settings), chunks)
        for chunk in finished:
            results += chunk
            bar.update(len(chunk))
    return results


def _start_worker(threads: int) -> None:
    tune_process()
    torch.set_num_threads(threads)


def _run_in_worker(settings: Settings, jobs: Sequence[Job]) -> list[Summary]:
    return Engine(settings, shared_loader()).run(jobs)
