from itertools import permutations

import pytest
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from spacy_fusion import ModelError, Summarizer, Summary
from spacy_fusion.merge.figures import read_figures
from spacy_fusion.verify import registry
from support import FERRY, ORCHARD, ROOT, assert_cites, codes
from tiny import ScriptedFuser

FLOOD = {path.stem: path.read_text(encoding="utf-8") for path in sorted((ROOT / "examples" / "flood").iterdir())}
extractive = Summarizer(rewrite=False)


def cited(summary):
    return [sorted(source.doc for source in sentence.sources) for sentence in summary.sentences]


def test_what_several_say_is_said_once_and_cites_them_all():
    summary = extractive.merge(FLOOD, max_sentences=6)
    assert_cites(summary.to_dict(), FLOOD)
    (closure,) = (sentence for sentence in summary.sentences if "three weeks" in sentence.text)
    assert {source.doc for source in closure.sources} == {"herald", "wire"}
    assert Summary.from_dict(summary.to_dict()) == summary


@pytest.mark.parametrize(
    ("wordings", "kept"),
    [
        (
            [
                "The Orlen Bay ferry stopped running on Monday after a crack was found in its hull.",
                "The Orlen Bay ferry, which carries 900 passengers a day, stopped running on Monday.",
            ],
            ["crack", "900 passengers"],
        ),
        (
            [
                "Ines Calloway won the Tessel marathon on Sunday in record time.",
                "Ines Calloway, a village nurse, won the Tessel marathon on Sunday.",
            ],
            ["nurse", "record time"],
        ),
    ],
)
def test_two_wordings_are_fused_with_what_each_adds(summarizer, wordings, kept):
    (sentence,) = summarizer.merge(wordings).sentences
    assert (sentence.method, len(sentence.sources)) == ("fused", 2)
    assert all(part in sentence.text for part in kept)


def test_a_fusion_that_says_a_thing_twice_gives_way_to_the_better_wording():
    wordings = [
        "The old mill in Tarn closed on Friday afternoon for good.",
        "Tarn's old mill closed on Friday after ninety years.",
    ]
    fuser = ScriptedFuser(lambda sources: [f"{sources[0][:-1]}, and {sources[-1]}"])
    summary = Summarizer().merge(wordings, fuser=fuser, check=True)
    assert (fuser.calls != [], summary.text in wordings, cited(summary)) == (True, True, [["0", "1"]])


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("number", "The Tarn blast killed 12 workers.", "Twenty-one people died in the blast at Tarn."),
        ("number", "Turnout in Oster was 61 percent.", "Turnout in Oster reached 58%."),
        ("number", "Ann Orr said four were hurt in the Tarn fire.", "Bo Lind said the Tarn fire injured six."),
        ("number", "The Oster quake killed 2 people and injured 9.", "The Oster quake killed 9 people and injured 2."),
        ("date", "The Oster bridge will reopen on Monday.", "The bridge at Oster reopens on Thursday."),
        ("date", "The trial of Ann Orr starts on 3 March.", "Ann Orr's trial starts on March 5."),
        ("date", "The Tarn mill was built in 1904.", "The mill at Tarn was built in 1914."),
        ("negation", "The mayor of Tarn will resign.", "Tarn's mayor won't resign."),
        ("negation", "Nobody was injured in the Tarn fire.", "Several people were injured in the Tarn fire."),
        ("contradiction", "The Oster council approved the new budget.", "The Oster council rejected the new budget."),
    ],
)  # fmt: skip
def test_a_disagreement_is_flagged_and_never_fused(kind, first, second):
    fuser = ScriptedFuser(lambda sources: [" ".join(sources)])
    summary = Summarizer().merge({"a": first, "b": second}, fuser=fuser)
    assert [(one.kind, [side.text for side in one.sides]) for one in summary.conflicts] == [(kind, [first, second])]
    assert ([sentence.text for sentence in summary.sentences], fuser.calls) == ([first, second], [])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The Tarn fire injured 4 people.", "Four people were injured in the Tarn fire."),
        ("The Oster bridge cost $2.4 million.", "The bridge at Oster cost $2,400,000."),
        ("About 900 passengers use the Orlen ferry daily.", "The Orlen ferry carries 912 passengers daily."),
        ("The Tarn fire killed 2 people.", "The Tarn fire injured 9 people."),
        ("The trial of Ann Orr starts on 3 March.", "Ann Orr's trial starts on March 3rd."),
        ("Nobody was hurt in the Tarn fire.", "No one was hurt in the fire at Tarn."),
        ("A warehouse fire in Tarn injured 4 people.", "A warehouse fire in Oster injured 6 people."),
    ],
)  # fmt: skip
def test_other_words_for_the_same_and_other_facts_are_no_conflict(first, second):
    assert extractive.merge([first, second]).conflicts == ()


def test_a_series_in_both_documents_is_no_conflict():
    text = "The Tarn mill made 40 tonnes of paper in May. The Tarn mill made 55 tonnes of paper in June."
    assert extractive.merge([text, text.replace("made", "produced")]).conflicts == ()


def test_a_conflict_is_reported_even_if_the_summary_has_no_room_for_it():
    summary = extractive.merge(FLOOD, max_sentences=1)
    assert "evacuated" not in summary.text
    assert [[side.doc for side in conflict.sides] for conflict in summary.conflicts] == [["herald", "wire"]]


def test_copies_collapse_and_lend_no_weight():
    copied = extractive.merge(FLOOD | {"again": FLOOD["radio"], "wrapped": FLOOD["radio"].replace("\n", "\r\n")})
    assert copied.text == extractive.merge(FLOOD).text
    assert cited(extractive.merge({"a": FERRY, "b": FERRY})) == [["a", "b"]] * 3


def test_unrelated_stories_stay_apart_and_each_is_told():
    summary = extractive.merge(FLOOD | {"orchard": ORCHARD}, max_sentences=4)
    assert cited(summary)[-1] == ["orchard"]
    assert not any("orchard" in docs and len(docs) > 1 for docs in cited(summary))
    assert codes(summary) == ["unrelated-documents"]


@pytest.mark.parametrize("options", [{"max_words": 60}, {"max_sentences": 2}, {"query": "compensation"}], ids=str)
def test_the_order_of_the_files_changes_no_fact(options):
    def facts(names):
        summary = extractive.merge({name: FLOOD[name] for name in names}, **options)
        said = frozenset((one.text, frozenset(one.sources)) for one in summary.sentences)
        return said, frozenset(frozenset(conflict.sides) for conflict in summary.conflicts)

    assert len(set(map(facts, permutations(FLOOD)))) == 1


def test_a_merge_takes_a_query():
    (sentence,) = extractive.merge(FLOOD, query="when the market will reopen", max_sentences=1).sentences
    assert ("three weeks" in sentence.text, len(sentence.sources)) == (True, 2)


def test_an_empty_document_is_named_and_the_rest_are_merged():
    summary = extractive.merge(FLOOD | {"blank": " "})
    assert (summary.text, codes(summary)) == (extractive.merge(FLOOD).text, ["empty-input"])


def test_a_saved_pipeline_with_no_encoder_merges_by_words(tiny_fuser, tmp_path, monkeypatch):
    def refuse(*_):
        raise ModelError("offline")

    pipeline("sentence-fusion", model=str(tiny_fuser), rewrite=False).save_pretrained(tmp_path)
    monkeypatch.setattr(registry, "fetch_pretrained", refuse)
    result = pipeline("sentence-fusion", model=str(tmp_path))({"documents": FLOOD})
    assert [warning["code"] for warning in result["warnings"]][:1] == ["words-only"]
    assert_cites(result, FLOOD)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Forty-five crates and two dozen barrels cost £1.5m.", [45, 24, 1.5e6]),
        ("No one called 555-0142 at 10:30, one of them said.", []),
        ("In 2019 it hired 2000 people.", [2000]),
    ],
)
def test_numbers_are_read_by_value(text, values):
    assert [quantity.value for quantity in read_figures(text)[1]] == values
