from dataclasses import replace

import numpy as np
import pytest

from spacy_fusion import Summarizer
from spacy_fusion.jobs import Document
from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_document
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.records import Candidate
from spacy_fusion.select.mmr import MarginalQueue
from spacy_fusion.select.pairs import are_linked, shortlist_pairs
from spacy_fusion.select.similarity import Similarity
from spacy_fusion.settings import Settings
from support import ARTICLE, FERRY, assert_cites, codes
from tiny import ScriptedFuser

extractive = Summarizer(rewrite=False)


def read(text):
    return read_document(Document("0", text), Loader()).sentences


class PairsFirst:
    """A selector that wants every adjacent pair."""

    redundancy_weight = 0.0

    def rank(self, sentences, *, expected, pairs):
        adjacent = [Candidate(pair, 2.0) for pair in zip(sentences[::2], sentences[1::2], strict=False)]
        return [Candidate((sentence,), 1.0) for sentence in sentences] + adjacent

    def save(self, folder):
        pass


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("A storm damaged the pier. The pier will close for a month.", True),
        ("Ines Calloway opened the meeting. She promised new boats.", True),
        ("Ines Calloway opened the meeting. They promised new boats.", False),
        ("Ines Calloway opened the meeting. Rain fell all day. She promised new boats.", False),
        ("A storm damaged the pier on Monday. The library opened a new wing on Monday.", False),
        ('A storm damaged the pier. "The pier is finished," Orr said.', False),
    ],
)
def test_a_pair_needs_a_link(text, linked):
    sentences = read(text)
    assert are_linked(sentences[0], sentences[-1], Similarity(sentences)) == linked


def test_pairs_do_not_grow_with_the_document_and_grow_linearly_with_the_summary():
    scores = np.random.default_rng(0).random(3000).tolist()
    assert len(shortlist_pairs(scores)) <= 36
    assert len(shortlist_pairs(scores, size=1000)) <= 8 * 1000


def test_the_trained_selector_ranks_singletons_and_pairs_together():
    sentences = read(ARTICLE)
    candidates = Loader().selector(Settings()).rank(sentences, expected=3, pairs=True)
    assert {len(candidate.sentences) for candidate in candidates} == {1, 2}
    scores = {one.sentences[0].text[:12]: one.score for one in candidates if len(one.sentences) == 1}
    assert scores["The only car"] > 1.5 * scores['"We could no']


def popped(sentences, weight):
    candidates = [Candidate((sentence,), 1 - sentence.index / 10) for sentence in sentences]
    queue = MarginalQueue(candidates, [], weight, Similarity(sentences))
    order = []
    while candidate := queue.pop():
        queue.choose(candidate.sentences)
        order.append(candidate.sentences[0].index)
    return order


def test_mmr_puts_off_what_overlaps_and_drops_what_repeats():
    sentences = split_sentences(
        "Floods closed the coast road. The coast road was closed by floods. Floods closed two schools. Rents rose."
    )
    assert popped(sentences, weight=0) == [0, 1, 2, 3]
    assert popped(sentences, weight=0.5) == [0, 3, 2]


@pytest.mark.parametrize(
    "pair",
    [
        ("The drug is safe for children.", "The drug is not safe for children."),
        ("The drug isn't safe for children.", "The drug is safe for children."),
        (
            "A warehouse fire in Tarn injured 4 people on Sunday.",
            "Six people were injured in Sunday's warehouse fire in Tarn.",
        ),
        ("Sales in the northern region rose by 12 percent.", "Sales in the northern region fell by 12 percent."),
    ],
)
def test_a_sentence_that_disagrees_is_not_dropped_as_a_repeat(pair):
    assert extractive.merge(pair).text == " ".join(pair)


def test_a_scrap_does_not_stand_in_for_a_summary():
    assert extractive(FERRY[: FERRY.index(".") + 1] + " Thanks.", max_words=4).text == "The Orlen Bay ferry…"


def test_vectors_reveal_redundancy_and_links_that_words_miss():
    plain = read("The vessel sank. The ship went down. Rents rose. Pears ripened.")
    vectors = np.eye(3, dtype=np.float32)[[0, 0, 1, 2]]
    embedded = [replace(sentence, vector=vector) for sentence, vector in zip(plain, vectors, strict=True)]
    assert (popped(plain, 0.5), popped(embedded, 0.5)) == ([0, 1, 2, 3], [0, 2, 3, 1])
    assert not are_linked(*plain[:2], Similarity(plain))
    assert are_linked(*embedded[:2], Similarity(embedded))


def test_lead_takes_the_first_sentences_after_the_headline():
    summary = extractive(ARTICLE, selector="lead", max_sentences=2)
    assert [sentence.text for sentence in summary.sentences] == [one.text for one in split_sentences(ARTICLE)[1:3]]


def test_a_refused_pair_gives_way_to_its_sentences_within_the_sentence_cap():
    inventive = ScriptedFuser(lambda sources: ["Captain Vance lost 77 boats."])
    summary = Summarizer()(FERRY, fuser=inventive, selector=PairsFirst(), max_sentences=2)
    assert [sentence.method for sentence in summary.sentences] == ["verbatim"] * 2
    assert "77" in summary.sentences[0].fallback


@pytest.mark.parametrize(
    ("fusion", "kept"),
    [
        ("The Orlen Bay ferry, which carries 900 passengers, stopped.", True),
        ("The Orlen Bay ferry carries 900 passengers.", False),
    ],
)
def test_a_fusion_must_keep_the_point_of_its_better_sentence(fusion, kept):
    fuser = ScriptedFuser(lambda sources: [fusion if len(sources) > 1 else sources[0]])
    assert (Summarizer()(FERRY, fuser=fuser, selector=PairsFirst(), max_sentences=1).text == fusion) == kept


def test_words_are_counted_after_rewriting():
    def words_when(script):
        summary = Summarizer()(ARTICLE, fuser=ScriptedFuser(script), check=False, max_words=40)
        return len(summary.text.split()), len(summary.sentences)

    short_words, short_count = words_when(lambda sources: [" ".join(sources[0].split()[:6])])
    long_words, long_count = words_when(lambda sources: [sources[0] + " so it is said" * 2])
    assert 30 <= short_words <= 40
    assert long_words <= 40
    assert short_count > long_count


def test_pairs_do_not_leave_a_short_text_with_fewer_sentences_than_asked():
    summary = Summarizer()(FERRY, fuser="concat", selector=PairsFirst(), max_sentences=4)
    assert [sentence.method for sentence in summary.sentences] == ["fused", "verbatim", "verbatim", "verbatim"]


def test_a_ratio_too_small_still_gives_one_whole_sentence():
    text = "The bakery on Fenn Street reopened today. It had been shut since a flood. The ovens are new."
    summary = extractive(text, ratio=0.1)
    assert [sentence.method for sentence in summary.sentences] == ["verbatim"]
    assert codes(summary) == ["over-ratio"]


def test_max_words_cuts_only_when_no_sentence_fits():
    assert extractive(FERRY, max_words=5).text == "Repairs will cost $2.4 million."
    cut = extractive(FERRY, max_words=4, ratio=0.01)
    assert (cut.text, "truncated" in codes(cut)) == ("The Orlen Bay ferry…", True)
    assert_cites(cut.to_dict(), FERRY)


def test_a_text_longer_than_the_parser_takes_at_once_is_read_to_its_end():
    text = "Routine checks found nothing unusual at the plant. " * 2100 + "The cooling tower must come down by June."
    summary = extractive(text)
    assert (
        summary.text == "Routine checks found nothing unusual at the plant. The cooling tower must come down by June."
    )
    assert_cites(summary.to_dict(), text)
