"""The spaCy analysis of a document's sentences: the user's own where there is one, else made when first needed."""

import re
from collections.abc import Callable, Iterator

from spacy.language import Language
from spacy.tokens import Doc, Span

from spacy_fusion.annotate.mentions import find_mentions
from spacy_fusion.models.parser import parse_sentence
from spacy_fusion.records import Mentions, Sentence
from spacy_fusion.words import tidy

# The tokenizer takes quadratic time over an unbroken run, such as an embedded image.
_UNBROKEN_RUN = re.compile(r"(?<!\S)\S{300,}")
_MAX_CHARACTERS = 100_000  # spaCy refuses a million

# A parsed sentence, and the character of its Doc from which offsets in its tidied text count.
Parsed = tuple[Span, int]


class Parses:
    """A sentence is parsed alone and tidied, so that how a file was wrapped or marked up cannot change its parse."""

    def __init__(self, get_parser: Callable[[], Language], doc: Doc | None = None, *, reuses: bool = True) -> None:
        self._get_parser = get_parser
        is_parsed = doc is not None and doc.has_annotation("DEP") and doc.has_annotation("TAG")
        self._doc = doc if is_parsed and reuses else None
        self._parsed: dict[str, Span] = {}
        # Sentence starts that a rule of the user's set; a parser's are only its opinion.
        self.fixed_starts = frozenset(() if doc is None or doc.has_annotation("DEP") else _starts(doc))

    def of(self, sentence: Sentence) -> Parsed:
        if self._doc is not None and sentence.original == sentence.text:
            span = self._doc.char_span(sentence.start, sentence.end, alignment_mode="expand")
            return span or self._doc[0:0], sentence.start
        if sentence.text not in self._parsed:
            self._parsed[sentence.text] = self._parse(sentence.text)[:]
        return self._parsed[sentence.text], 0

    def mentions(self, sentence: Sentence) -> Mentions:
        return find_mentions(self.of(sentence)[0])

    def starts_sentence(self, before: str, after: str) -> bool:
        before = tidy(before)
        return len(before) + 1 in _starts(self._parse(f"{before} {tidy(after)}"))

    def _parse(self, text: str) -> Doc:
        return parse_sentence(
            self._get_parser(), _UNBROKEN_RUN.sub(lambda run: " " * len(run[0]), text[:_MAX_CHARACTERS])
        )


def _starts(doc: Doc) -> Iterator[int]:
    """Where each sentence's first word is: spaCy may start a sentence on white space."""
    is_starting = False
    for token in doc:
        is_starting = is_starting or bool(token.is_sent_start)
        if is_starting and not token.is_space:
            yield token.idx
            is_starting = False
