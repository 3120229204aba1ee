"""The subcommands: each turns its arguments into settings and jobs."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_fusion.cli import options
from spacy_fusion.cli.options import PageFormat, Precision, Style
from spacy_fusion.cli.output import working_files
from spacy_fusion.cli.report import Report
from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.jobs import Job, fusion_job
from spacy_fusion.models.shipped import SHIPPED_FUSERS
from spacy_fusion.read.inputs import document_jobs, fusion_jobs, merge_jobs, merged_files
from spacy_fusion.read.sources import STDIN
from spacy_fusion.settings import BATCH_SIZE, MAX_CHARACTERS, Settings
from spacy_fusion.terminal import make_app, say

app = make_app("Summarize documents by picking sentences and pairs, rewriting them, and citing the sources.")


@app.command()
def summarize(
    files: Annotated[
        list[Path] | None,
        Argument(help="Text, Markdown, HTML, PDF or DOCX files, or JSONL or CSV batches. [default: stdin]"),
    ] = None,
    sentences: options.MaxSentences = None,
    words: options.MaxWords = None,
    ratio: options.Ratio = None,
    query: options.Query = None,
    per_section: Annotated[bool, Option("--per-section", help="Summarize under each heading.")] = False,
    no_rewrite: options.NoRewrite = False,
    text_field: options.TextField = "text",
    max_characters: options.MaxCharacters = MAX_CHARACTERS,
    selector: options.SelectorName = "default",
    fuser: options.FuserName = "default",
    no_check: options.NoCheck = False,
    cite: options.Cite = False,
    output_format: options.ResultFormat = PageFormat.TEXT,
    include_text: options.IncludeText = False,
    device: options.Device = "cpu",
    batch_size: options.BatchSize = BATCH_SIZE,
    output: options.Output = None,
    resume: options.Resume = False,
    alpha: options.Alpha = 0.0,
    explain: options.Explain = False,
    style: options.StyleName = Style.CONCISE,
    precision: options.PrecisionName = Precision.AUTO,
) -> None:
    """Summarize each document."""
    settings = Settings(
        sentences, words, ratio, not no_rewrite, not no_check, fuser, selector, device, batch_size, alpha, explain
    ).changed(
        style=style.value,
        precision=precision.value,
        query=query,
        per_section=per_section,
        max_characters=max_characters,
        include_text=include_text,
    )
    report = Report("summarize", settings, output_format, output, cite=cite, resume=resume, text_field=text_field)
    paths = files or [STDIN]
    _check_paths(paths, output)
    has_many, jobs = document_jobs(paths, text_field, max_characters)
    report.write(jobs, paths, has_many=has_many)


@app.command()
def merge(
    files: Annotated[
        list[Path] | None, Argument(help="Documents, or JSONL or CSV files with one a row. [default: stdin]")
    ] = None,
    rows: Annotated[
        Path | None, Option("--input", help='JSONL of {"documents": [...]} rows, each merged by itself; - is stdin.')
    ] = None,
    sentences: options.MaxSentences = None,
    words: options.MaxWords = None,
    ratio: options.Ratio = None,
    query: options.Query = None,
    no_rewrite: options.NoRewrite = False,
    text_field: options.TextField = "text",
    max_characters: options.MaxCharacters = MAX_CHARACTERS,
    selector: options.SelectorName = "default",
    fuser: options.FuserName = "default",
    no_check: options.NoCheck = False,
    cite: options.Cite = False,
    output_format: options.ResultFormat = PageFormat.TEXT,
    include_text: options.IncludeText = False,
    device: options.Device = "cpu",
    batch_size: options.BatchSize = BATCH_SIZE,
    output: options.Output = None,
    resume: options.Resume = False,
    alpha: options.Alpha = 0.0,
    explain: options.Explain = False,
    style: options.StyleName = Style.CONCISE,
    precision: options.PrecisionName = Precision.AUTO,
) -> None:
    """Write one summary of several documents, and show where they disagree."""
    if files and rows:
        raise OptionError("Give either the files to merge or --input ROWS.jsonl, not both.")
    settings = Settings(
        sentences, words, ratio, not no_rewrite, not no_check, fuser, selector, device, batch_size, alpha, explain
    ).changed(
        style=style.value,
        precision=precision.value,
        query=query,
        max_characters=max_characters,
        include_text=include_text,
    )
    report = Report("merge", settings, output_format, output, cite=cite, resume=resume, text_field=text_field)
    paths = files or [rows or STDIN]
    _check_paths(paths, output)
    jobs = merge_jobs(rows, text_field, max_characters) if rows else [merged_files(paths, text_field, max_characters)]
    report.write(jobs, paths, has_many=bool(rows))


@app.command()
def fuse(
    sentences: options.Sentences = None,
    rows: options.Rows = None,
    fuser: options.FuserName = "default",
    no_check: options.NoCheck = False,
    cite: options.Cite = False,
    output_format: options.ResultFormat = PageFormat.TEXT,
    include_text: options.IncludeText = False,
    device: options.Device = "cpu",
    batch_size: options.BatchSize = BATCH_SIZE,
    output: options.Output = None,
    resume: options.Resume = False,
    alpha: options.Alpha = 0.0,
    explain: options.Explain = False,
    style: options.StyleName = Style.CONCISE,
    precision: options.PrecisionName = Precision.AUTO,
) -> None:
    """Rewrite two to four sentences as one."""
    settings = Settings(
        check=not no_check,
        fuser=fuser,
        device=device,
        batch_size=batch_size,
        alpha=alpha,
        style=style.value,
        precision=precision.value,
    ).changed(explain=explain, include_text=include_text)
    report = Report("fuse", settings, output_format, output, cite=cite, resume=resume)
    report.write(_fusion_jobs(sentences, rows, output), [rows] if rows else [], has_many=bool(rows))


@app.command()
def explain(
    sentences: options.Sentences = None,
    rows: options.Rows = None,
    fuser: options.FuserName = "default",
    no_check: options.NoCheck = False,
    output_format: Annotated[PageFormat, Option("--format", help="html draws the graph.")] = PageFormat.TEXT,
    device: options.Device = "cpu",
    output: options.Output = None,
    alpha: options.Alpha = 0.0,
    style: options.StyleName = Style.CONCISE,
    precision: options.PrecisionName = Precision.AUTO,
) -> None:
    """Fuse, and show the correspondences, event graph and candidates."""
    settings = Settings(
        check=not no_check,
        fuser=fuser,
        device=device,
        alpha=alpha,
        explain=True,
        style=style.value,
        precision=precision.value,
    )
    report = Report("explain", settings, output_format, output)
    report.write(_fusion_jobs(sentences, rows, output), [rows] if rows else [], has_many=bool(rows))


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


def _check_paths(paths: Sequence[Path], output: Path | None) -> None:
    if output is not None and (output.is_dir() or not output.parent.is_dir()):
        raise OptionError(f"Cannot write to {output}; name a file in a folder that exists.")
    written = [] if output is None else [path for path in (output, *working_files(output)) if path.exists()]
    for path in paths:
        if path == STDIN:
            if sys.stdin is None or sys.stdin.isatty():
                raise OptionError("There is nothing to read; name a file, or pipe text in.")
        elif not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        elif path.is_dir():
            raise InputError(f"{path} is a folder; name the files in it, as in {path / '*.txt'}.")
        elif any(map(path.samefile, written)):
            raise OptionError(f"--output would overwrite the input {path}; choose another file.")
