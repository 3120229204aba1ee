"""AllenNLP's output in place of our events and chains, and the script that writes it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_fusion import InputError
from spacy_fusion.allennlp import read_allennlp, tidied_events
from spacy_fusion.words import tidy

SCRIPT = Path(__file__).parents[1] / "scripts" / "annotate_with_allennlp.py"
TEXTS = ("Lena  Marsh can't dock\nthe ferry.", " She left.")
TOKENS = ["Lena", "Marsh", "ca", "n't", "dock", "the", "ferry", ".", "She", "left", "."]


def prediction(words, *taggings):
    return {"words": words.split(), "verbs": [{"description": "[V: unread]", "tags": one.split()} for one in taggings]}


FIRST = prediction(
    "Lena Marsh ca n't dock the ferry .",
    "O O B-V O O O O O",
    "B-ARG0 I-ARG0 B-ARGM-MOD B-ARGM-NEG B-V B-ARG1 I-ARG1 O",
)
SECOND = prediction("She left .", "B-ARG0 B-V O")


def spelt(spans, texts=TEXTS):
    return [texts[span.source][span.start : span.end] for span in spans]


def test_events_index_the_texts_as_given():
    events, chains = read_allennlp({"openie": [FIRST, SECOND]}, TEXTS)
    assert chains is None
    assert [[spelt(part.spans) for part in event.parts] for event in events] == [
        [["Lena  Marsh"], ["can't dock"], ["the ferry"]],
        [["She"], ["left"]],
    ]


def test_tidied_events_index_the_tidied_texts():
    events = tidied_events(read_allennlp({"openie": [FIRST, SECOND]}, TEXTS)[0], TEXTS)
    assert events[0].subject.text == "Lena Marsh"
    for part in (part for event in events for part in event.parts):
        assert spelt(part.spans, list(map(tidy, TEXTS))) == [part.text]


@pytest.mark.parametrize(
    ("words", "tags", "expected"),
    [
        ("It was sold by Ann", "B-ARG1 O B-V B-ARG0 I-ARG0", ["It", "sold", "by Ann"]),
        ("No , said Ann", "B-ARG1 O B-V B-ARG0", ["Ann", "said", "No"]),
        ("Sell it today", "B-V B-ARG1 B-ARGM-TMP", [None, "Sell", "it", "today"]),
        ("Ann who slowly left", "B-ARG0 B-R-ARG0 B-ARGM-MNR B-V", ["Ann", "left"]),
        ("Ann gave it up", "I-ARG0 B-V I-ARG1 B-C-V", ["Ann", "gave up", "it"]),
    ],
)
def test_roles(words, tags, expected):
    (event,), _ = read_allennlp({"openie": [prediction(words, tags)]}, [words])
    assert [
        event.subject and event.subject.text,
        event.predicate.text,
        *(one.text for one in event.arguments),
    ] == expected


def test_a_cluster_counts_through_all_sources_with_inclusive_ends():
    events, (chain,) = read_allennlp({"coref": {"document": TOKENS, "clusters": [[[8, 8], [0, 1]]]}}, TEXTS)
    assert events is None
    assert spelt(chain.mentions) == ["Lena  Marsh", "She"]


def test_a_mention_is_cut_at_the_end_of_its_source():
    _, (chain,) = read_allennlp({"coref": {"document": TOKENS, "clusters": [[[5, 8], [9, 9]]]}}, TEXTS)
    assert spelt(chain.mentions) == ["the ferry.", "left"]


def test_finding_nothing_differs_from_not_being_asked():
    assert read_allennlp(None, TEXTS) == read_allennlp({}, TEXTS) == (None, None)
    nothing = {
        "openie": [{**FIRST, "verbs": []}, {**SECOND, "verbs": []}],
        "coref": {"document": TOKENS, "clusters": []},
    }
    assert read_allennlp(nothing, TEXTS) == ((), ())


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ({"openie": [FIRST, prediction("He left .")]}, "has 'He' where the text goes on 'She left.'"),
        ({"openie": [FIRST, prediction("She left")]}, "ends where the text goes on '.'"),
        ({"openie": [FIRST, prediction("She left . Then")]}, "has 'Then' where the text has ended"),
        ({"openie": [FIRST, prediction("She left .", "B-ARG0 B-V")]}, "one B-, I- or O tag a word"),
        ({"openie": [FIRST, prediction("She left .", "ARG0 V O")]}, "one B-, I- or O tag a word"),
        ({"openie": [FIRST, {"tokens": [], "tag_spans": []}]}, 'needs "words"'),
        ({"openie": [FIRST]}, "has 1 predictions"),
        ({"openie": FIRST}, "must be a list"),
        ({"coref": {"document": [*TOKENS[:9], "went", "."], "clusters": []}}, "has 'went'"),
        ({"coref": {"document": TOKENS, "clusters": [[[0, 1], [8, 11]]]}}, "has the mention [8, 11]"),
        ({"coref": {"document": TOKENS, "clusters": [[0, 1]]}}, "has the mention 0"),
        ({"coref": {"document": TOKENS, "clusters": [0]}}, "not a list of mentions"),
        ({"coref": {"document": TOKENS}}, '"clusters", a list'),
    ],
)
def test_output_that_does_not_fit_names_the_sentence(output, cause):
    with pytest.raises(InputError) as caught:
        read_allennlp(output, TEXTS)
    assert "sentence 1 ('She left.')" in str(caught.value)
    assert cause in str(caught.value)


@pytest.mark.parametrize("output", [[], "openie", {"OpenIE": []}])
def test_an_unknown_layout_is_refused(output):
    with pytest.raises(InputError, match='only "openie"'):
        read_allennlp(output, TEXTS)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 12) | st.sampled_from(["O", "B-V", "B-ARG0", "I-", "She", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["tags", "words", "verbs"]), inner),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(JSON)
def test_any_json_is_read_or_refused_in_one_line(value):
    for output in (
        {"openie": [FIRST, value]},
        {"openie": [FIRST, {**SECOND, "verbs": [{"tags": value}, value]}]},
        {"coref": {"document": TOKENS, "clusters": value}},
    ):
        try:
            read_allennlp(output, TEXTS)
        except InputError as error:
            assert "\n" not in str(error)  # noqa: PT017


TAGGED = st.tuples(
    st.sampled_from(["Ann", "left", "n't", "cafe\u0301", ".", "\n"]),
    st.sampled_from(["", " ", "\u00a0 "]),
    st.sampled_from(["O", "B-V", "I-V", "B-ARG0", "I-ARG0", "I-ARG1", "B-ARGM-NEG"]),
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(TAGGED, max_size=8))
def test_parts_keep_their_words_whatever_the_spacing(tagged):
    texts = ["".join(word + space for word, space, _ in tagged)]
    output = {"words": [word for word, _, _ in tagged], "verbs": [{"tags": [tag for _, _, tag in tagged]}]}
    events, _ = read_allennlp({"openie": [output]}, texts)
    for part in (part for event in tidied_events(events, texts) for part in event.parts):
        assert " ".join(spelt(part.spans, [tidy(texts[0])])) == part.text


def test_reading_and_building_need_neither_spacy_nor_torch():
    imports = "import sys, spacy_fusion.allennlp, spacy_fusion.annotate.events.build"
    subprocess.run([sys.executable, "-c", f"{imports}; assert not {{'spacy', 'torch'}} & set(sys.modules)"], check=True)


STAND_IN = """
class Predictor:
    from_path = classmethod(lambda cls, archive, predictor_name, cuda_device: cls())

    def predict_json(self, inputs):
        return {"words": inputs["sentence"].split(), "verbs": [{"tags": ["B-ARG0", "B-V"]}]}

    def predict(self, document):
        return {"document": document.split(), "clusters": [[[0, 0], [2, 2]]], "top_spans": []}
"""


def run_script(folder, rows):
    """With a stand-in for AllenNLP, which cannot be installed beside this package."""
    modules = {
        "allennlp/predictors": STAND_IN,
        "allennlp_models/coref": "",
        "allennlp_models/structured_prediction": "",
    }
    for name, code in modules.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.py").write_text(code)
    (folder / "rows.jsonl").write_text(rows)
    command = [sys.executable, SCRIPT, "rows.jsonl", "out.jsonl", "--openie", "a.tar.gz", "--coref", "b.tar.gz"]
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_script_writes_what_the_reader_reads(tmp_path):
    assert run_script(tmp_path, '{"id": 7, "sources": ["Ann left.", "She waved."]}\n\n').returncode == 0
    row = json.loads((tmp_path / "out.jsonl").read_text())
    events, (chain,) = read_allennlp(row["allennlp"], row["sources"])
    assert row["id"] == 7
    assert [event.subject.text for event in events] == spelt(chain.mentions, row["sources"]) == ["Ann", "She"]


def test_the_script_names_a_bad_row_and_writes_nothing(tmp_path):
    result = run_script(tmp_path, '{"sources": ["Ann left."]}\n{"text": "Ann left."}\n')
    assert result.returncode == 1
    assert "rows.jsonl, line 2" in result.stderr
    assert not (tmp_path / "out.jsonl").exists()
