"""Rewrites made from the parse, and the order of candidates."""

import pytest

from spacy_fusion.annotate.overlay import overlays
from spacy_fusion.fuse.ranking import Entry, by_completeness, by_merit
from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_excerpt
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.fit.ranker import learn_ranking
from support import PAIR

LOADER = Loader()


def grafts(*sources, trim=True):
    passage = read_excerpt(sources, None, LOADER)
    return passage.grafts(passage.sentences, trim=trim)


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (
            ["Zoë Muñoz owns an orchard.", "Muñoz lost 40,000 pears."],
            "Zoë Muñoz owns an orchard and lost 40,000 pears.",
        ),
        (["Ines Calloway opened the clinic.", "She is a nurse."], "Ines Calloway, a nurse, opened the clinic."),
        (["Ines Calloway opened the clinic.", "She lives here."], "Ines Calloway, who lives here, opened the clinic."),
        (["Tarn hired two boats.", "The boats carry no cars."], "Tarn hired two boats, which carry no cars."),
        (
            ["Tarn hired a pilot and two drivers.", "The drivers live here."],
            "Tarn hired a pilot and two drivers, and the drivers live here.",
        ),
        (["The pump failed.", "However, the mine stayed dry."], "The pump failed, and the mine stayed dry."),
        (["The pump failed.", "It leaked oil.", "It was sold."], "The pump failed, leaked oil, and was sold."),
        (["The club signed Ivo Lind.", "Lind scored twice."], "The club signed Ivo Lind, who scored twice."),
    ],
)
def test_each_way_of_joining(sources, expected):
    assert expected in grafts(*sources, trim=False)


def test_a_pronoun_with_two_readings_is_kept_and_so_are_both_people():
    texts = grafts("Teo Brandt thanked Ivo Lind after the vote.", "He had run the count.")
    assert texts
    assert all("Teo Brandt thanked Ivo Lind" in text and "and he had run" in text for text in texts)


def test_a_surname_that_two_people_share_merges_neither():
    texts = grafts("Ivo Lind sold the farm to Ada Lind.", "Lind moved to Tarn.")
    assert not [text for text in texts if "and moved" in text or "who moved" in text]


def test_one_person_is_not_made_to_read_as_two():
    assert not [text for text in grafts("He left the hall early.", "Orr wept on the steps.") if "and Orr" in text]


@pytest.mark.parametrize(
    ("source", "shortest"),
    [
        ("The ferry, which was built in Tarn, carries forty cars.", "The ferry carries forty cars."),
        ("The council closed the pier after a storm broke two piles.", "The council closed the pier."),
        ("The council closed the pier on Monday.", "The council closed the pier."),
        ("The council will not open the pier before May.", None),
        ("The council closes the pier, unless the wind drops.", None),
        ("The council closed the pier, according to a caller.", None),
        ("The council built the tallest tower in Tarn.", None),
        ("The gate is locked when the river rises.", None),
        ("The judge sent Ivo Lind, a baker, to prison.", "The judge sent Ivo Lind to prison."),
        ("Ivo Lind has long had two aims: to buy a boat and to sail it.", None),
        ("The pass is closed in January.", None),
        ("The council closed the pier (a listed building).", "The council closed the pier."),
        ("The council closed the pier (not the quay).", None),
    ],
)
def test_only_what_leaves_the_rest_true_is_trimmed(source, shortest):
    assert grafts(source)[-1] == (shortest or source)


@pytest.mark.parametrize(
    "source", ["Did the pump fail?", '"We are done," the owner said.', "Pumps and valves", "Myth: the mine is dry."]
)
def test_what_is_no_plain_statement_is_not_grafted(source):
    assert grafts("The mine closed.", source) == ()


def test_agreement_picks_the_candidate_that_the_rest_resemble():
    texts = ["A hull.", "The ferry stopped on Monday.", "The ferry stopped.", "The ferry stopped on Monday night."]
    entries = [Entry(text, -1.0) for text in texts]
    assert by_merit(entries, PAIR, {}) == entries
    assert by_merit(entries, PAIR, {"word_agreement": 1.0})[0].text == texts[1]


def test_complete_candidates_lose_and_repeat_least():
    whole = "The ferry stopped on Monday after inspectors found a crack in its hull."
    entries = [Entry("The ferry stopped."), Entry(whole.replace("its", "the ferry's")), Entry(whole)]
    assert by_completeness(entries, PAIR) == entries[::-1]


def test_the_ranking_learns_what_the_targets_prefer():
    short = "The ferry stopped after inspectors found a crack."
    long = "The ferry stopped on Monday after inspectors found a crack in its hull."
    entries = [Entry(short, -1.0), Entry(long, -1.0)]
    for target in (short, long):
        weights = learn_ranking([Row("a", PAIR, target)], [entries])
        assert by_merit(entries, PAIR, weights)[0].text == target


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (
            ["Tarn will spend millions to mend the sea wall.", "Tarn will spend millions of euros to mend the wall."],
            "Tarn will spend millions of euros to mend the sea wall.",
        ),
        (
            ["The old bridge was closed for repairs.", "On Friday, the old bridge was closed."],
            "On Friday, the old bridge was closed for repairs.",
        ),
        (
            ["Ines Calloway opened the clinic in May.", "Ines Calloway, a nurse, opened the clinic."],
            "Ines Calloway, a nurse, opened the clinic in May.",
        ),
    ],
)
def test_an_overlay_slips_in_what_the_other_source_adds(sources, expected):
    assert expected in overlays(sources)


def test_no_overlay_hangs_on_a_phrase_that_ends_one_source_and_opens_the_other():
    sources = ["Divers near the harbour found an old anchor.", "An old anchor blocked the harbour where divers work."]
    assert not [text for text in overlays(sources) if "found" in text and "blocked" in text]


def test_sources_that_tell_different_things_have_no_overlay():
    assert overlays(PAIR) == []


@pytest.mark.parametrize(
    "sources",
    [
        ["A local baker was arrested on Monday.", "Ivo Orr had fought with a guest."],
        ["His son was bitten by a snake.", "His son lives in Tarn now."],
        ["The Frenchman hurt his knee in May.", "Ivo Orr has missed most of the season."],
        ["The club paid a fortune for Orr.", "Ivo Orr has played in four finals."],
        ["It also has a port for a phone.", "Tarnbox uses a dynamo."],
        ["Close the valve before you start.", "The tank holds forty litres."],
        ["Orr won the prize in 2012.", "[3] He died in 2014."],
    ],
)
def test_no_join_is_made_that_would_mislead(sources):
    assert grafts(*sources) == ()


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("Orr was walking his dog when a tree fell on him.", "tree fell"),
        ("The whole story began after Orr went to his doctor.", "after Orr"),
        ("The shop tried to stop guests taking off their shoes and sleeping on the beds.", "sleeping"),
    ],
)
def test_no_cut_takes_the_point_of_a_sentence(source, kept):
    assert all(kept in text for text in grafts(source))
    assert grafts(source)


def test_no_cut_falls_inside_a_word():
    texts = grafts("The photos were found by historians Ivo and Ada Lind, who have co-authored a book about them.")
    assert texts
    assert not [text for text in texts if " -" in text]


def test_a_name_that_is_also_a_noun_keeps_its_capital():
    joined = grafts("The club wants a new winger.", "Sterling, pictured on Monday, is a target for them.")
    assert joined
    assert all("Sterling" in text for text in joined)


def test_a_sentence_that_breaks_off_anywhere_can_be_given():
    whole = "Ivo Orr, a baker, who rows, left the hall as the bell rang, although it rained, because"
    pieces = whole.split()
    for end in range(1, len(pieces) + 1):
        assert all(text.endswith(".") for text in grafts(" ".join(pieces[:end]), "The hall was cold."))
