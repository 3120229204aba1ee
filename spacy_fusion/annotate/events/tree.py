"""One sentence's dependency tree, cut loose from its Doc."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from spacy.tokens import Span

from spacy_fusion.graph import Part
from spacy_fusion.records import Mention
from spacy_fusion.words import has_words

_SYMBOL_TAGS = ("$", "NN", "POS", "SYM")  # "$", "%" and the apostrophe of "pilots'"
_CLOSING = {"-LRB-": "-RRB-", "``": "''"}


@dataclass(eq=False)
class Word:
    index: int
    start: int  # in characters of the span's text
    end: int
    lower: str
    tag: str
    dep: str
    head: "Word | None" = field(default=None, repr=False)
    children: list["Word"] = field(default_factory=list, repr=False)

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def is_punctuation(self) -> bool:
        return not has_words(self.lower) and self.tag not in _SYMBOL_TAGS

    def having(self, *deps: str) -> list["Word"]:
        return [child for child in self.children if child.dep in deps]

    def first(self, *deps: str) -> "Word | None":
        return next((child for child in self.children if child.dep in deps), None)

    def subtree(self, without: Callable[["Word"], bool] = lambda _: False) -> list["Word"]:
        """In reading order, less the branches that `without` picks."""
        found = [self]
        for word in found:
            found.extend(child for child in word.children if not without(child))
        return sorted(found, key=lambda word: word.index)


class Tree:
    """A word whose head lies outside the span is a root."""

    def __init__(self, span: Span, source: int, origin: int) -> None:
        self._text = span.text
        self._source = source
        first = span[0].idx if len(span) else origin
        self._shift = first - origin
        self.words = [
            Word(index, token.idx - first, token.idx - first + len(token), token.lower_, token.tag_, token.dep_)
            for index, token in enumerate(span)
        ]
        for word, token in zip(self.words, span, strict=True):
            head = token.head.i - span.start
            if head != word.index and 0 <= head < len(self.words):
                word.head = self.words[head]
                word.head.children.append(word)
            else:
                word.dep = "ROOT"

    def part(self, words: Iterable[Word]) -> Part | None:
        """A piece for each unbroken run of `words`; None if they are all punctuation."""
        runs: list[list[Word]] = []
        for word in sorted(set(words), key=lambda word: word.index):
            if runs and runs[-1][-1].index + 1 == word.index:
                runs[-1].append(word)
            else:
                runs.append([word])
        # A span may open inside a token that began before its sentence did.
        bounds = [(max(run[0].start, -self._shift), run[-1].end) for run in map(self._trimmed, runs) if run]
        bounds = [(start, end) for start, end in bounds if start < end]
        text = " ".join(self._text[start:end] for start, end in bounds)
        spans = tuple(Mention(self._source, start + self._shift, end + self._shift) for start, end in bounds)
        return Part(text, spans) if has_words(text) else None

    def _trimmed(self, run: Sequence[Word]) -> Sequence[Word]:
        """Without punctuation at either end, unless it pairs with a bracket or quote within."""
        solid = [word.index for word in run if not word.is_punctuation]
        if not solid:
            return ()
        start, end = solid[0], solid[-1] + 1
        tags = [word.tag for word in self.words[start:end]]
        for opening, closing in _CLOSING.items():
            unclosed = tags.count(opening) - tags.count(closing)
            while unclosed > 0 and end < len(self.words) and self.words[end].tag == closing:
                end, unclosed = end + 1, unclosed - 1
            while unclosed < 0 and start > 0 and self.words[start - 1].tag == opening:
                start, unclosed = start - 1, unclosed + 1
        return self.words[start:end]
