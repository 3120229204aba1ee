"""Where a block's sentences end: by punctuation, with a parser deciding the doubtful places.

A parser alone glues headings to paragraphs and cuts quotations in half, so it is not trusted alone.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

from spacy_fusion.vocabulary import REPORTING_VERBS
from spacy_fusion.words import STOP_WORDS, has_words, words

# Chinese and Japanese put no space after a full stop.
CHUNK = re.compile(r"[^\s。！？]+(?:[。！？]+[」』\"]?)?|[。！？]+")
# What may follow a full stop: closing quotes and brackets, emphasis, and footnote marks such as "[12]".
_TRAILER = re.compile(r"(?:\[\w{1,3}\]|[\"')\]»」』*_⁰¹²³⁴⁵⁶⁷⁸⁹]){1,12}$")
_OPENERS = "\"'([«*_¿¡"
_STOPS = (".", "!", "?", "…", "。", "！", "？", "؟", "।")
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.){2,}|[^\W\d_]\.")
_TITLES = frozenset(
    """adm capt cmdr col cpl det dr gen gov hon insp lt maj messrs mr mrs ms mt pfc prof pvt rep reps rev sen
    sens sgt spc supt v vs e.g i.e cf""".split()  # noqa: SIM905
)
_ABBREVIATIONS = frozenset(
    """al approx apr aug ave blvd bros calif co corp dec dept eq est etc feb fig fla ft inc jan jr jul jun ltd
    no nos nov oct pp rd sep sept sr st vol""".split()  # noqa: SIM905
)
_FOOTNOTE = re.compile(r"(?:\[\d{1,3}\],?)+")
_SINGLE_CLOSER = re.compile(r"[.,!?…]'|'[.,!?]")  # a bare one may be an apostrophe
_MAX_QUOTATION_WORDS = 70
_CONTEXT_WORDS = 20  # on each side of a doubtful place
# In speech with no punctuation, these most often start a new thought.
_TURNS = frozenset({"so", "then", "okay", "ok", "now", "but", "anyway", "next", "finally", "well", "after", "also"})
_SUBJECTS = frozenset({"i", "we", "you", "he", "she", "they", "it", "there"})
_LEADING_ON = frozenset("a an the and or of to with for that which if when because is was are were".split())  # noqa: SIM905
_PIECE_WORDS = range(10, 31)

Chunk = re.Match[str]
Run = Sequence[Chunk]
# Whether a parser starts a sentence between two stretches of text.
Referee = Callable[[str, str], bool]


def is_closed(run: Run) -> bool:
    return _without_trailer(run[-1][0]).endswith(_STOPS)


def split_block(chunks: Run, referee: Referee | None, fixed_starts: Collection[int]) -> Iterator[tuple[Run, bool]]:
    """Each sentence, and whether it is speech with no speaker in it."""
    quotations = list(_quotations(chunks))
    quoted = {index for quotation in quotations for index in quotation}
    unbroken = {index for quotation in quotations if len(quotation) <= _MAX_QUOTATION_WORDS for index in quotation[1:]}

    def ends_before(index: int) -> bool:
        def parser_agrees() -> bool:
            sides = chunks[max(0, index - _CONTEXT_WORDS) : index], chunks[index : index + _CONTEXT_WORDS]
            return referee is not None and referee(*(" ".join(chunk[0] for chunk in side) for side in sides))

        return index not in unbroken and _ends_sentence(chunks[index - 1][0], chunks[index][0], parser_agrees)

    def is_speech(run: range) -> bool:
        return all(index in quoted or not has_words(chunks[index][0]) for index in run)

    def names_a_speaker(run: range) -> bool:
        outside = (word for index in run if index not in quoted for word in words(chunks[index][0]))
        return not quoted.isdisjoint(run) and not REPORTING_VERBS.isdisjoint(outside)

    ends = [at for at in range(1, len(chunks)) if chunks[at].start() in fixed_starts or ends_before(at)]
    runs: list[range] = []
    for run in (range(*bounds) for bounds in pairwise([0, *ends, len(chunks)]) if chunks):
        # '"We waited," Orr said. "Nobody came."' is one quotation.
        goes_on = runs and run.stop - runs[-1].start <= _MAX_QUOTATION_WORDS and is_speech(run)
        if goes_on and names_a_speaker(runs[-1]) and chunks[run.start].start() not in fixed_starts:
            run = range(runs.pop().start, run.stop)
        runs.append(run)
    for run in runs:
        # In "It sank. [3] Nobody died." the mark belongs to neither sentence.
        first = next((at for at in run if not (run.start and _FOOTNOTE.fullmatch(chunks[at][0]))), run.stop)
        if first < run.stop:
            yield chunks[first : run.stop], is_speech(run)


def split_run_on(run: Run) -> Iterator[Run]:
    """Pieces of a transcript, each cut where a new thought most likely starts."""

    def merit(at: int) -> tuple[int, int]:
        before, word, after = (chunk[0].lower() for chunk in run[at - 1 : at + 2])
        opens = 3 * (word in _TURNS) + 2 * (word == "and" and after in _TURNS | _SUBJECTS) + (word in _SUBJECTS)
        leads_on = before in _TURNS | _LEADING_ON
        return opens + 3 * before.endswith((",", ";", ":")) - 3 * leads_on, at

    first = 0
    while len(run) - first > _PIECE_WORDS[-1] + 1:
        cut = max((first + length for length in _PIECE_WORDS), key=merit)
        yield run[first:cut]
        first = cut
    yield run[first:]


def _quotations(chunks: Run) -> Iterator[range]:
    """The chunks of each. One that opens a paragraph and is never closed goes on in the next, as speeches do."""
    opened: int | None = None
    is_double = False
    for index, chunk in enumerate(chunks):
        text = chunk[0].lstrip("([")
        if text.startswith('"') or (text.startswith("'") and text[1:2].isupper() and not is_double):
            opened, is_double = index, text[0] == '"'
        inner = text.lstrip(_OPENERS)
        if opened is not None and ('"' in inner if is_double else _SINGLE_CLOSER.search(inner)):
            yield range(opened, index + 1)
            opened, is_double = None, False
        elif not is_double and inner.endswith("'") and not inner.endswith("s'"):
            opened = None  # a title or a word in scare quotes
    if opened == 0 and is_double:
        yield range(len(chunks))


def _without_trailer(chunk: str) -> str:
    return _TRAILER.sub("", chunk[-80:])


def _ends_sentence(chunk: str, following: str, parser_agrees: Callable[[], bool]) -> bool:
    word = _without_trailer(chunk).lstrip(_OPENERS)
    next_word = following.lstrip(_OPENERS)
    if not word.endswith(_STOPS) or not has_words(next_word):
        return False
    bare = word.lower().removesuffix(".")
    if bare in _TITLES and word.endswith("."):
        return False
    is_abbreviation = bare in _ABBREVIATIONS or bool(_INITIALS.fullmatch(word))
    if next_word[0].islower():
        # Text typed without capitals, or a name such as "iPhone".
        return not is_abbreviation and chunk.endswith(".") and not chunk.endswith("..") and parser_agrees()
    if is_abbreviation or word.endswith(("..", "…")):
        opener = next_word.rstrip(",")
        if opener.isupper() and len(opener) > 1:  # capitals tell a parser nothing
            return opener.lower() in _SUBJECTS | {"the", "an", "this", "but"} and opener != "IT"
        opens_clause = opener.istitle() and opener.lower() in STOP_WORDS
        return opens_clause or (next_word[0].isupper() and len(word) > 2 and parser_agrees())
    return True
