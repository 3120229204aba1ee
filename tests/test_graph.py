"""The event graph, from events written by hand."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_fusion.annotate.events.build import build_graph
from spacy_fusion.graph import Event, EventGraph, Part
from spacy_fusion.records import Chain, Mention


def mention(sources, source, text):
    return Mention(source, *re.search(rf"\b{re.escape(text)}\b", sources[source]).span())


def event(sources, source, spelling):
    subject, predicate, *arguments = (Part(text, (mention(sources, source, text),)) for text in spelling.split(" | "))
    return Event(subject, predicate, tuple(arguments))


def graph_of(*spellings, chains=()):
    """Each source is one event, its parts set off by bars."""
    sources = [spelling.replace(" | ", " ") for spelling in spellings]
    events = [event(sources, source, spelling) for source, spelling in enumerate(spellings)]
    linked = [Chain(tuple(mention(sources, *one) for one in chain)) for chain in chains]
    return build_graph(sources, events, linked)


def texts(graph):
    return [node.text for node in graph.nodes]


def edges(graph, kind):
    return {(graph.nodes[edge.start].text, graph.nodes[edge.end].text) for edge in graph.edges if edge.kind == kind}


def test_edges_run_from_subject_to_predicate_to_arguments():
    graph = graph_of("Lena | sold | the ferry | in May")
    assert [node.is_predicate for node in graph.nodes] == [False, True, False, False]
    assert edges(graph, "predicate") == {("Lena", "sold"), ("sold", "the ferry"), ("sold", "in May")}
    assert len(graph.edges) == 3


@pytest.mark.parametrize(
    ("other", "kept"),
    [
        ("Ann | sold | five old boats | to the council", 1),
        ("Ann | bought | five old boats | from the city council", 2),
        ("Ann | sold | nine old boats | to the city council", 2),
        ("Ann | sold | 9 old boats | to the city council", 2),
        ("Ann | ll have sold | five old boats | to the city council", 2),
    ],
)
def test_another_verb_number_or_modal_is_no_overlap(other, kept):
    assert len(graph_of("Ann | sold | five old boats | to the city council", other).events) == kept


def test_identical_arguments_merge_and_keep_every_span():
    graph = graph_of("Lena | sold | the ferry", "The ferry | left | Oslo")
    assert texts(graph) == ["Lena", "sold", "the ferry", "left", "Oslo"]
    assert graph.nodes[2].spans == (Mention(0, 10, 19), Mention(1, 0, 9))


def test_predicates_negations_and_lone_stop_words_do_not_merge():
    graph = graph_of("It | carried | never | cars", "It | carried | never | mail")
    assert texts(graph) == ["It", "carried", "never", "cars", "It", "carried", "never", "mail"]


def test_one_pronoun_that_serves_two_events_is_one_node():
    sources = ["She sold boats and bought cars"]
    events = [event(sources, 0, "She | sold | boats"), event(sources, 0, "She | bought | cars")]
    assert texts(build_graph(sources, events, [])) == ["She", "sold", "boats", "bought", "cars"]


def test_each_apposition_has_its_own_is():
    sources = ["Lena, the captain, met Tom, the cook"]
    pairs = [event(sources, 0, spelling).parts for spelling in ("Lena | the captain", "Tom | the cook")]
    graph = build_graph(sources, [Event(noun, Part("is", ()), (role,)) for noun, role in pairs], [])
    assert texts(graph) == ["Lena", "is", "the captain", "Tom", "is", "the cook"]


def test_the_longer_of_overlapping_events_is_kept():
    graph = graph_of("Lena | sold | the ferry", "Lena | sold | the old ferry | in May")
    assert texts(graph) == ["Lena", "sold", "the old ferry", "in May"]
    assert [span.source for span in graph.nodes[0].spans] == [0, 1]


def test_of_near_duplicates_one_is_kept():
    assert len(graph_of("Lena Marsh | sold | the old ferry", "Lena Marsh | sold | the red ferry").events) == 1
    assert len(graph_of("Lena | sold | the old ferry", "Lena | sold | the red ferry").events) == 2


def test_a_denial_or_a_hedge_is_not_a_repeat():
    assert len(graph_of("Lena | has sold | the ferry", "Lena | has not sold | the ferry").events) == 2
    assert len(graph_of("Lena | has sold | the ferry", "Lena | might have sold | the ferry").events) == 2


def test_reported_speech_keeps_its_structure():
    sources = ["The ferry hit a rock, police said"]
    events = [event(sources, 0, "The ferry | hit | a rock"), event(sources, 0, "police | said | The ferry hit a rock")]
    expected = {("The ferry", "hit"), ("hit", "a rock"), ("police", "said"), ("said", "hit")}
    assert edges(build_graph(sources, events, []), "predicate") == expected


def test_what_was_said_may_be_an_event_of_another_sentence():
    sources = ["Police said the ferry hit a rock", "The ferry hit a rock near Oslo"]
    events = [
        event(sources, 0, "Police | said | the ferry hit a rock"),
        event(sources, 0, "the ferry | hit | a rock"),
        event(sources, 1, "The ferry | hit | a rock | near Oslo"),
    ]
    graph = build_graph(sources, events, [])
    assert sorted(texts(graph)) == ["Police", "The ferry", "a rock", "hit", "near Oslo", "said"]
    assert ("said", "hit") in edges(graph, "predicate")


def test_a_noun_with_its_relative_clause_stays_a_node():
    sources = ["Lena met the pilot who left Oslo"]
    events = [event(sources, 0, "Lena | met | the pilot who left Oslo"), event(sources, 0, "the pilot | left | Oslo")]
    assert texts(build_graph(sources, events, [])) == ["Lena", "met", "the pilot who left Oslo"]


def test_an_argument_of_over_twenty_words_is_dropped():
    assert texts(graph_of(f"Lena | sold | {' '.join(['boats'] * 21)} | in May")) == ["Lena", "sold", "in May"]


def test_a_shared_word_joins_nodes_both_ways_but_long_nodes_need_two():
    graph = graph_of("Lena Marsh | sold | the ferry", "Marsh | left | the town")
    assert edges(graph, "entity") == {("Lena Marsh", "Marsh"), ("Marsh", "Lena Marsh")}
    first = "Lena | sold | an old red car ferry"
    assert not edges(graph_of(first, "Tom | built | a new fast mail ferry"), "entity")
    assert edges(graph_of(first, "Tom | built | a new fast car ferry"), "entity")


def test_a_chain_joins_the_nodes_that_hold_its_mentions():
    graph = graph_of("Lena | sold | boats", "Tom | met | her crew", chains=[[(0, "Lena"), (1, "her")]])
    assert edges(graph, "coreference") == {("Lena", "her crew"), ("her crew", "Lena")}


def test_a_mention_longer_than_any_node_goes_by_its_opening():
    graph = graph_of("The pilot | from | Oslo", "She | sold | boats", chains=[[(0, "The pilot from Oslo"), (1, "She")]])
    assert edges(graph, "coreference") == {("The pilot", "She"), ("She", "The pilot")}


def test_without_events_the_mentions_are_the_graph():
    sources = ["Lena Marsh at the helm", "Her last voyage"]
    graph = build_graph(sources, [], [Chain((mention(sources, 0, "Lena Marsh"), mention(sources, 1, "Her")))])
    assert texts(graph) == ["Lena Marsh", "Her"]
    assert edges(graph, "coreference") == {("Lena Marsh", "Her"), ("Her", "Lena Marsh")}


def test_without_events_or_chains_the_graph_is_empty():
    assert build_graph(["Ferries", "Boats"], [], []) == EventGraph()


@st.composite
def annotated_sources(draw):
    vocabulary = st.sampled_from(["Lena", "ferry", "sold", "said", "it", "not", "who", "old", "Oslo"])
    sentences = draw(st.lists(st.lists(vocabulary, min_size=1, max_size=7), min_size=1, max_size=4))

    def part(source):
        tokens = sentences[source]
        first = draw(st.integers(0, len(tokens) - 1))
        text = " ".join(tokens[first : first + draw(st.integers(1, 4))])
        start = sum(len(token) + 1 for token in tokens[:first])
        return Part(text, (Mention(source, start, start + len(text)),))

    numbers = st.lists(st.integers(0, len(sentences) - 1), max_size=5)
    events = [
        Event(part(at), part(at), tuple(part(at) for _ in range(draw(st.integers(0, 2))))) for at in draw(numbers)
    ]
    chains = [Chain(tuple(part(at).spans[0] for at in draw(numbers)))]
    return list(map(" ".join, sentences)), events, chains


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(annotated_sources())
def test_any_graph_is_well_formed_and_ignores_the_order_of_events(annotated):
    sources, events, chains = annotated
    graph = build_graph(sources, events, chains)
    assert graph == build_graph(sources, events[::-1], chains)
    assert bool(graph.events) == bool(events)
    kinds = {(edge.start, edge.end): edge.kind for edge in graph.edges}
    assert len(kinds) == len(graph.edges)
    for (start, end), kind in kinds.items():
        assert start != end
        assert {start, end} <= set(range(len(graph.nodes)))
        assert kind == "predicate" or kinds[end, start] == kind
    for node in graph.nodes:
        assert {sources[span.source][span.start : span.end] for span in node.spans} == {node.text}
