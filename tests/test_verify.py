import pytest

from spacy_fusion.loader import Loader
from spacy_fusion.models.parser import default_parser
from spacy_fusion.read.sentences import whole_sentence
from spacy_fusion.records import Proposal
from spacy_fusion.verify.attachments import find_misattachment
from spacy_fusion.verify.checks import Checks
from spacy_fusion.verify.choose import Refusal, choose
from spacy_fusion.verify.rules import find_fault
from spacy_fusion.verify.splices import find_splice
from support import PAIR

LEVY = ["Former mayor Dana Orwick did not support the levy.", "Mayor Teo Brandt said the levy may raise $3.5 million."]
LEAD = ["Engineer Zoë Muñoz measured <5 µg of lead in a 10 m² plot.", "Muñoz said clean-up will cost ¥500."]
FIRE = ["A fire in Tarn injured 4 people on Sunday.", 'Crews called it "the worst in years" and used 1,200 hoses.']
TAGS = ["The parser fails when a page contains </s> or <extra_id_0>.", "The parser was patched in version 3.2.1."]


@pytest.mark.parametrize(
    ("sources", "rewrite", "named"),
    [
        (LEVY, "Teo Brandt of Leeds said the levy may raise $3.5 million.", "Leeds"),
        (LEVY, "Smith said the levy may raise $3.5 million.", "Smith"),
        (LEVY, "Dana Brandt said the levy may raise $3.5 million.", "Dana Brandt"),
        (LEVY, "Brandt said the levy may raise $3.5 million in May.", "May"),
        (LEVY, "Brandt said the levy may raise $35 million.", "$35 million"),
        (LEVY, "Brandt said the levy may raise $3.5 billion.", "$3.5 billion"),
        (LEVY, "Brandt said the levy may raise £3.5 million.", "£3.5 million"),
        (LEVY, "Brandt said the levy may raise $3.5.", "$3.5"),
        (LEAD, "Muñoz measured 5 µg of lead.", '"5"'),
        (LEAD, "Muñoz measured <5 g of lead.", "<5 g"),
        (LEAD, "Muñoz measured a 10 m plot.", '"10"'),
        (["Take 3-5 pills."], "Take 3 pills.", '"3"'),
        (["Fewer than 100 people came."], "100 people came.", '"100"'),
        (LEAD, "Muoz measured <5 µg of lead.", "Muoz"),
        (FIRE, "A fire in Tarn injured six people.", "six"),
        (FIRE, "A fire in Tarn injured dozens.", "dozens"),
        (FIRE, "A fire in Tarn injured 4 crews.", "4 crews"),
        (FIRE, "A fire in Tarn injured 4 people on Monday.", "Monday"),
        (FIRE, 'Crews called the fire "the worst ever."', "quotation"),
        (FIRE, 'Crews called the fire "the worst in years.', "quotation"),
        (TAGS, "The parser was patched in version 3.2.", "3.2"),
        (TAGS, "The parser fails when a page contains <s>.", "<s>"),
        (LEVY, "Dana Orwick supported the levy.", 'drops "not"'),
        (LEVY, "Brandt said the levy will raise $3.5 million.", 'drops "may"'),
        (["A former nurse opened the clinic."], "A nurse opened the clinic.", 'drops "former"'),
        (FIRE, "The fire did not reach Tarn.", 'adds "not"'),
        (["Orr is in hospital.", "She was flown from Tarn."], "Orr is in hospital in Tarn.", "in Tarn"),
        (FIRE, " . ", "empty"),
    ],
)
def test_refuses_and_names_what_was_brought_in(sources, rewrite, named):
    assert named in find_fault(rewrite, sources)


@pytest.mark.parametrize(
    ("sources", "rewrite"),
    [
        (LEVY, "Mayor Brandt said the levy, which former mayor Dana Orwick did not support, may raise $3.5 million."),
        (LEAD, "Zoë Muñoz measured <5 µg of lead in a 10 m² plot and said clean-up will cost ¥500."),
        (FIRE, "Four people were injured in Sunday's fire in Tarn."),
        (FIRE, "Crews used 1200 hoses on a fire that they called “the worst in years.”"),
        (TAGS, "The parser, which fails when a page contains </s>, was patched in version 3.2.1."),
        (LEVY, "Brandt said the levy may raise $3.5 million."),
        (["Rents rose 4 percent in Tarn."], "In Tarn rents rose 4%."),
    ],
)
def test_accepts_a_rewrite_that_keeps_to_its_sources(sources, rewrite):
    assert find_fault(rewrite, sources) is None


TRIAL = ["Prosecutors questioned Orr and Lind on Friday.", "Lind, who is ill, will testify at the town hall."]
PLAN = ["The council approved a flood plan on Monday.", "The plan calls for two new barriers."]
NURSE = ["Ines Calloway opened the clinic in Tarn.", "She trained as a nurse."]


@pytest.mark.parametrize(
    ("sources", "rewrite", "named"),
    [
        (TRIAL, "Orr will testify at the town hall.", '"Orr" the subject of "testify"'),
        (TRIAL, "Orr questioned Lind on Friday.", '"Orr" the subject of "questioned"'),
        (TRIAL, "Lind will testify on Friday.", '"Friday" to "testify"'),
        (TRIAL, "Prosecutors questioned Orr at the town hall.", '"hall" to "questioned"'),
        (["The only bridge to Tarn Island was closed."], "Tarn Island was closed.", '"Island" the subject'),
        (["A group of divers found the crack."], "Divers found the crack.", None),
        (TRIAL, "Orr is ill.", '"ill" to "Orr"'),
        (LEVY, "Dana Orwick said the levy may raise $3.5 million.", '"Orwick" the subject of "said"'),
        (TRIAL, "Lind, who was questioned on Friday, will testify at the town hall.", None),
        (PLAN, "The council approved a flood plan that calls for two new barriers.", None),
        (NURSE, "Ines Calloway, who trained as a nurse, opened the clinic in Tarn.", None),
        (NURSE, "Ines Calloway opened the clinic and trained as a nurse.", None),
        ([NURSE[0], "The nurse treats forty people a day."], "Ines Calloway treats forty people a day.", None),
        (list(PAIR), "The ferry stopped on Monday after inspectors found a crack in its hull.", None),
    ],
)
def test_words_must_be_joined_up_as_the_sources_join_them(sources, rewrite, named):
    parse = default_parser()
    parsed = parse(rewrite), [parse(source) for source in sources]
    fault = find_misattachment(*parsed) or find_splice(*parsed)
    assert named in fault if named else fault is None


def chosen(*texts, max_words=None, check=True):
    sentences = [whole_sentence(text, str(position)) for position, text in enumerate(FIRE)]
    checks = Checks(FIRE, Loader(has_check_models=False), "cpu") if check else None
    return choose([Proposal(text) for text in texts], sentences, max_words=max_words, checks=checks)


ONE, BOTH, WRONG = (
    "A fire injured 4 people.",
    "4 people were injured, and crews used 1,200 hoses.",
    "A fire injured 9 people.",
)


@pytest.mark.parametrize(
    ("text", "method", "cited"), [(ONE, "compressed", ["0"]), (BOTH, "fused", ["0", "1"]), (FIRE[1], "verbatim", ["1"])]
)
def test_method_and_citations_follow_what_was_really_used(text, method, cited):
    result = chosen(text)
    assert (result.method, [source.doc for source in result.sources]) == (method, cited)


def test_prefers_a_real_fusion_unless_it_does_not_fit():
    assert chosen(WRONG, ONE, BOTH).text == BOTH
    assert chosen(WRONG, BOTH, ONE, max_words=6).text == ONE


def test_prefers_a_fusion_that_invents_no_contrast():
    assert chosen(BOTH.replace("and", "but"), BOTH).text == BOTH


def test_refusal_gives_the_reason_and_check_turns_it_off():
    assert chosen(WRONG) == Refusal('the rewrite has the number "9", which its sources lack')
    assert chosen(WRONG, check=False).text == WRONG


def test_an_uncased_model_cannot_slip_in_a_name_in_lower_case():
    sources = ["The ferry stopped on Monday, the council said."]
    assert find_fault("The ferry stopped in leeds.", sources) is None
    assert "may be a name" in find_fault("The ferry stopped in leeds.", sources, is_uncased=True)
    assert find_fault("The council says the ferry stops.", sources, is_uncased=True) is None
