"""The check that holds a fuser to plain cuts and joins."""

import random

import pytest

from spacy_fusion import Summarizer
from spacy_fusion.fuse.seq2seq import Seq2SeqFuser
from spacy_fusion.loader import Loader
from spacy_fusion.models.parser import default_parser
from spacy_fusion.records import Proposal, Request
from spacy_fusion.settings import Settings
from spacy_fusion.verify.alignment import origins
from spacy_fusion.verify.checks import Checks
from spacy_fusion.verify.edits import find_free_edit
from support import PAIR
from tiny import ScriptedFuser

NURSE = ["Ines Calloway, a nurse, opened the clinic in Tarn.", "She lives above it with her two sons."]


def fault(sources, rewrite):
    parse = default_parser()
    return find_free_edit(parse(rewrite), [parse(source) for source in sources])


def test_a_repeated_word_is_traced_to_the_run_that_it_stands_in():
    parse = default_parser()
    sources = [parse("The pump failed."), parse("The mine flooded.")]
    traced = origins(parse("The mine flooded, and the pump failed."), sources)
    places = [None if one is None else (sources.index(one.doc), one.i) for one in traced.values()]
    assert places == [(1, 0), (1, 1), (1, 2), None, (0, 0), (0, 1), (0, 2)]


@pytest.mark.parametrize(
    ("sources", "rewrite"),
    [
        (PAIR, "The ferry stopped on Monday after inspectors found a crack in its hull."),
        (NURSE, "Ines Calloway opened the clinic and lives above it with her two sons."),
        (NURSE, "Ines Calloway lives above it with her two sons."),
        (["The club signed Ivo Lind.", "Lind scored twice."], "The club signed Ivo Lind, who scored twice."),
        (["Orr bought a red van in May, and his sister sold hers."], "Orr bought a van."),
        (
            ["The mill needs repairs that are expected to take a year."],
            "The mill needs repairs expected to take a year.",
        ),
    ],
)
def test_whole_cuts_and_joins_pass(sources, rewrite):
    assert fault(sources, rewrite) is None


@pytest.mark.parametrize(
    ("sources", "rewrite", "named"),
    [
        (["The fair drew a lack of local buyers."], "The fair drew a lack of buyers.", '"local"'),
        (["A few times, Orr took the boy to church."], "Orr took the boy to church.", '"times"'),
        (["I know where the man who sold it lives."], "I know where the man sold it lives.", '"who"'),
        (["Tarn romped to a win over Avery."], "Tarn beat Avery.", '"beat"'),
        (["Orr found the gun.", "Lind left after the bell rang."], "Orr found the gun after the bell rang.", '"rang"'),
        (
            ["Of the ten games, Orr won six.", "His team scored 40 goals."],
            "Of the ten games, his team scored 40 goals.",
            '"Of"',
        ),
        (
            ["Orr left the hall.", "After lunch, Lind went home."],
            "Orr left the hall and After lunch, Lind went home.",
            "capital",
        ),
        (
            ["A picture of the old mill.", "The mill burned down."],
            "A picture of the old mill, and the mill burned down.",
            "statement",
        ),
        (["Orr spoke first.", '"The town is dying."'], "Orr spoke first, and the town is dying.", "quotation"),
    ],
)
def test_any_other_edit_is_refused(sources, rewrite, named):
    assert named in fault(sources, rewrite)


@pytest.mark.parametrize(
    ("where", "expected"), [("never", [False, False]), ("singles", [True, False]), ("always", [True, True])]
)
def test_a_folder_says_where_its_model_is_held_to_edits_and_a_graft_never_is(where, expected):
    shipped = Loader().fuser(Settings(precision="float32"))
    fuser = Seq2SeqFuser(shipped.model, shipped.tokenizer, shipped.decoding.model_copy(update={"plain_edits": where}))
    requests = [Request(tuple(sources), None, grafts=("A graft.",)) for sources in (PAIR[:1], PAIR)]
    for proposals, is_held in zip(fuser.propose(requests, batch_size=2), expected, strict=True):
        best_and_graft = proposals[0], next(one for one in proposals if one.text == "A graft.")
        terms = {(one.text == "A graft.", one.is_held_to_edits, one.min_support) for one in best_and_graft}
        assert terms == {(True, False, 0), (False, is_held, shipped.decoding.min_support)}


@pytest.mark.parametrize("text", ["The ferry stopped.", "The ferry stopped after inspectors spotted a crack."])
def test_a_rewrite_of_a_pair_is_held_to_edits_if_it_drops_a_source_or_adds_a_word(text, monkeypatch):
    fuser = Loader().fuser(Settings())
    monkeypatch.setattr(fuser, "_proposals", lambda beams, request: [Proposal(text, score=-1.0)])
    ((proposal,),) = fuser.propose([Request(tuple(PAIR), None)], batch_size=1)
    assert proposal.is_held_to_edits


def test_another_fuser_may_reword():
    sources = ["Tarn romped to a win over Avery.", "Tarn went top."]
    summary = Summarizer().fuse(sources, fuser=ScriptedFuser(lambda given: ["Tarn beat Avery and went top."]))
    assert summary.text == "Tarn beat Avery and went top."


@pytest.mark.parametrize("seed", range(4))
def test_the_sources_words_in_any_order_get_a_verdict_and_are_mostly_refused(seed):
    sources = ["Tarn: Ivo Orr, 47, who rows, won the first race - easily.", "'I won,' he said, waving, and left."]
    checks, rng = Checks(sources, Loader(has_check_models=False), "cpu"), random.Random(seed)
    pieces = " ".join(sources).split()
    rewrites = [" ".join(rng.sample(pieces, rng.randint(1, 12))) for _ in range(40)]
    faults = [checks.run(rewrite, is_held_to_edits=True).fault for rewrite in rewrites]
    assert faults.count(None) <= 2
