"""Whether the models can rewrite a text: they know English, in ordinary case."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from spacy_fusion.words import words

# Frequent in English, and words of few other languages.
_TELLING = frozenset(
    """
    the and of with that this from have has had were are been would which their they she his its not by for it at
    """.split()  # noqa: SIM905
)
_SURELY_ENGLISH = 0.14  # prose has about 0.2
_SAMPLE_SENTENCES = 60
_SAMPLE_CHARACTERS = 400  # of each
_MIN_LETTERS = 12
# A few words can look like any language, so English gets the benefit of the doubt.
_MAX_ENGLISH_ODDS = 0.02


def foreign_language(sentences: Sequence[str]) -> str | None:
    """The ISO 639 code of the text's likeliest language, if that is clearly not English."""
    sample = " ".join(one[:_SAMPLE_CHARACTERS] for one in sentences[:: len(sentences) // _SAMPLE_SENTENCES + 1])
    found = words(sample)
    telling = [word for word in found if word in _TELLING]
    is_english = len(telling) >= _SURELY_ENGLISH * len(found) and (len(set(telling)) > 2 or "the" in telling)
    sample = " ".join(chunk for chunk in sample.split() if not chunk.istitle())  # names are of any language
    if is_english or sum(map(str.isalpha, sample)) < _MIN_LETTERS:
        return None
    (language, best), *others = _identifier().rank(sample.lower())
    english = dict(others).get("en", best)
    return str(language) if english < _MAX_ENGLISH_ODDS * best and language != "zxx" else None


def is_in_capitals(text: str) -> bool:
    return text.isupper() and sum(word.isalpha() for word in words(text)) >= 4


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # a second to load, which most texts are spared

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
