"""Correspondences, event graphs and candidates, in every front end and format."""

import json
from html.parser import HTMLParser
from itertools import combinations

import pytest
import spacy
from spacy.tokens import DocBin

from command import cli
from spacy_fusion import InputError, OptionError, Summarizer, Summary
from spacy_fusion.render.drawing import BOX_WIDTH, draw
from support import ARTICLE, ORCHARD, assert_one_line_error
from tiny import ScriptedFuser

PAIR = ("Lena Marsh docked the ferry.", "She thanked the crew.")
FUSION = "Lena Marsh docked the ferry and thanked the crew."


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.marks = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.tags and self.tags[-1][0] == "mark" and self.tags[-1][1].setdefault("text", data) is data:
            self.marks.append((data, self.tags[-1][1]["style"]))

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)


def explained(sources=PAIR, proposals=("Lena Marsh thanked 12 crews.", FUSION), **options):
    return Summarizer(fuser=ScriptedFuser(lambda _: proposals), explain=True).fuse(sources, **options)


def test_a_fusion_shows_its_chains_graph_and_every_candidate():
    summary = explained()
    explanation = summary.sentences[0].explanation
    assert [chain.kind for chain in explanation.chains] == ["pronominal"]
    assert [(one.text, one.refusal is None) for one in explanation.candidates] == [
        ("Lena Marsh thanked 12 crews.", False),
        (FUSION, True),
    ]
    text = summary.explain()
    for line in ("Lena Marsh = She", "Lena Marsh | docked | the ferry", "[0] Lena Marsh <-> [3] She  (coreference)"):
        assert line in text
    assert Summary.from_dict(json.loads(summary.explain("json"))) == summary


def test_a_refused_fusion_is_explained_once():
    summary = explained(proposals=["Lena Marsh thanked 12 crews."])
    assert len(summary.sentences) == 2
    assert summary.explain().count("Event graph") == summary.explain().count("refused: ") == 1


def test_nothing_is_added_unless_it_is_asked_for():
    summary = Summarizer(rewrite=False)(ORCHARD)
    assert "explanation" not in summary.to_dict()["sentences"][0]
    with pytest.raises(OptionError, match="explain=True"):
        summary.explain()
    with pytest.raises(OptionError, match="'pdf'"):
        explained().explain("pdf")


def test_the_page_draws_every_node_and_gives_a_chain_one_colour():
    summary = explained()
    page = Page(summary.explain("html"))
    graph = summary.sentences[0].explanation.graph
    assert page.count("rect") == len(graph.nodes) == 6
    assert sum("marker-end" in attributes for _, attributes in page.tags) == 4
    (first, colour), (second, same_colour), _ = page.marks
    assert (first, second, colour) == ("Lena Marsh", "She", same_colour)
    assert sum(tag == "g" and attributes.get("style") == colour for tag, attributes in page.tags) == 2


def test_text_stays_text_in_the_page_and_the_terminal():
    sources = ['<script>alert("a")</script> hit </svg><img src=x>.', "It \x1b[31mfell {{ 1 + 1 }}."]
    summary = explained(sources, ["<script>It</script> fell."])
    page = Page(summary.explain("html"))
    assert page.count("script") == page.count("img") == 0
    assert "\x1b" not in summary.explain() + summary.explain("html")


def test_sources_with_no_event_have_an_empty_graph():
    summary = explained(["Yes.", "Hello!"], ["Yes, hello!"])
    assert summary.sentences[0].explanation.graph.nodes == ()
    assert "No event was found" in summary.explain("html")


@pytest.mark.parametrize("rewrite", [True, False])
def test_a_doc_keeps_its_graphs_when_stored_and_no_two_boxes_overlap(rewrite):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config={"explain": True, "fuser": "concat", "check": False, "rewrite": rewrite})
    doc = nlp(ARTICLE)
    (stored,) = DocBin().from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    assert stored._.summary == doc._.summary
    for sentence in stored._.summary.sentences:
        graph, sources = sentence.explanation.graph, sentence.explanation.sources
        assert graph.nodes
        for event in graph.events:
            assert all(
                sources[one.source][one.start : one.end] in part.text for part in event.parts for one in part.spans
            )
        for one, other in combinations(draw(graph).boxes, 2):
            assert abs(one.x - other.x) > BOX_WIDTH or max(one.y, other.y) > min(
                box.y + box.height for box in (one, other)
            )


def test_allennlps_output_replaces_ours_and_follows_the_tidied_text():
    sources = ["  Lena \n Marsh docked.", "", "She waved."]
    openie = [
        {"words": ["Lena", "Marsh", "docked", "."], "verbs": [{"tags": ["O", "B-ARG0", "B-V", "O"]}]},
        {"words": [], "verbs": []},
        {"words": ["She", "waved", "."], "verbs": [{"tags": ["B-ARG0", "B-V", "O"]}]},
    ]
    coref = {"document": ["Lena", "Marsh", "docked", ".", "She", "waved", "."], "clusters": [[[1, 1], [5, 5]]]}
    explanation = explained(sources, allennlp={"openie": openie, "coref": coref}).sentences[0].explanation

    def spelt(spans):
        return [explanation.sources[one.source][one.start : one.end] for one in spans]

    assert [spelt(node.spans) for node in explanation.graph.nodes] == [["Marsh"], ["docked"], ["She"], ["waved"]]
    assert spelt(explanation.chains[0].mentions) == ["Marsh", "waved"]
    with pytest.raises(InputError, match="He waved"):
        explained([*sources[:2], "He waved."], allennlp={"openie": openie})


def test_the_command_writes_one_page_for_a_batch(tmp_path):
    rows = "\n".join(map(json.dumps, [{"sources": PAIR}, {"sources": PAIR[:1]}, {"sources": PAIR[::-1]}]))
    arguments = ["explain", "--input", "-", "--fuser", "concat", "--format", "html", "-o", tmp_path / "page.html"]
    finished = cli(*arguments, stdin=rows)
    page = Page(html := (tmp_path / "page.html").read_text(encoding="utf-8"))
    assert (finished.returncode, page.count("html"), page.count("hr"), page.count("svg")) == (1, 1, 3, 2)
    assert html.count("Error: ") == 1
    assert_one_line_error(cli("explain", PAIR[0]), "two to four")
