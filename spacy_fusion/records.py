"""The frozen records that stages pass along, and the result that every front end returns."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from spacy_fusion.errors import OptionError
from spacy_fusion.explanation import Explanation
from spacy_fusion.graph import EventGraph
from spacy_fusion.spans import Chain as Chain
from spacy_fusion.spans import ChainKind as ChainKind
from spacy_fusion.spans import Mention as Mention
from spacy_fusion.words import content_stems, count_words, fact_terms

Method = Literal["fused", "compressed", "verbatim"]
ConflictKind = Literal["number", "date", "negation", "contradiction"]


@dataclass(frozen=True)
class Source:
    """A cited passage: `text` is `document[start:end]`, in characters of the document as given."""

    doc: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class SummarySentence:
    """One sentence of a summary.

    Attributes:
        method: What the sentence really drew on, whatever was tried.
        support: The entailment model's probability that the sources entail the text; None where it did not run.
        fallback: Why a rewrite was refused; None if none was.
        explanation: Its sources' correspondences and event graph, and its rivals; None unless `explain` is set.
        section: The heading that it stands under, "" before the first one; None unless `per_section` is set.
    """

    text: str
    method: Method
    sources: tuple[Source, ...]
    support: float | None = None
    fallback: str | None = None
    explanation: Explanation | None = None
    section: str | None = None

    def to_dict(self) -> dict[str, Any]:
        result = vars(self) | {"sources": [asdict(source) for source in self.sources]}
        del result["explanation"]
        if self.section is None:
            del result["section"]
        return result if self.explanation is None else result | {"explanation": self.explanation.to_dict()}

    @classmethod
    def from_dict(cls, result: Mapping[str, Any]) -> Self:
        explanation = Explanation.from_dict(result["explanation"]) if "explanation" in result else None
        sources = tuple(Source(**cited) for cited in result["sources"])
        return cls(**{**result, "sources": sources, "explanation": explanation})


@dataclass(frozen=True)
class Notice:
    """A warning: `code` is for programs and `message` for people."""

    code: str
    message: str


@dataclass(frozen=True)
class Conflict:
    """Sentences of different documents that tell of one thing and disagree."""

    kind: ConflictKind
    sides: tuple[Source, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "sides": [asdict(side) for side in self.sides]}

    @classmethod
    def from_dict(cls, result: Mapping[str, Any]) -> Self:
        return cls(result["kind"], tuple(Source(**side) for side in result["sides"]))


@dataclass(frozen=True)
class Summary:
    """The result of summarizing, merging or fusing. In a batch, a row that failed has only `error`.

    Attributes:
        documents: The texts that the offsets index, by `Source.doc`. For HTML, PDF and DOCX, the extracted text.
        includes_text: Whether `to_dict` has them too.
    """

    id: str
    sentences: tuple[SummarySentence, ...] = ()
    warnings: tuple[Notice, ...] = ()
    error: str | None = None
    conflicts: tuple[Conflict, ...] = ()
    documents: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    includes_text: bool = field(default=False, compare=False, repr=False)

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    def __str__(self) -> str:
        return self.text

    def explain(self, format: Literal["text", "json", "html"] = "text") -> str:
        """Each sentence's correspondences, event graph and candidates, as `spacy-fusion explain` prints them."""
        from spacy_fusion.render import render_explained

        if any(sentence.explanation is None for sentence in self.sentences):
            raise OptionError("This summary was made without its explanations; make it with explain=True.")
        return render_explained(self, format)

    def to_html(self) -> str:
        """The evidence page: one self-contained file that shows the summary beside its documents."""
        from spacy_fusion.evidence import evidence_page

        return evidence_page([self])

    def _repr_html_(self) -> str:
        from spacy_fusion.evidence import evidence_frame

        return evidence_frame(self)

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types, as `--format json` prints it."""
        if self.error is not None:
            return {"id": self.id, "error": self.error}
        result = {
            "id": self.id,
            "summary_text": self.text,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
            "conflicts": [conflict.to_dict() for conflict in self.conflicts],
            "warnings": [asdict(warning) for warning in self.warnings],
        }
        return result | {"documents": dict(self.documents)} if self.includes_text else result

    @classmethod
    def from_dict(cls, result: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        if "error" in result:
            return cls(result["id"], error=result["error"])
        return cls(
            result["id"],
            tuple(map(SummarySentence.from_dict, result["sentences"])),
            tuple(Notice(**warning) for warning in result["warnings"]),
            conflicts=tuple(map(Conflict.from_dict, result.get("conflicts", ()))),
            documents=dict(result.get("documents", {})),
            includes_text="documents" in result,
        )


@dataclass(frozen=True)
class Mentions:
    """What a sentence talks about, by the parse; the evidence for a link to another sentence."""

    nouns: frozenset[str] = frozenset()
    subjects: frozenset[str] = frozenset()
    pronoun_subject: str | None = None
    # The subject pronouns that could stand for this sentence's own subject.
    subject_pronouns: frozenset[str] = frozenset()
    # The main verb, or what "is" or "has" leads to.
    predicate: frozenset[str] = frozenset()
    # The nouns that "he" or "she" could stand for, and those that "they" could.
    people: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    name: str | None = None  # the subject's, if the sentence has no one else whom "he" or "she" could mean


@dataclass(frozen=True)
class Section:
    """What follows a heading, or with no `title`, what comes before the first."""

    start: int = -1  # of its heading
    title: str = ""


@dataclass(frozen=True)
class Sentence:
    """A sentence of a document. `original` is the slice as given, and `text` what a reader sees of it."""

    doc: str
    index: int
    start: int
    end: int
    original: str
    text: str
    is_heading: bool = False  # or any other short line with no full stop
    is_run_on: bool = False
    section: Section = field(default=Section(), compare=False)
    is_speech: bool = field(default=False, compare=False)  # all of it is quoted, so its speaker is named elsewhere
    # `original` with its markup hidden, character for character; None if it has none.
    unmarked: str | None = field(default=None, compare=False)
    # Called when `mentions` is first read, since most sentences are never parsed.
    find_mentions: Callable[["Sentence"], Mentions] | None = field(default=None, compare=False, repr=False)
    vector: NDArray[np.float32] | None = field(default=None, compare=False)  # [width], of unit length

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions() if self.find_mentions is None else self.find_mentions(self)

    @property
    def visible(self) -> str:
        """As long as `original`, and tidies to `text`."""
        return self.unmarked or self.original

    @property
    def is_title(self) -> bool:
        return self.start == self.section.start

    @cached_property
    def stems(self) -> frozenset[str]:
        return content_stems(self.text)

    @cached_property
    def facts(self) -> frozenset[str]:
        return fact_terms(self.text)

    @cached_property
    def word_count(self) -> int:
        return count_words(self.text)

    @property
    def source(self) -> Source:
        return Source(self.doc, self.start, self.end, self.original)


def verbatim(sentence: Sentence, fallback: str | None = None) -> SummarySentence:
    return SummarySentence(sentence.text, "verbatim", (sentence.source,), fallback=fallback)


@dataclass(frozen=True)
class Candidate:
    """A singleton or a pair, in document order."""

    sentences: tuple[Sentence, ...]
    score: float


@dataclass(frozen=True)
class Request:
    """One to four sentences for a fuser to rewrite as one, within `max_words` if it can."""

    sources: tuple[str, ...]
    max_words: int | None = None
    is_retry: bool = False  # the first proposals were all refused, so try another way
    # Filled in only for a `ParsingFuser`. The chains are best first, and index `sources`.
    chains: tuple[Chain, ...] = ()
    plain_openers: frozenset[str] = frozenset()  # first words of sources that are not names
    graph: EventGraph | None = None  # only for one that reads it
    keeps_all: bool = False  # the style `complete`
    grafts: tuple[str, ...] = ()  # rewrites made from the parse, only for a `GraftingFuser` that takes them


@dataclass(frozen=True)
class Proposal:
    """A fuser's attempt at a request. `defect` is set when the fuser itself knows it to be unusable."""

    text: str
    defect: str | None = None
    is_uncased: bool = False  # a word that is in no source has no capital, even if it is a name
    score: float | None = field(default=None, compare=False)  # log-probability for each token, where a fuser gives it
    is_held_to_edits: bool = field(default=False, compare=False)  # the checks allow it only plain cuts and joins
    min_support: float = field(default=0.0, compare=False)  # the checks ask this much, if it is more than their own
