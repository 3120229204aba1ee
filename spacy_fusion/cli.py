"""The `spacy-fusion` command. Models are imported only once a subcommand runs, so `--help` stays quick."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO

from tqdm import tqdm
from typer import Argument, Exit, Option

from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.files import replacing_file
from spacy_fusion.jobs import Job, fusion_job
from spacy_fusion.models.shipped import SHIPPED_FUSERS
from spacy_fusion.read.inputs import STDIN, document_jobs, fusion_jobs
from spacy_fusion.records import Summary
from spacy_fusion.render.explanation import render_explanations
from spacy_fusion.render.json import render_json
from spacy_fusion.render.page import render_page
from spacy_fusion.render.text import printable, render_text
from spacy_fusion.settings import Settings
from spacy_fusion.terminal import FAILED, make_app, run, say

app = make_app("Summarize documents by picking sentences and pairs, rewriting them, and citing the sources.")


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class PageFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    HTML = "html"


class Style(StrEnum):
    CONCISE = "concise"
    COMPLETE = "complete"


StyleName = Annotated[Style, Option(help="concise keeps the gist of each source; complete keeps every fact.")]
FuserName = Annotated[
    str, Option("--fuser", metavar="NAME|DIR", help="default, trans-linking, event-graph, concat, random, or a folder.")
]
Sentences = Annotated[list[str] | None, Argument(help="Two to four sentences, each in quotes.")]
Rows = Annotated[Path | None, Option("--input", help='JSONL of {"sources": [...]} rows; - is stdin.')]
Alpha = Annotated[float, Option(help="Above 0, the papers' fusers use faithful beam search with this weight.")]
NoCheck = Annotated[bool, Option("--no-check", help="Keep a rewrite even if it may have changed a fact.")]
Cite = Annotated[bool, Option("--cite", help="In text, show each sentence's sources under it.")]
OutputFormat = Annotated[Format, Option("--format", help="json gives one result a line, with citations.")]
Device = Annotated[str, Option(help="cpu, auto, or any torch device.")]
BatchSize = Annotated[int, Option(min=1, help="Rows to process at a time.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Write here instead of to stdout.")]


@app.command()
def summarize(
    files: Annotated[list[Path] | None, Argument(help="Text files or JSONL batches. [default: stdin]")] = None,
    sentences: Annotated[int | None, Option(min=1, help="The most sentences. [default: 3]")] = None,
    words: Annotated[int | None, Option(min=1, help="The most words.")] = None,
    ratio: Annotated[float | None, Option(help="The most words, as a share of the document's.")] = None,
    no_rewrite: Annotated[bool, Option("--no-rewrite", help="Give source sentences verbatim.")] = False,
    text_field: Annotated[str, Option(metavar="NAME", help="The field of a JSONL row that holds its text.")] = "text",
    selector: Annotated[str, Option(metavar="NAME|DIR", help="default, lead, or a trained folder.")] = "default",
    fuser: FuserName = "default",
    no_check: NoCheck = False,
    cite: Cite = False,
    output_format: OutputFormat = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
    output: Output = None,
    alpha: Alpha = 0.0,
    explain: Annotated[bool, Option("--explain", help="Add what the command `explain` shows.")] = False,
    style: StyleName = Style.CONCISE,
) -> None:
    """Summarize each document."""
    if explain and cite:
        raise OptionError("--explain shows each sentence's sources already; leave out --cite.")
    settings = Settings(
        sentences, words, ratio, not no_rewrite, not no_check, fuser, selector, device, batch_size, alpha, explain
    ).changed(style=style.value)
    paths = files or [STDIN]
    _check_paths(paths, output)
    has_many, jobs = document_jobs(paths, text_field)
    _report(jobs, settings, output, output_format, cite=cite, has_many=has_many)


@app.command()
def fuse(
    sentences: Sentences = None,
    rows: Rows = None,
    fuser: FuserName = "default",
    no_check: NoCheck = False,
    cite: Cite = False,
    output_format: OutputFormat = Format.TEXT,
    device: Device = "cpu",
    batch_size: BatchSize = 8,
    output: Output = None,
    alpha: Alpha = 0.0,
    style: StyleName = Style.CONCISE,
) -> None:
    """Rewrite two to four sentences as one."""
    settings = Settings(
        check=not no_check, fuser=fuser, device=device, batch_size=batch_size, alpha=alpha, style=style.value
    )
    _report(_fusion_jobs(sentences, rows, output), settings, output, output_format, cite=cite, has_many=bool(rows))


@app.command()
def explain(
    sentences: Sentences = None,
    rows: Rows = None,
    fuser: FuserName = "default",
    no_check: NoCheck = False,
    output_format: Annotated[PageFormat, Option("--format", help="html draws the graph.")] = PageFormat.TEXT,
    device: Device = "cpu",
    output: Output = None,
    alpha: Alpha = 0.0,
    style: StyleName = Style.CONCISE,
) -> None:
    """Fuse, and show the correspondences, event graph and candidates."""
    settings = Settings(check=not no_check, fuser=fuser, device=device, alpha=alpha, explain=True, style=style.value)
    _report(_fusion_jobs(sentences, rows, output), settings, output, output_format, cite=False, has_many=bool(rows))


@app.command()
def download(
    fuser: Annotated[str | None, Option(metavar="NAME|DIR", help="Only what this one needs. [default: all]")] = None,
) -> None:
    """Fetch the models, after which everything works offline."""
    from spacy_fusion.loader import Loader, check_names

    for name in SHIPPED_FUSERS if fuser is None else [fuser]:
        check_names(settings := Settings(fuser=name))
        Loader().load_all(settings)  # loading, not only fetching, shows that the files are whole
    if fuser is None:
        Loader().checker("cpu")  # for --alpha
    say("The models are ready.")


def _fusion_jobs(sentences: list[str] | None, rows: Path | None, output: Path | None) -> Iterable[Job]:
    if bool(sentences) == (rows is not None):
        raise OptionError("Give either two to four sentences, each in quotes, or --input ROWS.jsonl.")
    _check_paths([rows] if rows else [], output)
    return fusion_jobs(rows) if rows else [fusion_job(sentences)]


def _check_paths(paths: Iterable[Path], output: Path | None) -> None:
    for path in paths:
        if path == STDIN:
            if sys.stdin is None or sys.stdin.isatty():
                raise OptionError("There is nothing to read; name a file, or pipe text in.")
        elif not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        elif path.is_dir():
            raise InputError(f"{path} is a folder; name the files in it, as in {path / '*.txt'}.")
        elif output is not None and output.exists() and output.samefile(path):
            raise OptionError(f"--output would overwrite the input {path}; choose another file.")
    if output is not None and (output.is_dir() or not output.parent.is_dir()):
        raise OptionError(f"Cannot write to {output}; name a file in a folder that exists.")


def _report(
    jobs: Iterable[Job],
    settings: Settings,
    output: Path | None,
    output_format: Format | PageFormat,
    *,
    cite: bool,
    has_many: bool,
) -> None:
    from spacy_fusion.engine import Engine
    from spacy_fusion.loader import Loader, check_names

    check_names(settings)
    results = failures = 0
    for_page = []
    # A bar would tangle with results that go to the same terminal.
    has_bar = has_many and sys.stderr.isatty() and (output is not None or not sys.stdout.isatty())
    with _opened(output) as stream:
        for summary in tqdm(Engine(settings, Loader()).stream(jobs), unit=" rows", disable=not has_bar):
            if summary.error is not None and not has_many:
                raise InputError(summary.error)
            results += 1
            failures += summary.error is not None
            if output_format == "html":
                for_page.append(summary)
            elif output_format == "json":
                print(render_json(summary), file=stream, flush=True)
            elif settings.explain:
                heading = f"== {printable(summary.id)}\n" if has_many else ""
                print(heading + render_explanations(summary), file=stream, flush=True)
            else:
                print(render_text(summary, cite=cite, labelled=has_many), file=stream, flush=True)
            for remark in _remarks(summary, has_many, with_fallbacks=output_format == "text" and not cite):
                tqdm.write(printable(remark), file=sys.stderr)
        if output_format == "html":
            print(render_page(for_page), file=stream)
        if output is not None and results == failures > 0:
            raise InputError(f"Every row failed, so {output} was not written.")
    if not results:
        say("warning: The input has no rows.")
    if failures:
        raise Exit(FAILED)


def _remarks(summary: Summary, has_many: bool, *, with_fallbacks: bool) -> Iterator[str]:
    label = f"{summary.id}: " if has_many else ""
    if summary.error is not None:
        yield f"error: {label}{summary.error}"
    for warning in summary.warnings:
        yield f"warning: {label}{warning.message}"
    if with_fallbacks:
        for reason in dict.fromkeys(sentence.fallback for sentence in summary.sentences if sentence.fallback):
            yield f"note: {label}Kept the source, since {reason}."


@contextmanager
def _opened(output: Path | None) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    with (
        replacing_file(output) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace") as stream,
    ):
        yield stream


def main() -> None:
    run(app, "spacy-fusion")
