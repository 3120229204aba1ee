"""sumy's LexRank, with its own English stemmer and stop words."""

from collections.abc import Sequence
from typing import Any

from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words

from spacy_fusion.words import cased_words


class _Tokenizer:
    """sumy's own needs a download from NLTK. Like it, this keeps only words of letters."""

    def to_words(self, text: str) -> list[str]:
        return [word for word in cased_words(text) if word.isalpha()]


class _Ranking(LexRankSummarizer):  # type: ignore[misc]
    def _get_best_sentences(self, sentences: Sequence[Any], count: int, ratings: dict[Any, float]) -> list[str]:
        """Best first, where sumy would go back to the document's order."""
        return [str(sentence) for sentence in sorted(dict.fromkeys(sentences), key=lambda one: -ratings[one])]


def by_lexrank(sentences: Sequence[str]) -> list[str]:
    """The distinct sentences, best first."""
    ranking = _Ranking(Stemmer("english"))
    ranking.stop_words = get_stop_words("english")
    document = ObjectDocumentModel([Paragraph([Sentence(text, _Tokenizer()) for text in sentences])])
    return list(ranking(document, len(sentences)))
