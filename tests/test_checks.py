"""The checks that need a parse or a model, with the real ones."""

from types import SimpleNamespace

import pytest

from spacy_fusion import Summarizer
from spacy_fusion.loader import Loader
from spacy_fusion.verify.checks import MIN_SUPPORT, SURE_SUPPORT, Checks
from spacy_fusion.verify.entailment import Verdict
from support import PAIR
from tiny import ScriptedFuser


@pytest.fixture(scope="module")
def models():
    return Loader()


@pytest.fixture(scope="module")
def rules_alone():
    return Loader(has_check_models=False)


@pytest.mark.parametrize(
    ("source", "rewrite", "named"),
    [
        ("Police said the driver had been drinking.", "The driver had been drinking.", '"said"'),
        ("The dam is leaking, according to a caller.", "The dam is leaking.", '"according"'),
        ("The fair will close if the river rises.", "The fair will close.", '"if"'),
        ("Orr is accused of stealing a boat.", "Orr is stealing a boat.", '"accused"'),
        ("The club hopes to sign a new keeper.", "The club signs a new keeper.", '"hopes"'),
        ("The mill will open in the spring.", "The mill opened in the spring.", '"will"'),
        ("The mill opened in May and closed in June.", "The mill closed in May.", '"May"'),
        ("The board has approved the plan for a pier.", "The board has approved.", "breaks off"),
        ("The board met in the hall on the hill.", "The board met in the.", "breaks off"),
        ("The town hall was sold to a baker.", "The town hall was sold to a baker in the town hall.", "repeats"),
        ("Drivers who ignore the signs are fined.", "Drivers are fined.", "says which"),
        ("The storm and the tide broke the wall.", "The storm broke the wall.", '"tide"'),
        ("The new policy covers every farm.", "New policy covers every farm.", "article"),
        ("The crowd left before the mayor spoke.", "The crowd left before the mayor.", "breaks off"),
        ("The pier often floods in winter.", "The pier floods in winter.", '"often"'),
        ("Myth: the river is safe to drink.", "The river is safe to drink.", '"Myth:"'),
        ("Orr called the plan 'a waste of money' on Monday.", "Orr called the plan 'a waste of money.", "open"),
        ("Teo Brandt wept when the judge freed him.", "The judge freed him.", "whom it stands for"),
        ("The mill closed and lost its roof.", "The mill closed because it lost its roof.", '"because"'),
        ("Prices rose sharply in the valley.", "Prices fell sharply in the valley.", "entailment"),
    ],
)
def test_a_changed_statement_is_refused(models, source, rewrite, named):
    assert named in Checks([source], models, "cpu").run(rewrite).fault


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("Police said on Monday that the driver had been drinking.", "Police said the driver had been drinking."),
        ("The fair, which is 80 years old, will close if the river rises.", "The fair will close if the river rises."),
        ("The mill opened in May and closed in June.", "The mill closed in June."),
    ],
)
def test_a_faithful_rewrite_passes_with_its_support(models, source, rewrite):
    finding = Checks([source], models, "cpu").run(rewrite)
    assert finding.fault is None
    assert MIN_SUPPORT <= finding.support <= 1


@pytest.mark.parametrize(
    ("sources", "rewrite", "named"),
    [
        (["Ada Lind met the buyer.", "I sold the farm."], "Ada Lind met the buyer and sold the farm.", '"sold"'),
        (
            ["Ada Lind came home.", "A thief had taken Orr's boat."],
            "Ada Lind came home, and a thief had taken her boat.",
            "owner",
        ),
        (["He owns the mill.", "The council closed the road."], "He owns the mill and closed the road.", '"closed"'),
        (["In 1990, Orr left Tarn.", "Orr married a baker."], "In 1990, Orr left Tarn and married a baker.", '"1990"'),
    ],
)
def test_a_join_that_claims_more_than_its_sources_is_refused(models, sources, rewrite, named):
    assert named in Checks(sources, models, "cpu").run(rewrite).fault


@pytest.mark.parametrize(
    ("sources", "rewrite"),
    [
        (["Ada Lind met the buyer.", "She sold the farm."], "Ada Lind met the buyer and sold the farm."),
        (["Orr left Tarn in 1990.", "Orr married a baker."], "Orr left Tarn in 1990 and married a baker."),
    ],
)
def test_a_join_that_claims_no_more_passes(models, sources, rewrite):
    assert Checks(sources, models, "cpu").run(rewrite).fault is None


def test_one_source_cannot_be_put_in_the_mouth_of_another(models):
    sources = ["Brandt said the pier is safe.", "The ferry sank on Monday."]
    checks = Checks(sources, models, "cpu")
    assert checks.run("Brandt said the ferry sank on Monday.").fault is not None


@pytest.mark.parametrize(
    ("sources", "reason"),
    [
        (["The senate passed the tax bill on Tuesday.", "Octopuses have three hearts."], "unrelated"),
        (["The crash killed 12 people.", "The crash killed 15 people."], "contradict"),
        (["The mayor supports the levy.", "The mayor does not support the levy."], "contradict"),
    ],
)
def test_unrelated_or_contradictory_sentences_are_not_fused(sources, reason):
    fuser = ScriptedFuser(lambda given: [" and ".join(given)])
    summary = Summarizer().fuse(sources, fuser=fuser)
    assert [one.text for one in summary.sentences] == sources
    assert reason in summary.sentences[0].fallback
    assert not any(fuser.calls)


@pytest.mark.parametrize("sources", [PAIR, ["The crash killed 12 people.", "The crash injured 15 others."]])
def test_sentences_of_one_story_have_no_obstacle(models, sources):
    assert Checks(sources, models, "cpu").obstacle() is None


def test_complete_refuses_what_concise_accepts(models):
    rewrite = "The ferry stopped after inspectors found a crack in its hull."
    assert Checks(PAIR, models, "cpu").run(rewrite).fault is None
    assert Checks(PAIR, models, "cpu", keeps_all=True).run(rewrite).fault == 'the rewrite leaves out "Monday"'


@pytest.mark.parametrize(
    ("sources", "rewrite", "named"),
    [
        (
            ["Orr sold the old boat to a baker.", "Orr sold the nets in May."],
            "Orr sold the old boat in May.",
            "mixes its sources",
        ),
        (
            ["Ivo Orr left the hall when asked about his debts.", "Orr smiled when asked about his farm."],
            "Ivo Orr left the hall when asked about his farm.",
            "the rewrite",
        ),
        (["He was invited to the fair.", "Ivo Orr blamed the mayor."], "Ivo Orr was invited to the fair.", "someone"),
        (["The pump failed in May.", "The mine is closed."], "The pump failed in May, the mine is closed.", "runs two"),
        (["The talks were off, so we walked home."], "The talks were off, we walked home.", "runs two"),
        (
            ["Orr fell into the river.", "The crew took his coat, forcing him to run home."],
            "Orr fell into the river, forcing him to run home.",
            '"forcing"',
        ),
        (["Ivo Orr, 47, knew Ada Lind well.", "Lind died in May."], "Ada Lind, 47, died in May.", "47"),
        (["After visiting the mill, Orr bought the farm."], "Orr bought the mill.", "object"),
        (["Orr cut the rope away from the mast."], "Orr cut the rope to the mast.", '"to"'),
        (["Orr is the oldest pilot in the county."], "Orr is the oldest pilot.", "ranks"),
        (["Many farmers who left the valley regret it."], "Many farmers left the valley.", "only says who"),
        (["Most of the farms that lie by the river grow rice."], "Most of the farms grow rice.", "says which"),
        (["Most of the farms that flood grow rice."], "Most of the farms grow rice.", "says which"),
        (["Orr slams the door.", "Ada Orr also breaks a cup."], "Ada Orr slams the door.", "someone else"),
        (["Ivo Orr, Ada Lind and Teo Brandt built the pier."], "Ivo Orr and Ada Lind built the pier.", '"Brandt"'),
        (["Ivo Orr, 64, was accused of theft."], "Ivo Orr, 64, accused of theft.", "the rewrite"),
        (["But the Tarn East MP has refused to pay."], "Tarn East MP has refused to pay.", "article"),
        (
            ["The doors opened early.", "'The train was safe throughout."],
            "The doors opened early and the train was safe throughout.",
            "quotation",
        ),
        (
            ["Ivo Orr was sacked.", "Ada Lind has faced threats since she sacked Orr, and has had guards at home."],
            "Ivo Orr has had guards at home.",
            '"Orr" the subject',
        ),
        (["The best player, not counting Orr, scored twice."], "The best player scored twice.", "not counting"),
        (["My doubts are rooted in the survey."], "Doubts are rooted in the survey.", "owner"),
        (["Orr told a local paper about the fire."], "Orr told local paper about the fire.", "article"),
        (["Orr owns the mill on the river."], "Orr owned the mill on the river.", "tense"),
        (["The doctor suggested a rest."], "The doctor had a rest.", '"had"'),
        (["Orr opened the gate, fed the sheep and drove home."], "Orr opened the gate, fed the sheep.", "its list"),
        (
            ["'We won the race,' said Orr.", "'It was hard.'"],
            "'We won the race and it was hard,' said Orr.",
            "quotation",
        ),
    ],
)
def test_a_fluent_rewrite_with_only_its_sources_words_can_be_refused(rules_alone, sources, rewrite, named):
    assert named in Checks(sources, rules_alone, "cpu").run(rewrite).fault


@pytest.mark.parametrize(
    ("sources", "rewrite"),
    [
        (["The fire began at 7 p.m. in a shed behind the mill."], "The fire began at 7 p.m. in a shed."),
        (["Orr is the oldest pilot in the county, and he flies daily."], "Orr is the oldest pilot in the county."),
        (["Ivo Orr, 47, owns a mill.", "Orr sold it in May."], "Ivo Orr, 47, owns a mill and sold it in May."),
        (["The club signed Ivo Lind.", "Lind scored twice."], "The club signed Ivo Lind, who scored twice."),
    ],
)
def test_the_rules_pass_what_is_like_those_but_true(rules_alone, sources, rewrite):
    assert Checks(sources, rules_alone, "cpu").run(rewrite).fault is None


def giving(support):
    model = SimpleNamespace(judge=lambda premise, claim: Verdict(support, 0.0))
    return SimpleNamespace(parser=Loader().parser, entailment=lambda device, precision: model)


def test_only_a_sure_model_clears_a_clause_of_two_sources():
    sources, rewrite = ["Orr sold the old boat to a baker.", "Orr sold it in May."], "Orr sold the old boat in May."
    assert Checks(sources, giving(SURE_SUPPORT), "cpu").run(rewrite).fault is None
    assert "the rewrite" in Checks(sources, giving(SURE_SUPPORT - 0.001), "cpu").run(rewrite).fault


def test_the_shipped_model_tells_a_true_splice_from_a_false_one(models):
    sources = ["Tarn beat Avery in the final on Sunday.", "Avery had signed a new keeper on Friday."]
    true, false = (
        models.entailment("cpu").judge(" ".join(sources), f"Tarn beat Avery on {day}.") for day in ("Sunday", "Friday")
    )
    assert false.entailment < MIN_SUPPORT < true.entailment


@pytest.mark.parametrize("other", ["Orr sold the nets in May.", "Lind sold the boat in May."])
def test_no_support_clears_a_blend_of_two_events(other):
    checks = Checks(["Orr sold the old boat to a baker.", other], giving(1.0), "cpu")
    assert "two events" in checks.run("Orr sold the old boat to a baker in May.").fault


def test_a_fuser_can_ask_for_more_support():
    checks = Checks(["The pump failed.", "It leaked oil."], giving(0.95), "cpu")
    assert checks.run("The pump failed and leaked oil.").fault is None
    assert "doubts" in checks.run("The pump failed and leaked oil.", min_support=0.98).fault
