"""Events from the parse, and their score by CaRB's matching."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_fusion import InputError
from spacy_fusion.annotate.events.build import build_graph
from spacy_fusion.annotate.events.extract import extract_events
from spacy_fusion.cli import Format
from spacy_fusion.loader import Loader
from spacy_fusion_train.commands.events import evaluate_events
from spacy_fusion_train.evaluate.carb import Extraction, match, read_carb, tally

LOADER = Loader()


def events_of(text):
    return extract_events(LOADER.parser()(text)[:], 0, 0)


def spelt(events):
    return [" | ".join(part.text for part in event.parts) for event in events]


def assert_spans_spell_parts(events, text, source):
    for part in (part for event in events for part in event.parts if part.spans):
        assert all(span.source == source and 0 <= span.start < span.end <= len(text) for span in part.spans)
        assert " ".join(text[span.start : span.end] for span in part.spans) == part.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The captain sold the ferry on Monday.", ["The captain | sold | the ferry | on Monday"]),
        ("The pump failed.", ["The pump | failed"]),
        ("The family moved to Oslo.", ["The family | moved to | Oslo"]),
        ("The bridge was closed by the council.", ["The bridge | was closed by | the council"]),
        ("The pump is old.", ["The pump | is | old"]),
        ("There is a leak.", ["a leak | is"]),
        (
            "Lena Marsh, the captain, thanked the crew.",
            ["Lena Marsh | is | the captain", "Lena Marsh | thanked | the crew"],
        ),
        ("She lives in Portland, Maine.", ["She | lives in | Portland, Maine"]),
        (
            "The pilot, who owns a farm, left the town.",
            ["The pilot | owns | a farm", "The pilot | left | the town"],
        ),
        ("The boat that she bought has a leak.", ["she | bought | The boat", "The boat | has | a leak"]),
        ("The boat she bought has a leak.", ["she | bought | The boat", "The boat | has | a leak"]),
        ("They found a boat built in Norway.", ["They | found | a boat", "a boat | built in | Norway"]),
        (
            "The storm hit the coast, destroying two piers.",
            ["The storm | hit | the coast", "The storm | destroying | two piers"],
        ),
        ("She sold the boat and bought a farm.", ["She | sold | the boat", "She | bought | a farm"]),
        ("The firm buys and sells boats.", ["The firm | buys | boats", "The firm | sells | boats"]),
        ("She bought a boat and a farm.", ["She | bought | a boat | a farm"]),
        ("She will buy a boat or a farm.", ["She | will buy | a boat or a farm"]),
        ("The ferry hit a rock, police said.", ["The ferry | hit | a rock", "police | said | The ferry hit a rock"]),
        (
            "Police said that the ferry hit a rock.",
            ["Police | said | that the ferry hit a rock", "the ferry | hit | a rock"],
        ),
        ("The crew didn't see the rock.", ["The crew | didn't see | the rock"]),
        ("The crew never saw the rock.", ["The crew | never saw | the rock"]),
        ("The crew tried to start the pump.", ["The crew | tried to start | the pump"]),
        (
            "Passengers may not bring food or use phones.",
            ["Passengers | may not bring | food", "Passengers | may not use | phones"],
        ),
        (
            "The mayor never took bribes or lied to voters.",
            ["The mayor | never took | bribes", "The mayor | never lied to | voters"],
        ),
        (
            "The city did not fix the bridge, nor did it warn drivers.",
            ["The city | did not fix | the bridge", "it | nor did warn | drivers"],
        ),
        ("Ann failed to pay the bill and left.", ["Ann | failed to pay | the bill", "Ann | left"]),
        (
            "The ferry was not sold but given to a museum.",
            ["The ferry | was not sold", "The ferry | was given to | a museum"],
        ),
    ],
)
def test_each_construction(text, expected):
    events = events_of(text)
    assert spelt(events) == expected
    assert_spans_spell_parts(events, text, 0)


def test_a_reported_clause_is_found_past_its_subjects_relative_clause():
    text = "Police said that the man who robbed the bank has fled to Spain."
    graph = build_graph([text], events_of(text), [])
    assert ("said", "has fled to") in {(graph.nodes[one.start].text, graph.nodes[one.end].text) for one in graph.edges}
    assert "the man | robbed | the bank" in spelt(graph.events)


def test_the_is_of_an_apposition_has_no_place_in_the_text():
    assert events_of("Lena Marsh, the captain, thanked the crew.")[0].predicate.spans == ()


def test_offsets_count_from_the_origin():
    first, second = "The pump failed. ", "The crew left the ferry."
    span = LOADER.parser()(first + second).char_span(len(first), len(first + second))
    events = extract_events(span, 3, len(first))
    assert spelt(events) == ["The crew | left | the ferry"]
    assert_spans_spell_parts(events, second, 3)


def test_arcs_that_leave_the_span_are_cut():
    doc = LOADER.parser()("Police said that the ferry hit a rock near the port.")
    assert spelt(extract_events(doc[3:8], 0, doc[3].idx)) == ["the ferry | hit | a rock"]


@pytest.mark.parametrize("text", ["", " ", "?!", "Ferries", "\n\n", "🙂 🙂"])
def test_a_text_without_a_statement_has_no_events(text):
    assert events_of(text) == []


def test_a_very_deep_tree_is_no_trouble():
    size = 1500
    doc = Doc(
        LOADER.parser().vocab,
        words=["She", "saw", *["boats"] * size],
        tags=["PRP", "VBD", *["NNS"] * size],
        heads=[1, 1, *range(1, size + 1)],
        deps=["nsubj", "ROOT", "dobj", *["nmod"] * (size - 1)],
    )
    assert len(extract_events(doc[:], 0, 0)) == 1


WORDS = st.sampled_from(["said", "who", "not", "and", "but", "in", "boat", "that", ",", "(", ")", "\n", "longer"])
TAGS = st.sampled_from(["VBD", "VBD", "VB", "NN", "NNP", "TO", "RB", "IN", "WRB", "-LRB-", "-RRB-", ","])
DEPS = st.sampled_from(
    "nsubj dobj aux neg conj cc xcomp ccomp advcl advmod relcl acl appos prep pobj pcomp parataxis expl attr".split()  # noqa: SIM905
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(WORDS, TAGS, DEPS, st.integers(0, 99)), min_size=1, max_size=12), st.data())
def test_any_slice_of_any_tree_gives_sound_events_and_a_graph(tokens, data):
    words, tags, deps, draws = map(list, zip(*tokens, strict=True))
    # Each word hangs on one that comes before it in a shuffled order, so there is no cycle.
    order = data.draw(st.permutations(range(len(words))))
    heads = [order[draws[at] % max(1, order.index(at))] for at in range(len(words))]
    doc = Doc(LOADER.parser().vocab, words=words, tags=tags, heads=heads, deps=deps)
    span = doc[data.draw(st.integers(0, min(2, len(doc) - 1))) :]
    events = extract_events(span, 0, span.start_char)
    assert_spans_spell_parts(events, span.text, 0)
    graph = build_graph([span.text], events, [])
    assert {place for edge in graph.edges for place in (edge.start, edge.end)} <= set(range(len(graph.nodes)))


def extraction(text):
    subject, relation, *others = text.split(" | ")
    return Extraction(relation, (subject, *others))


@pytest.mark.parametrize(
    ("gold", "found", "expected"),
    [
        ("Ann | sold | the boat", "Ann | sold | the boat", (1, 1)),
        ("Ann | sold | the old boat", "Ann | has sold | the boat", (4 / 5, 4 / 5)),
        ("Ann | sold | the boat", "Ann | bought | the boat", (0, 0)),
        ("Ann | sold | the boat", "the boat | sold | Ann", (1 / 4, 1 / 4)),
        ("Ann | sold | the boat", "Ann | sold", (0, 0)),
        ("Ann | left", "Ann | left | in May", (1, 1)),
        ("Ann | sold | it | in May", "Ann | sold | in May | it", (1, 1)),
        ("Ann | sold | it", "Ann | sold | it it", (3 / 4, 1)),
        ("Ann | was | captain", "Ann | be | captain", (1, 1)),
        ("Ann | was | captain", "Ann | is | captain", (0, 0)),
        ("Ann | said | it sank", "it sank | said | Ann", (1, 1)),
    ],
)
def test_matching_worked_by_hand(gold, found, expected):
    assert match(extraction(gold), extraction(found)) == pytest.approx(expected)


def test_an_extraction_counts_once_for_precision_but_often_for_recall():
    gold = [extraction("Ann | sold | boats"), extraction("Ann | sold | cars")]
    both = extraction("Ann | sold | boats and cars")
    assert tally(gold, [both]) == pytest.approx((3 / 5, 1, 2, 2))
    assert tally(gold[:1], [both, gold[0]]) == pytest.approx((1, 2, 1, 1))
    assert tally(gold, []) == (0, 0, 0, 2)
    assert tally([], [both]) == (0, 1, 0, 0)


def test_the_command_scores_a_file(tmp_path, capsys):
    tuples = [
        {"relation": "sold", "args": ["The captain", "the ferry", "C: police said"]},
        {"relation": "had", "args": ["The captain", "a ferry"]},
    ]
    path = tmp_path / "carb.jsonl"
    path.write_text(json.dumps({"sentence": "The captain sold the ferry .", "tuples": tuples}))
    evaluate_events(path, output_format=Format.JSON)
    scores = json.loads(capsys.readouterr().out)["events"]
    assert [scores[name]["mean"] for name in ("precision", "recall", "F1")] == pytest.approx([100, 50, 200 / 3])


def test_a_file_that_is_not_carb_is_refused(tmp_path):
    path = tmp_path / "carb.jsonl"
    path.write_text('{"sentence": "It sank ."}')
    with pytest.raises(InputError, match="line 1 is not a row of CaRB"):
        list(read_carb(path))
    path.write_text("")
    with pytest.raises(InputError, match="has no rows"):
        evaluate_events(path)
