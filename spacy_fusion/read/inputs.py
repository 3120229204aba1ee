"""Files and standard input, as jobs."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from spacy_fusion.errors import InputError
from spacy_fusion.jobs import FailedJob, Job, SummaryJob, document_job, fusion_job, id_of, job_or_failure, merge_job
from spacy_fusion.read.formats.rows import Row
from spacy_fusion.read.sources import STDIN, read_rows
from spacy_fusion.settings import MAX_CHARACTERS

MakeJob = Callable[[dict[str, Any], str], Job]


def read_documents(
    path: str | os.PathLike[str], text_field: str = "text", *, max_characters: int = MAX_CHARACTERS
) -> Iterator[dict[str, Any]]:
    """Lazily read a file of any format that the command line takes, for `Summarizer.pipe` or `Summarizer.merge`.

    Yields `{"id", "text"}` for a document, or for each row of a batch, with the row's other fields. A row or
    file that cannot be read yields `{"id", "error"}`, which `pipe` gives as a failed result and `merge` raises.
    """
    for row_id, row in _identified([_file(path)], text_field, max_characters):
        job = _job(row, row_id, _summarizing(text_field))
        if isinstance(job, FailedJob):
            yield {"id": row_id, "error": job.error}
        elif text_field in row.fields:
            others = {name: value for name, value in row.fields.items() if name != text_field}
            yield others | {"id": row_id, "text": row.fields[text_field]}
        else:
            assert isinstance(job, SummaryJob)
            yield {"id": row_id, "documents": job.texts}


def one_document(item: object, limit: int) -> Any:
    """A path as the one document in its file. Anything else is left as it is."""
    if not isinstance(item, os.PathLike):
        return item
    documents = list(islice(read_documents(item, max_characters=limit), 2))
    if len(documents) != 1:
        raise InputError(f"{item} is a batch, not one document; pass read_documents(path) to pipe or merge.")
    return documents[0]


def document_jobs(paths: Sequence[Path], text_field: str, limit: int) -> tuple[bool, Iterator[Job]]:
    """Whether the input is a batch of documents, and a job for each."""
    rows = _identified(paths, text_field, limit)
    first = list(islice(rows, 1))
    is_batch = len(paths) > 1 or not first or first[0][1].place is not None
    return is_batch, (_job(row, row_id, _summarizing(text_field)) for row_id, row in chain(first, rows))


def fusion_jobs(path: Path) -> Iterator[Job]:
    def make_job(row: dict[str, Any], row_id: str) -> Job:
        if "sources" not in row:
            raise InputError('The row has no "sources"; write it as {"sources": ["One.", "Two."]}.')
        return fusion_job(row["sources"], row_id, row.get("chains"), row.get("allennlp"))

    return _json_jobs(path, make_job, MAX_CHARACTERS)


def merge_jobs(path: Path, text_field: str, limit: int) -> Iterator[Job]:
    def make_job(row: dict[str, Any], row_id: str) -> Job:
        if "documents" not in row:
            raise InputError('The row has no "documents"; to merge the rows themselves, leave out --input.')
        return merge_job(row["documents"], row_id, text_field)

    return _json_jobs(path, make_job, limit)


def merged_files(paths: Sequence[Path], text_field: str, limit: int) -> SummaryJob:
    """One job of every document and row in the files."""
    found = []
    for position, path in enumerate(dict.fromkeys(paths)):
        for row_id, row in _identified([path], text_field, limit, position):
            job = _job(row, row_id, _summarizing(text_field))
            if isinstance(job, FailedJob):
                raise InputError(job.error)
            if text_field not in row.fields:
                raise InputError(f"{row.place} has documents of its own; to merge each row's, use --input.")
            found.append((path, {"id": row_id, "text": row.fields[text_field], "chains": row.fields.get("chains")}))
    return merge_job(_told_apart(found))


def merged_items(documents: object, limit: int) -> SummaryJob:
    """`merge_job`, for documents that may be paths or come lazily."""
    if isinstance(documents, Mapping):
        files = {key: one_document(item, limit) for key, item in documents.items() if isinstance(item, os.PathLike)}
        return merge_job({**documents, **{key: document | {"id": key} for key, document in files.items()}})
    items = [documents] if isinstance(documents, os.PathLike) else documents
    if not isinstance(items, Iterable) or isinstance(items, str | bytes) or hasattr(items, "columns"):
        return merge_job(items)
    found: list[tuple[Path | None, Any]] = []
    for item in items:
        if isinstance(item, os.PathLike):
            found.extend((Path(item), document) for document in read_documents(item, max_characters=limit))
        else:
            found.append((None, item))
    return merge_job(_told_apart(found))


def _told_apart(found: Sequence[tuple[Path | None, Any]]) -> list[Any]:
    """Rows of two files often share ids, such as their positions; those are then led by the file's name."""
    uses = Counter(id_of(item, position) for position, (_, item) in enumerate(found))
    return [
        item | {"id": f"{path}#{item['id']}"} if path is not None and uses[item["id"]] > 1 else item
        for path, item in found
    ]


def _file(path: str | os.PathLike[str]) -> Path:
    """Only the command line takes "-" for standard input."""
    return Path(path).absolute() if Path(path) == STDIN else Path(path)


def _identified(
    paths: Sequence[Path], text_field: str, limit: int, start: int = 0, *, is_json: bool = False
) -> Iterator[tuple[str, Row]]:
    row_positions = count()  # across files, so that no two rows share a default id
    for position, path in enumerate(paths, start):
        name, has_rows = str(position if path == STDIN else path), False
        try:
            for row in read_rows(path, text_field, limit, is_json=is_json):
                has_rows = True
                yield name if row.place is None else id_of(row.fields, next(row_positions)), row
        except InputError as error:
            yield str(path) if has_rows else name, Row(None, error=str(error))


def _json_jobs(path: Path, make_job: MakeJob, limit: int) -> Iterator[Job]:
    for row_id, row in _identified([path], "text", limit, is_json=True):
        if row.place is None:
            raise InputError(row.error)
        yield _job(row, row_id, make_job)


def _summarizing(text_field: str) -> MakeJob:
    def make_job(row: dict[str, Any], row_id: str) -> Job:
        if text_field not in row and "documents" not in row:
            raise InputError(f"The row has no field {text_field!r}; name one of {list(row)} with --text-field.")
        return document_job(row, row_id, text_field)

    return make_job


def _job(row: Row, row_id: str, make_job: MakeJob) -> Job:
    if row.error is not None:
        return FailedJob(row_id, row.error)
    job = job_or_failure(row_id, make_job, row.fields, row_id)
    return FailedJob(job.id, f"{row.place}: {job.error}") if isinstance(job, FailedJob) else job
