"""The default fuser with its checks, on inputs that tempt a model to change a fact."""

import pytest

from spacy_fusion import OptionError, Summarizer
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.words import content_stems
from support import ARTICLE, PAIR

ARTICLE_SENTENCES = [sentence.text for sentence in split_sentences(ARTICLE) if not sentence.is_heading]
LONG = [
    "The island council has hired two passenger boats to cover the crossing until March, after a long debate.",
    "The boats will run every two hours in daylight from the old stone pier at Port Avery.",
]


def test_complete_keeps_every_word_that_concise_may_drop(summarizer):
    # Which rewrite wins is often a near tie, so no one pair is sure to lose a word.
    pairs = [LONG, ARTICLE_SENTENCES[:2], ARTICLE_SENTENCES[1:3]]
    dropped = []
    for pair in pairs:
        concise, complete = (summarizer.fuse(pair, style=style) for style in ("concise", "complete"))
        assert content_stems(" ".join(pair)) <= content_stems(complete.text)
        dropped += content_stems(" ".join(pair)) - content_stems(concise.text)
    assert dropped
    assert summarizer.fuse(LONG, style="complete").sentences[0].method == "fused"


def test_complete_says_a_shared_fact_once(summarizer):
    sources = ["The bridge was closed on Friday.", "The bridge was closed on Friday for repairs to its deck."]
    text = summarizer.fuse(sources, style="complete").text
    assert (text.count("closed"), "deck" in text) == (1, True)


@pytest.mark.parametrize("style", ["concise", "complete"])
def test_four_short_sentences_lose_nothing(summarizer, style):
    sources = ["The pump failed on Monday.", "The pump leaked oil.", "The mine flooded.", "The miners went home."]
    (sentence,) = summarizer.fuse(sources, style=style).sentences
    assert content_stems(sentence.text) >= content_stems(" ".join(sources))


def test_a_complete_summary_compresses_nothing(summarizer):
    for sentence in summarizer(ARTICLE, style="complete").sentences:
        assert sentence.method != "compressed"


def test_a_rewrite_has_its_support_only_where_it_was_checked(summarizer):
    assert summarizer.fuse(PAIR).sentences[0].support > 0.9
    assert summarizer.fuse(PAIR, check=False).sentences[0].support is None


def test_an_unknown_style_is_named():
    with pytest.raises(OptionError, match="style must be 'concise' or 'complete'"):
        Summarizer(style="short")


def test_complete_does_not_join_two_tellings_of_one_fact(summarizer):
    sources = ["The theft charge carries a sentence of ten years in prison.", "The theft charge carries a jail term."]
    assert summarizer.fuse(sources, style="complete").text.count("carries") == 1
