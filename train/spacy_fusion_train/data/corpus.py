"""Articles and rows from JSONL, TSV, `.story` folders and Hugging Face data sets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_fusion.allennlp import read_allennlp, tidied_output
from spacy_fusion.chains import read_chains, tidied_chains
from spacy_fusion.errors import InputError, describe
from spacy_fusion.read.decode import format_of, numbered_lines, open_bytes, parse_row, read_text
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.words import tidy
from spacy_fusion_train.data.detokenise import detokenise
from spacy_fusion_train.data.records import ROW_FORMAT_VERSION, Article, Row, check_version
from spacy_fusion_train.data.tsv import read_tsv

DATASET_PREFIX = "hf:"
_TEXT_FIELDS = ("article", "document", "text", "documents")
_SUMMARY_FIELDS = ("highlights", "summary")
# Multi-News has these between documents and for a line break, and a dash before each summary.
_DOCUMENT_BREAK, _LINE_BREAK, _SUMMARY_MARK = "|||||", "NEWLINE_CHAR", "– "


@dataclass(frozen=True)
class Layout:
    """How a corpus is written. A field left as None is found by its usual names."""

    text_field: str | None = None
    summary_field: str | None = None
    split: str = "train"
    tokenised: bool = False


def read_corpus(inputs: Iterable[str | Path], layout: Layout | None = None) -> Iterator[Article | Row]:
    layout = layout or Layout()
    for name in map(str, inputs):
        path = Path(name)
        if name.startswith(DATASET_PREFIX):
            for index, fields in enumerate(_load_dataset(name.removeprefix(DATASET_PREFIX), layout.split)):
                yield _example(fields, f"{name}, row {index}", str(index), layout)
        elif path.is_dir() or format_of(path) == ".story":
            yield from _read_stories(path)
        elif format_of(path) == ".tsv":
            yield from read_tsv(path)
        else:
            with open_bytes(path) as stream:
                for number, line in numbered_lines(stream):
                    place = f"{path}, line {number}"
                    yield _example(parse_row(line, place), place, f"{path.name}:{number}", layout)


def read_articles(inputs: Sequence[Path]) -> Iterator[Article]:
    for example in read_corpus(inputs):
        if not isinstance(example, Article):
            raise InputError(f"{inputs[0]} holds rows of sentences; name a file of articles with summaries.")
        yield example


def read_rows(inputs: Sequence[Path]) -> Iterator[Row]:
    for example in read_corpus(inputs):
        if not isinstance(example, Row):
            raise InputError(f"{inputs[0]} holds whole articles; turn them into rows with `spacy-fusion-train mine`.")
        yield example


def without_overlap(examples: Iterable[Article | Row], others: Sequence[Path]) -> Iterator[Article | Row]:
    """Drop each example that shares a reference sentence with the files `others`."""
    taken = {key for other in read_corpus(others) for key in _reference_keys(other)}
    return (example for example in examples if not taken or taken.isdisjoint(_reference_keys(example)))


def _reference_keys(example: Article | Row) -> list[str]:
    references = example.summary if isinstance(example, Article) else (example.target,)
    return list(map(reference_key, references))


def reference_key(reference: str) -> str:
    """Its letters and digits, which no tokeniser changes."""
    return re.sub(r"-[lr][rsc]b-|[\W_]", "", reference.lower())


def _load_dataset(name: str, split: str) -> Iterable[Mapping[str, Any]]:
    import datasets

    repository, _, config = name.partition(":")
    try:
        rows: Iterable[Mapping[str, Any]] = datasets.load_dataset(repository, config or None, split=split)
    except Exception as error:  # datasets raises a different type for each backend
        raise InputError(
            f"Cannot load the data set {name!r} ({describe(error)}); check its name, --split and the network."
        ) from error
    return rows


def _read_stories(path: Path) -> Iterator[Article]:
    stories = sorted(path.rglob("*.story")) if path.is_dir() else [path]
    if not stories:
        raise InputError(f"{path} holds no .story files; name such a folder, or a JSONL or TSV file.")
    for story in stories:
        text, *highlights = re.split(r"\s*@highlight\s*", read_text(story))
        yield Article(story.stem, text, tuple(tidy(line) for line in highlights if line.strip()))


def _example(fields: Mapping[str, Any], place: str, default_id: str, layout: Layout) -> Article | Row:
    if "sources" in fields and layout.text_field is None:
        return _row(fields, place, default_id, layout.tokenised)
    text = _field(fields, layout.text_field, _TEXT_FIELDS, place, "--text-field")
    summary = _field(fields, layout.summary_field, _SUMMARY_FIELDS, place, "--summary-field")
    text, summary = "" if text is None else text, summary or []  # a row with a gap has nothing to align
    if isinstance(summary, str):
        lines = summary.removeprefix(_SUMMARY_MARK).splitlines()
        summary = [sentence.text for line in lines for sentence in split_sentences(line)]
    if isinstance(text, str) and _DOCUMENT_BREAK in text:
        text = text.replace(_LINE_BREAK, "\n").split(_DOCUMENT_BREAK)
    if not (isinstance(text, str) or _is_texts(text)) or not _is_texts(summary):
        raise InputError(f"{place}: the text and the summary must each be a string, or a list of them.")
    text, documents = (text, ()) if isinstance(text, str) else ("\n\n".join(text), tuple(text))
    return Article(str(fields.get("id", default_id)), text, tuple(map(tidy, summary)), documents)


def _row(fields: Mapping[str, Any], place: str, default_id: str, tokenised: bool) -> Row:
    check_version(fields, ROW_FORMAT_VERSION, place)
    sources, target = fields["sources"], fields.get("target")
    if not (_is_texts(sources) and sources and isinstance(target, str) and all(map(tidy, [*sources, target]))):
        raise InputError(f'{place} must look like {{"sources": ["One.", "Two."], "target": "Both."}}.')
    if tokenised and (labels := [name for name in ("chains", "allennlp") if fields.get(name) is not None]):
        raise InputError(f"{place} has {labels[0]}, which --tokenised would move; detokenise the row first.")
    try:
        if (chains := read_chains(fields.get("chains"), sources)) is not None:
            chains = tidied_chains(chains, sources)
        if (allennlp := fields.get("allennlp")) is not None:
            read_allennlp(allennlp, sources)
            read_allennlp(allennlp := tidied_output(allennlp), list(map(tidy, sources)))
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    *sources, target = (
        detokenise(text.split(), quotes_are_directed=False) if tokenised else tidy(text) for text in (*sources, target)
    )
    return Row(str(fields.get("article", default_id)), tuple(sources), target, chains, allennlp)


def _field(fields: Mapping[str, Any], chosen: str | None, usual: Sequence[str], place: str, flag: str) -> Any:
    names = [chosen] if chosen else usual
    for name in names:
        if name in fields:
            return fields[name]
    raise InputError(f"{place} has no field {' or '.join(names)}; name one of {list(fields)} with {flag}.")


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
