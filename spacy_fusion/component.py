"""The `sentence_fusion` component.

spaCy imports this module whenever anyone builds any pipeline, and calls the factory before `from_disk`.
So it must not import transformers, and the factory must not load or look for weights.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch, raise_error

from spacy_fusion import __version__
from spacy_fusion.bundle import SELECTOR, bundle_facts, bundle_loader, save_bundle
from spacy_fusion.engine import Engine
from spacy_fusion.extensions import register_extension, write_summary
from spacy_fusion.files import damaged_folder, read_manifest, write_json
from spacy_fusion.fuse.baselines import BASELINES
from spacy_fusion.jobs import Document, SummaryJob
from spacy_fusion.loader import Loader
from spacy_fusion.models.parser import NAME as PARSER_NAME
from spacy_fusion.records import Chain, Mention
from spacy_fusion.settings import MAX_CHARACTERS, Settings

__all__ = ["SentenceFusion", "register_extension"]

DEFAULT_ATTRIBUTE = "summary"
FORMAT_VERSION = 2
_MANIFEST = "component.json"
_FUSER = "fuser"
_WITHOUT_WEIGHTS = (*BASELINES, "lead")

ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]


@Language.factory(
    "sentence_fusion",
    default_config={**vars(Settings()), "attribute": None},
    assigns=["doc._.summary", "doc.spans"],
    default_score_weights={"summary_rouge1": 1.0, "summary_rouge2": 0.0, "summary_rougeLsum": 0.0},
)
def make_sentence_fusion(
    nlp: Language,
    name: str,
    max_sentences: int | None,
    max_words: int | None,
    ratio: float | None,
    rewrite: bool,
    check: bool,
    fuser: str,
    selector: str,
    device: str,
    batch_size: int,
    alpha: float,
    explain: bool,
    attribute: str | None,
    style: str = "concise",
    query: str | None = None,
    per_section: bool = False,
    max_characters: int = MAX_CHARACTERS,
    include_text: bool = False,
    precision: str = "auto",
) -> "SentenceFusion":
    settings = Settings(
        max_sentences, max_words, ratio, rewrite, check, fuser, selector, device, batch_size, alpha, explain, style
    ).changed(
        query=query,
        per_section=per_section,
        max_characters=max_characters,
        include_text=include_text,
        precision=precision,
    )
    # `spacy package` finds plugins by a top_level.txt, which only setuptools writes.
    requirements = nlp.meta.setdefault("requirements", [])
    if not any(requirement.startswith("spacy-fusion") for requirement in requirements):
        requirements.append(f"spacy-fusion>={__version__}")
    taken = {other.attribute for _, other in nlp.components if isinstance(other, SentenceFusion)}
    unclaimed = name if DEFAULT_ATTRIBUTE in taken else DEFAULT_ATTRIBUTE
    # Our own model parses a sentence a little differently inside a document than alone, and all front ends must agree.
    has_our_parser = f"{nlp.lang}_{nlp.meta.get('name')}" == PARSER_NAME
    return SentenceFusion(
        name,
        settings,
        attribute or unclaimed,
        is_attribute_chosen=attribute is not None,
        reuses_parse=not has_our_parser,
    )


class SentenceFusion:
    """Writes `doc._.summary` and `doc.spans["summary_sources"]`. Build it with `nlp.add_pipe`."""

    def __init__(
        self, name: str, settings: Settings, attribute: str, *, is_attribute_chosen: bool, reuses_parse: bool = True
    ) -> None:
        self._reuses_parse = reuses_parse
        self.name = name
        self.attribute = attribute
        self._is_attribute_chosen = is_attribute_chosen
        self._settings = settings
        # What the config calls the models, which stays true when `from_disk` swaps in saved copies.
        self._configured = {kind: str(getattr(settings, kind)) for kind in (_FUSER, SELECTOR)}
        self._loader = Loader()
        self._error_handler: ErrorHandler = raise_error
        self._unpacked: TemporaryDirectory[str] | None = None
        register_extension(attribute)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_unpacked": None}  # a worker must not delete its parent's folder

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_reuses_parse": True} | state)
        register_extension(self.attribute)

    def __call__(self, doc: Doc, **options: Any) -> Doc:
        self._annotate([doc], self._settings.changed(**options))
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None, **options: Any) -> Iterator[Doc]:
        """spaCy's `batch_size` is hundreds of documents, so it only ever lowers the component's own."""
        settings = self._settings.changed(**options)
        for batch in minibatch(docs, min(batch_size or settings.batch_size, settings.batch_size)):
            try:
                self._annotate(batch, settings)
            except Exception:
                yield from self._one_by_one(batch, settings)
            else:
                yield from batch

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        self._error_handler = error_handler

    def get_error_handler(self) -> ErrorHandler:
        return self._error_handler

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, float | None]:
        """Mean ROUGE F1 against each `example.reference._.summary`; None if no reference has one."""
        from spacy_fusion.scoring import ROUGE_KINDS, rouge

        def lines(doc: Doc) -> list[str]:
            summary = doc._.get(self.attribute)
            return [sentence.text for sentence in summary.sentences] if summary else []

        scores = [rouge(lines(one.predicted), lines(one.reference)) for one in examples if lines(one.reference)]
        return {
            f"{self.attribute}_{kind}": fmean(score[kind] for score in scores) if scores else None
            for kind in ROUGE_KINDS
        }

    def to_disk(self, path: str | os.PathLike[str], *, exclude: Sequence[str] = ()) -> None:
        """Write every model. Settings live in the pipeline's config."""
        folder = Path(path)
        save_bundle(folder, self._settings, self._loader)
        if self._settings.rewrite:
            self._loader.fuser(self._settings).save(folder / _FUSER)
        # Digests, since a name may be a path of this machine.
        saved = {
            kind: _digest(name)
            for kind, name in self._configured.items()
            if name not in _WITHOUT_WEIGHTS and (kind != _FUSER or self._settings.rewrite)
        }
        write_json(
            folder / _MANIFEST,
            {"format_version": FORMAT_VERSION, "attribute": self.attribute, "models": saved}
            | bundle_facts(self._loader),
        )

    def from_disk(self, path: str | os.PathLike[str], *, exclude: Sequence[str] = ()) -> Self:
        folder = Path(path).resolve()
        manifest = read_manifest(folder / _MANIFEST, FORMAT_VERSION)
        for kind, digest in manifest["models"].items():
            # A config that names some other model was overridden on purpose.
            if self._configured[kind] == "default" or digest == _digest(self._configured[kind]):
                if not (folder / kind).is_dir():
                    raise damaged_folder(folder, f"{kind} is missing")
                self._settings = self._settings.changed(**{kind: folder / kind})
        if not self._is_attribute_chosen:  # components load in pipeline order, not in the order they were added
            self.attribute = manifest["attribute"]
            register_extension(self.attribute)
        self._loader = bundle_loader(folder, manifest)
        self._loader.load_all(self._settings)
        return self

    def to_bytes(self, *, exclude: Sequence[str] = ()) -> bytes:
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            files = (path for path in Path(folder).rglob("*") if path.is_file())
            return bytes(
                srsly.msgpack_dumps({path.relative_to(folder).as_posix(): path.read_bytes() for path in files})
            )

    def from_bytes(self, data: bytes, *, exclude: Sequence[str] = ()) -> Self:
        self._unpacked = TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._unpacked.name).resolve()
        for name, contents in srsly.msgpack_loads(data).items():
            path = (folder / name).resolve()
            if not path.is_relative_to(folder):
                raise damaged_folder(folder, f"{name} lies outside it")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
        return self.from_disk(folder)

    def _annotate(self, docs: Sequence[Doc], settings: Settings) -> None:
        # A Doc has no name, and its place in a stream changes with `n_process`.
        jobs = [
            SummaryJob("0", (Document("0", doc.text, doc, _supplied_chains(doc), self._reuses_parse),)) for doc in docs
        ]
        for doc, summary in zip(docs, Engine(settings, self._loader).run(jobs), strict=True):
            write_summary(doc, self.attribute, summary)

    def _one_by_one(self, docs: Sequence[Doc], settings: Settings) -> Iterator[Doc]:
        """Find the Doc that spoiled a batch. spaCy leaves the error handler to components that define `pipe`."""
        for doc in docs:
            try:
                self._annotate([doc], settings)
            except Exception as error:
                self._error_handler(self.name, self, [doc], error)
            else:
                yield doc


def _supplied_chains(doc: Doc) -> tuple[Chain, ...] | None:
    """The clusters of a coreference component, under the names that spaCy's own gives them."""
    clusters = [spans for name, spans in doc.spans.items() if name.startswith("coref_clusters_")]
    chains = (Chain(tuple(sorted(Mention(0, one.start_char, one.end_char) for one in spans))) for spans in clusters)
    return tuple(chains) or None


def _digest(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
