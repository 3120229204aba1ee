"""Table 6 of Yuan et al. (2021): summaries from the sentences that each reference sentence was written from."""

from collections.abc import Sequence
from typing import Any

from spacy_fusion.errors import InputError
from spacy_fusion_train.data.align import Lemmas, align
from spacy_fusion_train.data.records import Article, Row
from spacy_fusion_train.evaluate.comparison import Comparison, by_metric, named_figures
from spacy_fusion_train.evaluate.metrics import first_words, measure_text

FUSION = "fusion"

_MAX_WORDS = 100
# On all of CNN/DailyMail, whose references are longer than CNN's alone.
_PUBLISHED = {"oracle": (51.67, 29.12, 48.06), "oracle_all": (48.92, 26.43, 45.42), FUSION: (52.14, 29.19, 48.62)}


def table6(comparison: Comparison, articles: Sequence[Article]) -> dict[str, Any]:
    """`comparison` has the fuser under the label "fusion". It rewrites the pairs, and singletons stand as they are."""
    if not articles:
        raise InputError("There are no articles to summarize; check the file.")
    picks = list(map(_picks, articles))
    pairs = list(dict.fromkeys(row for article in picks for _, row in article if len(row.sources) > 1))
    fused = dict(zip(pairs, comparison.outputs(FUSION, pairs), strict=True))
    summaries = {
        "oracle": [[primary for primary, _ in article] for article in picks],
        "oracle_all": [[source for _, row in article for source in row.sources] for article in picks],
        FUSION: [[fused.get(row, primary) for primary, row in article] for article in picks],
    }
    measured = {
        label: by_metric([
            measure_text(first_words(list(dict.fromkeys(sentences)), _MAX_WORDS), article.summary)
            for sentences, article in zip(written, articles, strict=True)
        ])
        for label, written in summaries.items()
    }  # fmt: skip
    compared = (FUSION, "oracle"), (FUSION, "oracle_all")
    return comparison.report(pairs, measured, compared, named_figures(("rouge1", "rouge2", "rougeL"), _PUBLISHED))


def _picks(article: Article) -> list[tuple[str, Row]]:
    """For each reference sentence that aligns, its primary source, and all its sources in the article's order."""
    sentences = article.sentence_texts()
    lemmas = [Lemmas.of(sentence) for sentence in sentences]
    return [
        (sentences[chosen[0]], Row(article.id, tuple(sentences[index] for index in sorted(chosen)), target=""))
        for line in article.summary
        if (chosen := align(line, lemmas))
    ]
