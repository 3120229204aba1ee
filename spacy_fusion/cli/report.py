"""Runs a command's jobs, and writes the results as they come."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm
from typer import Exit

from spacy_fusion import __version__
from spacy_fusion.cli.options import PageFormat
from spacy_fusion.cli.output import Output, plain_output, resumable_output
from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.jobs import FailedJob, Job
from spacy_fusion.records import Summary
from spacy_fusion.render.explanation import render_explanations
from spacy_fusion.render.json import render_json
from spacy_fusion.render.page import render_page
from spacy_fusion.render.text import printable, render_text
from spacy_fusion.settings import Settings
from spacy_fusion.terminal import FAILED, say

if TYPE_CHECKING:
    from spacy_fusion.loader import Loader


@dataclass(frozen=True)
class Report:
    command: str
    settings: Settings
    format: PageFormat
    output: Path | None
    cite: bool = False
    resume: bool = False
    text_field: str = "text"

    def __post_init__(self) -> None:
        if self.settings.explain and self.cite:
            raise OptionError("--explain shows each sentence's sources already; leave out --cite.")
        if self.settings.include_text and self.format == "text":
            raise OptionError("--include-text adds a field to the JSON; add --format json.")
        if self.resume and self.format == "html":
            raise OptionError("A page is written in one piece and cannot be resumed; use --format json or text.")
        if self.resume and not self._is_resumable:
            raise OptionError("--resume finishes a run that wrote to a file; name that file with --output.")

    def write(self, jobs: Iterable[Job], inputs: Sequence[Path], *, has_many: bool) -> None:
        if not has_many:
            jobs = list(jobs)
            if isinstance(jobs[0], FailedJob):  # before the seconds that importing the models takes
                raise InputError(jobs[0].error)
        with self._opened(inputs) as output:
            self._run(output.remaining(iter(jobs)), output, has_many=has_many)
        if not output.rows:
            say("warning: The input has no rows.")
        if output.failures and has_many:
            say(f"error: {output.failures:,} of {output.rows:,} rows failed.")
        if output.failures:
            raise Exit(FAILED)

    @property
    def _is_resumable(self) -> bool:
        is_file = self.output is not None and (self.output.is_file() or not self.output.exists())
        return is_file and self.format != "html"

    def _opened(self, inputs: Sequence[Path]) -> AbstractContextManager[Output]:
        if self.output is None or not self._is_resumable:
            return plain_output(self.output)
        return resumable_output(self.output, inputs, self._options(), resume=self.resume)

    def _options(self) -> dict[str, Any]:
        """All that decides the output but the input. The batch size may change, as after running out of memory."""
        settings = {name: value for name, value in vars(self.settings).items() if name != "batch_size"}
        layout = {"format": self.format.value, "cite": self.cite, "text_field": self.text_field}
        return {"command": self.command, "version": __version__} | settings | layout

    def _run(self, jobs: Iterator[Job], output: Output, *, has_many: bool) -> None:
        from spacy_fusion.engine import Engine
        from spacy_fusion.loader import Loader, check_names

        check_names(self.settings)
        loader = Loader()
        engine = Engine(self.settings, loader)
        for_page: list[Summary] = []
        # A bar would tangle with results that go to the same terminal.
        has_bar = has_many and sys.stderr.isatty() and (self.output is not None or not sys.stdout.isatty())
        with tqdm(unit=" rows", initial=output.rows, disable=not has_bar) as bar:
            for batch in engine.batches(jobs):
                summaries = engine.run_each(batch)
                for job, summary in zip(batch, summaries, strict=True):
                    if summary.error is not None and not has_many:
                        raise InputError(summary.error)
                    if self.format == "html":
                        for_page.append(summary)
                    else:
                        output.write(self._rendered(summary, has_many=has_many) + "\n")
                    output.count(job, has_failed=summary.error is not None)
                    for remark in self._remarks(summary, has_many=has_many):
                        tqdm.write(printable(remark), file=sys.stderr)
                output.save()
                bar.update(len(batch))
        if self.format == "html":
            output.write(self._page(for_page, loader) + "\n")

    def _rendered(self, summary: Summary, *, has_many: bool) -> str:
        if self.format == "json":
            return render_json(summary)
        if self.settings.explain:
            return (f"== {printable(summary.id)}\n" if has_many else "") + render_explanations(summary)
        return render_text(summary, cite=self.cite, labelled=has_many)

    def _page(self, summaries: Sequence[Summary], loader: "Loader") -> str:
        if self.command == "explain":
            return render_page(summaries)
        from spacy_fusion.evidence import evidence_page

        return evidence_page(summaries, loader)

    def _remarks(self, summary: Summary, *, has_many: bool) -> Iterator[str]:
        label = f"{summary.id}: " if has_many else ""
        if summary.error is not None:
            yield f"error: {label}{summary.error}"
        for warning in summary.warnings:
            yield f"warning: {label}{warning.message}"
        if self.format == "text" and not self.cite:
            for reason in dict.fromkeys(sentence.fallback for sentence in summary.sentences if sentence.fallback):
                yield f"note: {label}Kept the source, since {reason}."
