"""The command line's files and standard input, as jobs."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from pathlib import Path
from typing import IO, Any

from spacy_fusion.errors import InputError
from spacy_fusion.jobs import FailedJob, Job, fusion_job, id_of, job_or_failure, summary_job
from spacy_fusion.read.decode import decode, format_of, numbered_lines, open_bytes, parse_row

STDIN = Path("-")

_BATCH_FORMATS = (".jsonl", ".ndjson", ".json")


def document_jobs(paths: Sequence[Path], text_field: str) -> tuple[bool, Iterator[Job]]:
    """Whether the input is a batch of documents, and a job for each."""
    piped = sys.stdin.buffer.read() if STDIN in paths else b""

    def make_job(row: dict[str, Any], row_id: str) -> Job:
        if text_field not in row:
            raise InputError(f"The row has no field {text_field!r}; name one of {list(row)} with --text-field.")
        return summary_job(row, row_id, text_field)

    def is_batch(path: Path) -> bool:
        return _starts_with_a_row(piped) if path == STDIN else format_of(path) in _BATCH_FORMATS

    def jobs() -> Iterator[Job]:
        row_positions = count()  # across files, so that no two rows share a default id
        for position, path in enumerate(paths):
            source = nullcontext(io.BytesIO(piped)) if path == STDIN else open_bytes(path)
            name = str(position if path == STDIN else path)
            try:
                if is_batch(path):
                    yield from _row_jobs(source, path, make_job, row_positions)
                else:
                    with source as stream:
                        yield summary_job(decode(stream.read(), _name(path)), name)
            except InputError as error:
                yield FailedJob(name, str(error))

    return len(paths) > 1 or is_batch(paths[0]), jobs()


def fusion_jobs(path: Path) -> Iterator[Job]:
    def make_job(row: dict[str, Any], row_id: str) -> Job:
        if "sources" not in row:
            raise InputError('The row has no "sources"; write it as {"sources": ["One.", "Two."]}.')
        return fusion_job(row["sources"], row_id, row.get("chains"), row.get("allennlp"))

    return _row_jobs(nullcontext(sys.stdin.buffer) if path == STDIN else open_bytes(path), path, make_job, count())


def _row_jobs(
    source: AbstractContextManager[IO[bytes]],
    path: Path,
    make_job: Callable[[dict[str, Any], str], Job],
    positions: Iterator[int],
) -> Iterator[Job]:
    with source as stream:
        for (number, line), position in zip(numbered_lines(stream), positions, strict=False):
            place = f"{_name(path)}, line {number}"
            try:
                row = parse_row(line, place)
            except InputError as error:
                yield FailedJob(str(position), str(error))
            else:
                job = job_or_failure(id_of(row, position), make_job, row, id_of(row, position))
                yield FailedJob(job.id, f"{place}: {job.error}") if isinstance(job, FailedJob) else job


def _starts_with_a_row(data: bytes) -> bool:
    try:
        _, line = next(numbered_lines(io.BytesIO(data)))
        parse_row(line, "")
    except (InputError, StopIteration):
        return False
    return True


def _name(path: Path) -> str:
    return "The input" if path == STDIN else str(path)
