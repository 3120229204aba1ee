"""The one notion of a word that selection, checking and budgets share."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import snowballstemmer

# The function words of NLTK's English list, which the papers' alignment and fusion rate assume.
STOP_WORDS = frozenset(
    """
    a about above after again against ain all am an and any are aren as at be because been before being
    below between both but by can couldn d did didn do does doesn doing don down during each few for from
    further had hadn has hasn have haven having he her here hers herself him himself his how i if in into is
    isn it its itself just ll m ma me mightn more most mustn my myself needn no nor not now o of off on once
    only or other our ours ourselves out over own re s same shan she should shouldn so some such t than that
    the their theirs them themselves then there these they this those through to too under until up ve very
    was wasn we were weren what when where which while who whom why will with won wouldn y you your yours
    yourself yourselves
    """.split()  # noqa: SIM905
)

_NEGATIONS = frozenset({"no", "not", "nor", "t"})  # "t" is what remains of "n't"
_DIRECTIONS = frozenset({"up", "down", "above", "below", "before", "after", "against", "won"})

_WORD = re.compile(r"\d+(?:[.,:]\d+)+|(?:[^\W\d_]\.){2,}|[^\W_]+")
HIDDEN = "\u2060"  # stands in for a character that a reader does not see, so that offsets hold
INVISIBLE = f"\u00ad\u200b\ufeff{HIDDEN}"
_WITHOUT_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))
_MAX_STEMMED = 60  # characters; the stemmer is slow over an embedded image
_SURROGATE = re.compile("[\ud800-\udfff]")
_STRAIGHT_QUOTES = str.maketrans("“”„‘’", '"""\'\'')


def tidy(text: str) -> str:
    """`text` as a reader sees it: on one line, with composed accents and no invisible marks."""
    return " ".join(unicodedata.normalize("NFC", encodable(text).translate(_WITHOUT_INVISIBLE)).split())


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON can carry and tokenizers cannot, keeping every offset."""
    return _SURROGATE.sub("\ufffd", text)


def straighten_quotes(text: str) -> str:
    """Replace curly quotes, keeping every offset."""
    return text.translate(_STRAIGHT_QUOTES)


def has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def count_words(text: str) -> int:
    """Words as budgets count them: whatever white space separates."""
    return len(text.split())


def cased_words(text: str) -> list[str]:
    return _WORD.findall(text)


def words(text: str) -> list[str]:
    return cased_words(text.lower())


def stem(word: str) -> str:
    return word if len(word) > _MAX_STEMMED else _stem(word)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer holds state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def content_stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text) if word not in STOP_WORDS)


def repeated_words(text: str) -> int:
    content = [stem(word) for word in words(text) if word not in STOP_WORDS]
    return len(content) - len(set(content))


def fact_terms(text: str) -> frozenset[str]:
    """Content words, and the few function words that turn a statement around."""
    turning = {"not" if word in _NEGATIONS else word for word in words(text) if word in _NEGATIONS | _DIRECTIONS}
    return content_stems(text) | turning


def exclusive_stems(sources: Sequence[str]) -> list[frozenset[str]]:
    """For each source, the content words that no other source has."""
    stems = [content_stems(source) for source in sources]
    return [own.difference(*stems[:index], *stems[index + 1 :]) for index, own in enumerate(stems)]
