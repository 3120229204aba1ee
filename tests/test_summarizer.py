"""The shipped models, through the Python front end."""

import json
import pickle
from itertools import count, islice

import pytest

from spacy_fusion import InputError, OptionError, Summarizer, Summary
from support import ARTICLE, FERRY, ORCHARD, PAIR, assert_cites, codes, needs_cuda
from tiny import ScriptedFuser


def test_an_article_gets_a_short_cased_rewritten_summary(summarizer):
    summary = summarizer(ARTICLE)
    assert len(summary.sentences) == 3
    assert "Skerrow Island" in summary.sentences[0].text
    assert all(sentence.text[0].isupper() and sentence.text.endswith(".") for sentence in summary.sentences)
    assert " ," not in summary.text
    assert len(summary.text) < 0.8 * sum(len(source.text) for one in summary.sentences for source in one.sources)
    assert_cites(summary.to_dict(), ARTICLE)
    assert Summary.from_dict(json.loads(json.dumps(summary.to_dict()))) == summary


@pytest.mark.parametrize(
    ("sentences", "kept"),
    [
        (PAIR, ["ferry", "Monday", "crack"]),
        (["The minister resigned on Tuesday.", "She had led the transport department for six years."], ["six years"]),
        (["Zoë Muñoz owns an orchard in Tessel.", "Muñoz lost 40,000 pears."], ["Zoë Muñoz", "40,000"]),
    ],
)
def test_short_sentences_are_really_fused(summarizer, sentences, kept):
    summary = summarizer.fuse(sentences)
    assert [sentence.method for sentence in summary.sentences] == ["fused"]
    assert all(part in summary.text for part in kept)
    assert "." not in summary.text[:-1]
    assert_cites(summary.to_dict(), dict(zip("01", sentences, strict=True)))


def test_a_ratio_holds_after_rewriting(summarizer):
    assert 30 < len(summarizer(ARTICLE, ratio=0.2).text.split()) <= 0.2 * len(ARTICLE.split())


@pytest.mark.parametrize(("text", "code"), [("", "empty-input"), ("  \n", "empty-input"), (". . . .", "no-words")])
def test_nothing_to_summarize_gives_a_reason(summarizer, text, code):
    summary = summarizer(text)
    assert (summary.text, codes(summary)) == ("", [code])


def test_no_safe_rewrite_returns_the_sources():
    summary = Summarizer().fuse(PAIR, fuser=ScriptedFuser(lambda sources: ["The Marigold stopped on Monday."]))
    assert [(one.text, one.method) for one in summary.sentences] == [(text, "verbatim") for text in PAIR]
    assert all("Marigold" in sentence.fallback for sentence in summary.sentences)


def test_a_refused_fusion_gets_a_second_try():
    attempts = iter(["The Marigold stopped on Monday.", "The ferry stopped after inspectors found a crack."])
    fuser = ScriptedFuser(lambda sources: [next(attempts)])
    assert Summarizer().fuse(PAIR, fuser=fuser).sentences[0].method == "fused"
    assert [call[0].is_retry for call in fuser.calls] == [False, True]


def test_a_fusion_that_drops_a_source_says_so():
    summary = Summarizer().fuse(PAIR, fuser=ScriptedFuser(lambda sources: ["The ferry stopped."]))
    assert (summary.sentences[0].method, codes(summary)) == ("compressed", ["source-unused"])


def test_pipe_is_lazy_and_a_bad_item_spoils_no_other():
    endless = ({"id": f"row{n}", "text": None if n == 1 else FERRY} for n in count())
    first, second, third = islice(Summarizer(rewrite=False).pipe(endless), 3)
    assert second.to_dict() == {"id": "row1", "error": "A document must be a string, not None."}
    assert first.text == third.text != ""


def test_a_row_that_trips_a_model_spoils_no_other():
    def fail_on_pears(sources):
        if "pear" in sources[0]:
            raise RuntimeError("no pears")
        return [sources[0]]

    results = Summarizer(fuser=ScriptedFuser(fail_on_pears), check=False).pipe([FERRY, ORCHARD, FERRY])
    assert [result.error and "no pears" in result.error for result in results] == [None, True, None]


def test_a_summarizer_pickles_without_its_weights(summarizer):
    data = pickle.dumps(summarizer)
    assert len(data) < 10_000
    assert pickle.loads(data)(FERRY) == summarizer(FERRY)


@pytest.mark.parametrize(
    "options",
    [{"max_sentences": 0}, {"max_words": 2.5}, {"ratio": 1.5}, {"ratio": float("nan")}, {"rewrite": "no"},
     {"sentences": 2}, {"fuser": "bart"}, {"selector": "best"}, {"device": "abacus"}],
    ids=str,
)  # fmt: skip
def test_a_bad_option_is_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        Summarizer()(FERRY, **options)


@pytest.mark.parametrize("sentences", ["One. Two.", ["One."], ["One."] * 5, ["One.", 2]])
def test_fuse_takes_two_to_four_strings(sentences):
    with pytest.raises(InputError, match="Fusing takes"):
        Summarizer().fuse(sentences)


@needs_cuda
def test_fuses_on_a_gpu():
    assert Summarizer(device="cuda").fuse(PAIR).sentences[0].method == "fused"
