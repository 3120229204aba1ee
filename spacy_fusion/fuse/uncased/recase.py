"""Turning uncased pieces back into text, by copying from the sources wherever the model did."""

import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from string import ascii_lowercase

from transformers import PreTrainedTokenizerBase

from spacy_fusion.fuse.uncased.pieces import Word
from spacy_fusion.words import STOP_WORDS

_CONTINUATION = "##"
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}/]|-(?!-)|['’](?:s|t|d|m|re|ve|ll)\b|['’](?!\w)")
_JOINS_RIGHT = re.compile(r"(?:[(\[{$£€¥#/]|\w-)$")
_CLITIC = re.compile(r"(?:s|t|d|m|re|ve|ll)\b")
_LAST_WORD = re.compile(r"[^\W\d]{3,}[.!?]$")
_QUOTES = '"“”'


def restore_text(
    tokenizer: PreTrainedTokenizerBase,
    ids: Sequence[int],
    sources: Sequence[str],
    words: Sequence[Word],
    plain_openers: Set[str] = frozenset(),
) -> str:
    """`words` are those of `sources`. `plain_openers` have a capital only because they open a sentence."""
    written = _group_words(tokenizer, ids)
    joined = " ".join(sources)
    text = ""
    position = 0
    while position < len(written):
        run = _longest_run(written[position:], words)
        position += len(run) or 1
        opens = _opens(text) or _ends_a_sentence(text, sources)
        if run:
            stretch = _copied(sources[run[0].source], run, plain_openers, opens=opens)
        else:
            stretch = str(tokenizer.decode([*written[position - 1]], skip_special_tokens=True))
            stretch = "I" if stretch == "i" else stretch.removeprefix(_CONTINUATION)
        # The capital of "µ" or "ß" would be another symbol.
        if opens and stretch.partition(" ")[0].islower() and not joined.islower() and _is_latin_letter(stretch[0]):
            stretch = stretch[0].upper() + stretch[1:]
        if text.endswith(".") and not stretch.startswith(".."):  # an abbreviation's stop serves the sentence too
            stretch = stretch.removeprefix(".")
        text += f" {stretch}" if _needs_space(text, stretch, joined) else stretch
    return text


def _copied(source: str, run: Sequence[Word], plain_openers: Set[str], *, opens: bool) -> str:
    stretch, first = source[run[0].start : run[-1].end], source[run[0].start : run[0].end]
    is_stop_word = first.lower() in STOP_WORDS and first != "I"
    if len(run) == 1 and is_stop_word and first.isupper() and not source.isupper():
        return stretch.lower()  # on its own, "who" is hardly the WHO
    starts_a_name = source[run[0].end :].lstrip()[:1].isupper()  # "Will Smith"
    is_plain = first in plain_openers or (is_stop_word and first.istitle() and not starts_a_name)
    if is_plain and _opens(source[: run[0].start]) and not opens:
        return stretch[0].lower() + stretch[1:]
    return stretch


def _is_latin_letter(character: str) -> bool:
    return unicodedata.normalize("NFD", character)[0] in ascii_lowercase


def _group_words(tokenizer: PreTrainedTokenizerBase, ids: Sequence[int]) -> list[tuple[int, ...]]:
    written: list[tuple[int, ...]] = []
    for piece, spelling in zip(ids, tokenizer.convert_ids_to_tokens(list(ids)), strict=True):
        if written and spelling.startswith(_CONTINUATION):
            written[-1] += (piece,)
        else:
            written.append((piece,))
    return written


def _longest_run(written: Sequence[tuple[int, ...]], words: Sequence[Word]) -> list[Word]:
    """The longest stretch of one source that `written` starts with. Of equals, one whose case is its own."""

    def run_from(start: int) -> Iterator[Word]:
        for ids, word in zip(written, words[start:], strict=False):
            if ids != word.ids or word.source != words[start].source:
                return
            yield word

    runs = (list(run_from(start)) for start, word in enumerate(words) if word.ids == written[0])
    return max(runs, key=lambda run: (len(run), run[0].start > 1), default=[])


def _opens(before: str) -> bool:
    return not before.strip(f" {_QUOTES}'‘(")


def _ends_a_sentence(text: str, sources: Sequence[str]) -> bool:
    """A word that a source goes on after, stop and all, is an abbreviation."""
    last = _LAST_WORD.search(text)
    return last is not None and not any(last[0] in source[:-1] for source in sources)


def _needs_space(text: str, stretch: str, sources: str) -> bool:
    if not text or not stretch or _JOINS_RIGHT.search(text):
        return False
    is_quoting = sum(map(text.count, _QUOTES)) % 2 == 1
    if is_quoting and (text[-1] in _QUOTES or stretch[0] in _QUOTES):
        return False
    if text[-1] in "'’" and _CLITIC.match(stretch):
        return False
    if stretch[0] == "-" and stretch[1:2].isdigit() and f" {stretch}" in sources:  # a minus sign
        return True
    if re.search(r"\b(?:19|20)\d\d[.,:]$", text) and stretch[0].isdigit():  # a year, and then another number
        return True
    # "2.4", "10:30" and "1,200" come as three words each.
    is_number = re.search(r"\d[.:]$", text) and stretch[0].isdigit()
    is_thousands = re.search(r"\d,$", text) and re.match(r"\d{3}\b", stretch)
    return not (is_number or is_thousands or _JOINS_LEFT.match(stretch))
