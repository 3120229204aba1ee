"""The default fuser with its checks, on inputs that tempt a model to change a fact."""

import pytest

from spacy_fusion import OptionError, Summarizer
from spacy_fusion.words import cased_words, content_stems
from support import ARTICLE, PAIR


@pytest.mark.parametrize(
    "sources",
    [
        ["The minister resigned on Tuesday.", "She had led the transport department for six years."],
        ["The president visited the flooded city.", "He promised money for new homes."],
        ["The striker scored twice in the final.", "The striker had joined the club last summer."],
    ],
)
def test_no_name_or_number_comes_from_the_models_memory(summarizer, sources):
    summary = summarizer.fuse(sources)
    assert summary.sentences[0].method == "fused"
    brought_in = set(cased_words(summary.text)) - set(cased_words(" ".join(sources)))
    assert all(word.isalpha() and word.islower() for word in brought_in)


@pytest.mark.parametrize(
    ("sources", "statements"),
    [
        (
            [
                "Former mayor Dana Orwick did not support the levy.",
                "Mayor Teo Brandt said the levy may raise $3.5 million.",
            ],
            ["Former mayor Dana Orwick did not support", "Brandt said", "may raise $3.5 million"],
        ),
        (
            ["Former coach Ivo Lind never signed the deal.", "Coach Ana Roche said the deal could cost £2 million."],
            ["Former coach Ivo Lind never signed", "Roche said", "could cost £2 million"],
        ),
    ],
)
def test_each_statement_stays_with_its_owner(summarizer, sources, statements):
    text = summarizer.fuse(sources).text
    assert [statement for statement in statements if statement not in text] == []


@pytest.mark.parametrize(
    ("sources", "exact"),
    [
        (
            [
                "Engineer Zoë Muñoz measured <5 µg of lead in a 10 m² plot.",
                "Muñoz said clean-up will cost ¥500 and take ½ a day.",
            ],
            ["Zoë Muñoz", "<5 µg", "10 m²", "¥500", "½ a day"],
        ),
        (
            ["Søren Ødegård kept the tank at −4 °C.", "Ødegård paid €1,250 for it."],
            ["Søren Ødegård", "−4 °C", "€1,250"],
        ),
        (
            ["The parser fails when a page contains </s> or <extra_id_0>.", "The parser was patched in version 3.2.1."],
            ["</s>", "<extra_id_0>", "3.2.1"],
        ),
        (
            ["The tool prints <pad> and [SEP] by mistake.", "The tool was mended in 0.10.4."],
            ["<pad>", "[SEP]", "0.10.4"],
        ),
    ],
)
def test_symbols_and_tags_stay_exact(summarizer, sources, exact):
    text = summarizer.fuse(sources).text
    assert [part for part in exact if part not in text] == []
    assert content_stems(text) == content_stems(" ".join(sources))


LONG = [
    "The island council has hired two passenger boats to cover the crossing until March, after a long debate.",
    "The boats will run every two hours in daylight from the old stone pier at Port Avery.",
]


def test_complete_keeps_every_word_that_concise_may_drop(summarizer):
    (concise,), (complete,) = (summarizer.fuse(LONG, style=style).sentences for style in ("concise", "complete"))
    assert concise.method == complete.method == "fused"
    assert content_stems(concise.text) < content_stems(" ".join(LONG)) <= content_stems(complete.text)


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
