"""What users hand in, checked and turned into jobs that each give one result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from spacy_fusion.allennlp import read_allennlp
from spacy_fusion.chains import read_chains
from spacy_fusion.errors import InputError
from spacy_fusion.graph import Event
from spacy_fusion.records import Chain

if TYPE_CHECKING:
    from spacy.tokens import Doc

MIN_FUSED, MAX_FUSED = 2, 4


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    doc: "Doc | None" = None  # what the user's own pipeline made of `text`
    chains: tuple[Chain, ...] | None = None  # the user's; None asks for ours
    reuses_parse: bool = True  # that of `doc`, if it has one


@dataclass(frozen=True)
class SummaryJob:
    id: str
    documents: tuple[Document, ...]

    @property
    def texts(self) -> dict[str, str]:
        return {document.id: document.text for document in self.documents}


@dataclass(frozen=True)
class FusionJob:
    id: str
    sentences: tuple[str, ...]
    chains: tuple[Chain, ...] | None = None
    events: tuple[Event, ...] | None = None

    @property
    def texts(self) -> dict[str, str]:
        return {str(position): text for position, text in enumerate(self.sentences)}


@dataclass(frozen=True)
class FailedJob:
    id: str
    error: str


Job = SummaryJob | FusionJob | FailedJob


def id_of(item: object, position: object) -> str:
    given = item.get("id") if isinstance(item, Mapping) else None
    return str(position if given is None else given)


def summary_job(item: object, default_id: object, text_field: str = "text") -> SummaryJob:
    document = _document(item, default_id, text_field)
    return SummaryJob(document.id, (document,))


def document_job(item: object, default_id: object, text_field: str = "text") -> SummaryJob:
    """One document to summarize, or a row of `documents` to merge."""
    if isinstance(item, Mapping) and text_field not in item and "documents" in item:
        return merge_job(item["documents"], id_of(item, default_id), text_field)
    return summary_job(item, default_id, text_field)


def merge_job(documents: Any, job_id: str = "0", text_field: str = "text") -> SummaryJob:
    def part(item: object, default_id: object) -> Document:
        return _document(item, default_id, text_field if isinstance(item, Mapping) and text_field in item else "text")

    if isinstance(documents, Mapping):
        parts = [part(text, key) for key, text in documents.items()]
    elif _is_list(documents):
        parts = [part(item, position) for position, item in enumerate(documents)]
    else:
        raise InputError(f"Expected a list of documents or a mapping from id to text, not {_kind(documents)}.")
    if len({part.id for part in parts}) < len(parts):
        raise InputError("Two documents share an id, so citations would be ambiguous; give each its own.")
    return SummaryJob(job_id, tuple(parts))


def fusion_job(sentences: Any, job_id: str = "0", chains: Any = None, allennlp: Any = None) -> FusionJob:
    if not _is_list(sentences) or not all(isinstance(sentence, str) for sentence in sentences):
        raise InputError(f"Fusing takes a list of sentences, each a string, not {_kind(sentences)}.")
    if not MIN_FUSED <= len(sentences) <= MAX_FUSED:
        raise InputError(f"Fusing takes two to four sentences, not {len(sentences)}; summarize a longer text.")
    events, clusters = read_allennlp(allennlp, sentences)
    return FusionJob(job_id, tuple(sentences), clusters if chains is None else read_chains(chains, sentences), events)


def too_long(name: str, limit: int) -> str:
    return f"{name} has more than {limit:,} characters; raise max_characters (--max-characters) to read it."


def job_or_failure(job_id: str, make_job: Callable[..., Job], *arguments: Any) -> Job:
    """In a batch a bad row becomes a result, so that the other rows still run."""
    try:
        return make_job(*arguments)
    except InputError as error:
        return FailedJob(job_id, str(error))


def _document(item: object, default_id: object, text_field: str = "text") -> Document:
    text = item
    if isinstance(item, Mapping):
        if item.keys() == {"id", "error"}:  # what `read_documents` yields for a bad row
            raise InputError(item["error"])
        if text_field not in item:
            raise InputError(f"The row has no field {text_field!r}, only {list(item)}; put its text there.")
        text = item[text_field]
    if not isinstance(text, str):
        raise InputError(f"A document must be a string, not {_kind(text)}.")
    chains = read_chains(item.get("chains"), [text]) if isinstance(item, Mapping) else None
    return Document(id_of(item, default_id), text, chains=chains)


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _kind(value: object) -> str:
    if isinstance(value, list | tuple) and value:
        return f"a {type(value).__name__} of {' and '.join(sorted({type(item).__name__ for item in value}))}"
    return "None" if value is None else type(value).__name__
