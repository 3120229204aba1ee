"""Points of correspondence: those that we find, those that users supply, and how they reach a fuser."""

import json

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from command import cli
from spacy_fusion import InputError, Summarizer
from spacy_fusion.annotate.poc.context import Context
from spacy_fusion.annotate.poc.coreference import Coreference
from spacy_fusion.annotate.poc.phrases import find_phrases
from spacy_fusion.chains import tidied_chains
from spacy_fusion.jobs import Document
from spacy_fusion.loader import Loader
from spacy_fusion.passages import read_document, read_excerpt
from spacy_fusion.records import Candidate, Chain, Mention
from spacy_fusion.words import tidy
from tiny import ScriptedFuser

LOADER = Loader()
PILOT = ("Lena Marsh docked the ferry.", "She thanked the crew.")


def spelt(chains, texts):
    return [[texts[one.source][one.start : one.end] for one in chain.mentions] for chain in chains]


def found(*texts):
    passage = read_excerpt(texts, None, LOADER)
    chains = passage.chains(passage.sentences)
    return list(zip((chain.kind for chain in chains), spelt(chains, list(map(tidy, texts))), strict=True))


@pytest.mark.parametrize(
    ("first", "second", "kind", "mentions"),
    [
        (*PILOT, "pronominal", ["Lena Marsh", "She"]),
        ("Lena Marsh docked at noon.", "Reporters later met Marsh.", "nominal", ["Lena Marsh", "Marsh"]),
        ("Orlen Steel cut 300 jobs.", "The company blamed prices.", "common-noun", ["Orlen Steel", "The company"]),
        ("The ferry stopped at noon.", "Divers checked the ferry.", "repetition", ["The ferry", "the ferry"]),
        ("Police arrested two men.", "The arrests came at dawn.", "event", ["arrested", "The arrests"]),
    ],
)
def test_each_type_is_found(first, second, kind, mentions):
    assert found(first, second)[0] == (kind, mentions)


@pytest.mark.parametrize(("pronoun", "name"), [("She", "Sarah Orr"), ("He", "David Penn")])
def test_a_pronoun_agrees_in_gender(pronoun, name):
    assert found("David Penn hired Sarah Orr.", f"{pronoun} was delighted.")[0][1] == [name, pronoun]


def test_unrelated_sentences_have_no_chain():
    assert found("Frost ruined some pears.", "A cellist won two prizes.") == []


def test_offsets_index_the_text_that_the_fuser_reads():
    assert found("  Zoe\u0308  Marsh\ndocked the ferry.", "\tShe thanked the crew.")[0][1] == ["Zoë Marsh", "She"]


def test_the_document_settles_what_the_pair_alone_would_get_wrong():
    text = "David Penn opened the yard. Tom Orr bought it in May. Orr hired six welders. He paid them well."
    passage = read_document(Document("0", text), LOADER)
    penn, orr, _, last = passage.sentences
    assert ["David Penn", "He"] in [mentions for _, mentions in found(penn.text, last.text)]
    assert ["Tom Orr", "He"] in spelt(passage.chains([orr, last]), [orr.text, last.text])
    assert all(chain.confidence < 0.3 for chain in passage.chains([penn, last]))


def test_the_probability_of_a_link_adds_up_its_paths(english):
    class Ranker:
        def antecedents(self, context, anaphors):
            return [[{}, {0: 0.5}, {0: 0.2, 1: 0.6}][anaphor] for anaphor in anaphors]

    phrases = find_phrases(english("Ann said she knew her.")[:], 0, 0, {})
    coreference = Coreference(Context([phrases], is_excerpt=False), Ranker())
    assert coreference.probability(0, 2) == pytest.approx(0.2 + 0.6 * 0.5)
    assert coreference.probability(2, 1) == pytest.approx(0.6 + 0.2 * 0.5)
    assert coreference.referent(2) == (0, pytest.approx(0.5))


class Listener(ScriptedFuser):
    reads_chains = True

    def __init__(self):
        super().__init__(lambda sources: [" and ".join(sources)])

    def heard(self):
        request = self.calls[0][0]
        return spelt(request.chains, request.sources)


class LastTwo:
    redundancy_weight = 0.0

    def rank(self, sentences, **_):
        return [Candidate(tuple(sentences[-2:]), 1), *(Candidate((one,), 0.1) for one in sentences)]

    def save(self, folder):
        pass


def test_chains_given_to_fuse_win_over_ours_even_when_empty():
    crew = [[{"source": 1, "start": 12, "end": 20}, {"source": 0, "start": 18, "end": 27}]]
    for chains, heard in [(None, [["Lena Marsh", "She"]]), (crew, [["the ferry", "the crew"]]), ([], [])]:
        Summarizer().fuse(PILOT, chains=chains, fuser=(fuser := Listener()))
        assert fuser.heard() == heard


TEXT = f"It was calm.\n\n{PILOT[0]} {PILOT[1]}"
SUPPLIED = [(TEXT.index(words), TEXT.index(words) + len(words)) for words in ("It", "the ferry", "the crew")]


def test_a_documents_chains_field_wins():
    row = {"text": TEXT, "chains": [[{"start": start, "end": end} for start, end in SUPPLIED]]}
    Summarizer(max_sentences=1)(row, fuser=(fuser := Listener()), selector=LastTwo())
    assert fuser.heard() == [["the ferry", "the crew"]]


def test_a_coreference_components_clusters_win():
    nlp = spacy.blank("en")
    component = nlp.add_pipe("sentence_fusion", config={"max_sentences": 1})
    doc = nlp.make_doc(TEXT)
    component(doc, fuser=(ours := Listener()), selector=LastTwo())
    doc.spans["coref_clusters_1"] = [doc.char_span(*span) for span in SUPPLIED]
    component(doc, fuser=(theirs := Listener()), selector=LastTwo())
    assert (ours.heard(), theirs.heard()) == ([["Lena Marsh", "She"]], [["the ferry", "the crew"]])


@pytest.mark.parametrize(
    ("chains", "message"),
    [
        ([[{"source": 1, "start": 0, "end": 99}]], "Chain 0 points outside the text"),
        ([[], [{"source": 0, "start": -1, "end": 2}]], "Chain 1 points outside the text"),
        ([[{"source": 2, "start": 0, "end": 1}]], "names source 2"),
        ([[{"start": 0, "end": 1}]], "whole numbers"),
        ([[[0, 0, 1]]], "whole numbers"),
        ({"a": []}, "list of lists"),
    ],
)
def test_bad_chains_are_refused(chains, message):
    with pytest.raises(InputError, match=message):
        Summarizer(fuser="concat").fuse(PILOT, chains=chains)


def test_a_row_with_bad_chains_is_named_and_the_rest_run():
    rows = [{"sources": PILOT}, {"sources": PILOT, "chains": [[{"source": 0, "start": 5, "end": 500}]]}]
    arguments = ["fuse", "--input", "-", "--fuser", "concat", "--no-check", "--format", "json"]
    finished = cli(*arguments, stdin="\n".join(map(json.dumps, rows)))
    good, bad = map(json.loads, finished.stdout.splitlines())
    assert (finished.returncode, good["summary_text"]) == (1, " ".join(PILOT))
    assert "line 2: Chain 0 points outside the text" in bad["error"]


PARTS = st.text(st.sampled_from("ab é\n\u00a0\u200b"), max_size=6)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(PARTS, PARTS, PARTS)
def test_a_mention_keeps_its_words_when_the_text_is_tidied(before, inside, after):
    text = before + inside + after
    chains = tidied_chains([Chain((Mention(0, len(before), len(before + inside)),))], [text])
    assert spelt(chains, [tidy(text)]) == [[tidy(inside)] if tidy(inside) else []]
