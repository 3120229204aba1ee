"""Summaries that read alone."""

import pytest

from spacy_fusion import Summarizer
from spacy_fusion.records import Candidate
from support import assert_cites
from tiny import ScriptedFuser


class Prefers:
    """Ranks the given sentences first, and the rest in their order."""

    redundancy_weight = 0.01

    def __init__(self, *best):
        self.order = best

    def rank(self, sentences, *, expected, pairs):
        order = [*self.order, *(one.index for one in sentences if one.index not in self.order)]
        return [Candidate((sentences[index],), 1 - place / 10) for place, index in enumerate(order)]

    def save(self, folder):
        pass


def summary_of(sentences, *best, count=1, rewrite=False):
    text = " ".join(sentences)
    fuser = ScriptedFuser(list)
    summary = Summarizer()(text, selector=Prefers(*best), max_sentences=count, rewrite=rewrite, fuser=fuser)
    assert_cites(summary.to_dict(), text)
    return summary


FROST = ["Frost struck the valley.", "Ines Calloway worked until dawn.", "She saved most of the fruit."]
RIVALS = ["Teo Brandt opened the fair.", "Ivo Lind thanked Ana Roche.", "He won the prize for pears."]


def test_a_pronoun_without_its_referent_gives_way():
    assert summary_of(FROST, 2).text == FROST[0]
    assert summary_of(["Frost struck.", "The growers met at dawn.", "They asked for loans."], 2).text == "Frost struck."


def test_a_pronoun_stays_where_its_referent_does():
    assert summary_of(FROST, 1, 2, count=2).text == " ".join(FROST[1:])


def test_a_pronoun_must_not_seem_to_mean_someone_else():
    assert summary_of(RIVALS, 0, 2, count=2).text == " ".join(RIVALS[:2])


def test_a_sure_referent_is_named_and_cited():
    (sentence,) = summary_of(FROST, 2, rewrite=True).sentences
    assert sentence.text == "Ines Calloway saved most of the fruit."
    assert [source.text for source in sentence.sources] == FROST[1:]


def test_an_unsure_referent_is_not_named():
    assert summary_of(RIVALS, 2, rewrite=True).text == RIVALS[0]


def test_a_text_that_names_nobody_is_still_summarized():
    assert summary_of(["He woke at six.", "He fed the goats."], 1).text == "He fed the goats."


@pytest.mark.parametrize("opener", ["But", "However,", "Meanwhile,"])
def test_a_connective_needs_the_sentence_before_it(opener):
    text = ["Frost struck the valley.", "Pears froze.", f"{opener} the apples survived."]
    assert summary_of(text, 2).text == text[0]
    assert summary_of(text, 2, rewrite=True).text == "The apples survived."
    assert summary_of(text, 1, 2, count=2).text == " ".join(text[1:])


@pytest.mark.parametrize(
    "line",
    ["By Ines Calloway and Teo Brandt.", "Photo: Pears lie under the trees.", "Ivo Lind contributed to this report."],
)
def test_no_byline_or_caption(line):
    assert summary_of([line, *FROST], 0).text == FROST[0]


def test_a_sentence_that_opens_with_by_is_no_byline():
    assert summary_of(["By March, Tarn had no pears left.", *FROST], 0).text.startswith("By March")
