"""Queries, sections, reports and limits."""

import random

import pytest
import spacy

from spacy_fusion import InputError, OptionError, Summarizer
from spacy_fusion.annotate.parse import Parses
from spacy_fusion.loader import Loader
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.settings import Settings
from support import ARTICLE, FERRY, ORCHARD, assert_cites, codes
from tiny import ScriptedFuser

extractive = Summarizer(rewrite=False)

SECTIONS = {
    "Pumps": "The north pump failed twice in March. The pump was forty years old. Its seals leaked oil.",
    "Staff": "The pump crew will lose nine jobs next winter. The crew has asked the union for advice.",
    "Grounds": "Rabbits have dug under the east fence. A new fence will cost $8,000.",
}
REPORT = "\n\n".join(f"## {title}\n\n{body}" for title, body in SECTIONS.items())


def chapters(count):
    """Each is as good as any other, and none repeats another."""
    chance = random.Random(0)

    def name():
        return "".join(chance.choice("bdfglmnprst") + chance.choice("aeiou") for _ in range(3))

    def chapter():
        place, thing, crew = name().title(), name(), name()
        return (
            f"# {place}\n\nThe {thing} works at {place} were inspected by the {crew} team and need a new {name()}. "
            f"Workers there had reported a {name()} in the {thing} line. It was mended within a week. "
            f"The {crew} team will return to {place} with a {name()}. Costs are not yet known."
        )

    return [chapter() for _ in range(count)]


def test_the_last_page_of_a_report_is_as_reachable_as_the_first():
    parts = chapters(80)

    def scores(order):
        sentences = [one for one in split_sentences("\n\n".join(order)) if not one.is_title]
        ranked = Loader().selector(Settings()).rank(sentences, expected=3, pairs=False)
        return {one.sentences[0].text: one.score for one in ranked if "inspected" in one.sentences[0].text}

    assert scores(parts[1:] + parts[:1]) == pytest.approx(scores(parts), abs=0.1)
    assert scores(parts[1:5] + parts[:1]) != pytest.approx(scores(parts[:5]), abs=0.1)  # news still leads
    text = "\n\n".join(parts)
    assert {3 * one.sources[0].start // len(text) for one in extractive(text, max_sentences=12).sentences} == {0, 1, 2}


def test_a_report_parses_only_a_few_of_its_sentences(monkeypatch):
    parsed, parse = [], Parses._parse
    monkeypatch.setattr(Parses, "_parse", lambda self, text: parsed.append(text) or parse(self, text))
    assert Summarizer(fuser="concat")("\n\n".join(chapters(200))).sentences
    assert 0 < len(parsed) < 60


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fence", "fence"),
        ("redundancies", "nine jobs"),
        ("wild animals burrowing", "Rabbits"),
        ("How old is the pump?", "forty"),
    ],
)
def test_a_query_finds_its_words_or_its_meaning(query, expected):
    summary = extractive(REPORT, query=query, max_sentences=1)
    assert (expected in summary.text, codes(summary)) == (True, [])


def test_a_query_leaves_out_what_does_not_match():
    assert "pump" not in extractive(REPORT, query="fence", max_words=200).text


@pytest.mark.parametrize("query", ["medieval poetry", "quantum computing"])
def test_a_query_that_nothing_matches_says_so(query):
    summary = extractive(REPORT, query=query)
    assert (summary.text, codes(summary)) == (extractive(REPORT).text, ["no-match"])


def test_a_rewrite_keeps_what_the_query_asks_about():
    cutter = ScriptedFuser(lambda sources: ["The Orlen Bay ferry stopped running on Monday."])
    (sentence,) = Summarizer()(FERRY, fuser=cutter, query="hull crack", max_sentences=1).sentences
    assert (sentence.method, "crack" in sentence.text, "query" in sentence.fallback) == ("verbatim", True, True)


@pytest.mark.parametrize("query", ["", " ?", 7])
def test_a_query_needs_words(query):
    with pytest.raises(OptionError, match="query"):
        extractive(REPORT, query=query)


@pytest.mark.parametrize(
    "heading",
    ["## {}\n\n", "{}\n\n", "{}\n-----\n", "**{}**\n\n", "2. {}\n\n"],
    ids=["marked", "bare", "underlined", "bold", "numbered"],
)
def test_each_section_gets_the_whole_budget(heading):
    text = "This report covers the spring.\n\n" + "\n\n".join(
        heading.format(title) + body for title, body in SECTIONS.items()
    )
    summary = extractive(text, per_section=True, max_sentences=1)
    assert [sentence["section"] for sentence in summary.to_dict()["sentences"]] == ["", *SECTIONS]
    assert all(sentence.text in SECTIONS[sentence.section] for sentence in summary.sentences[1:])
    assert_cites(summary.to_dict(), text)


def test_with_a_query_only_matching_sections_are_summarized():
    assert {one.section for one in extractive(REPORT, per_section=True, query="fence").sentences} == {"Grounds"}


def test_a_text_with_no_headings_is_one_section():
    summary = extractive(FERRY, per_section=True)
    assert (summary.text, codes(summary)) == (extractive(FERRY).text, ["no-sections"])


def test_fusion_does_not_cross_sections():
    def pairs(text):
        fuser = ScriptedFuser(lambda sources: [sources[0]])
        Summarizer(fuser=fuser, check=False, max_sentences=1)(text)
        return [request.sources for call in fuser.calls for request in call if len(request.sources) > 1]

    first, second = "A storm damaged the old pier at Oster on Monday.", "The pier will close for a month."
    assert (pairs(f"{first}\n\n{second}"), pairs(f"{first}\n\n# Closures\n\n{second}")) == ([(first, second)], [])


def test_the_component_takes_a_query_and_sections():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"rewrite": False, "query": "pump", "per_section": True})
    assert nlp(REPORT)._.summary == extractive(REPORT, query="pump", per_section=True)


def test_a_document_at_the_limit_is_read_and_a_longer_one_is_refused_by_name():
    assert extractive(ARTICLE, max_characters=len(ARTICLE)).sentences
    with pytest.raises(InputError, match="raise max_characters"):
        extractive("word " * 1_000_000 + "!")
    with pytest.raises(InputError, match=r"Document b .* raise max_characters"):
        extractive.merge({"a": FERRY, "b": ORCHARD}, max_characters=len(FERRY))
    assert [one.error is None for one in extractive.pipe([ARTICLE, FERRY], max_characters=len(FERRY))] == [False, True]


def test_a_sentence_past_the_fusers_window_stands_whole_and_says_why(summarizer):
    long = "The tanks " + ", ".join(f"QX{number}Z" for number in range(120)) + " were drained on Monday."
    (sentence,) = summarizer(long).sentences
    assert (sentence.text, "window" in sentence.fallback) == (long, True)


def test_the_encoder_reads_past_its_window():
    start = "The committee met and talked. " * 50
    cats, tax, query = (
        Loader().encoder("cpu").vectors([start + "Cats purr. " * 40, start + "Taxes rose. " * 40, "cats"])
    )
    assert cats @ query > tax @ query + 0.1
