import json
import shutil

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_fusion import OptionError, Summarizer
from spacy_fusion.annotate.vectors import sentence_vectors
from spacy_fusion.loader import Loader
from spacy_fusion.models.parser import default_parser
from spacy_fusion.records import Candidate
from support import ARTICLE, FERRY, ORCHARD, offline, run_program, run_python
from tiny import ScriptedFuser


def blank(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentence_fusion", config=config)
    return nlp


def test_a_blank_pipeline_gives_the_summary_and_its_spans(summarizer):
    doc = blank()(ORCHARD)
    assert doc._.summary == summarizer(ORCHARD)
    cited = [(source.text, one.method) for one in doc._.summary.sentences for source in one.sources]
    assert [(span.text, span.label_) for span in doc.spans["summary_sources"]] == cited


def test_reuses_the_pipelines_parse(english, summarizer, monkeypatch):
    expected = summarizer(FERRY, fuser="concat", check=False)
    english.meta["name"] = "own_model"
    own_parser, parsed = default_parser(), []
    monkeypatch.setattr(Loader, "parser", lambda self: lambda text: parsed.append(text) or own_parser(text))
    english.add_pipe("sentence_fusion", config={"fuser": "concat", "check": False})
    assert english(FERRY)._.summary == expected
    assert parsed == []


def test_honours_boundaries_that_the_user_set():
    nlp = blank(rewrite=False)
    nlp.add_pipe("sentencizer", first=True, config={"punct_chars": [";"]})
    assert [one.text for one in nlp("The mill shut; the town emptied")._.summary.sentences] == [
        "The mill shut;",
        "the town emptied",
    ]


def test_pipe_batches_across_documents_and_takes_options_per_call():
    nlp, fuser = blank(), ScriptedFuser(lambda sources: [sources[0]])
    options = {"sentence_fusion": {"max_sentences": 1, "fuser": fuser, "selector": "lead"}}
    docs = list(nlp.pipe([ARTICLE, "", ORCHARD], component_cfg=options))
    assert [len(doc._.summary.sentences) for doc in docs] == [1, 0, 1]
    assert [len(call) for call in fuser.calls] == [2]
    assert len(nlp(ARTICLE, component_cfg=options)._.summary.sentences) == 1
    assert len(nlp(ARTICLE, component_cfg={"sentence_fusion": {"rewrite": False}})._.summary.sentences) == 3


def test_the_error_handler_gets_only_the_doc_that_failed():
    def fail_on_pears(sources):
        if "pear" in sources[0]:
            raise RuntimeError("no pears")
        return [sources[0]]

    nlp, failed = blank(), []
    nlp.set_error_handler(lambda name, component, docs, error: failed.extend(doc.text for doc in docs))
    docs = nlp.pipe(
        [ARTICLE, ORCHARD, FERRY], component_cfg={"sentence_fusion": {"fuser": ScriptedFuser(fail_on_pears)}}
    )
    assert [doc.text for doc in docs] == [ARTICLE, FERRY]
    assert failed == [ORCHARD]


def test_twice_in_one_pipeline_and_after_reloading(tmp_path):
    nlp = blank(rewrite=False)
    nlp.add_pipe("sentence_fusion", name="headline", config={"rewrite": False, "max_sentences": 1}, first=True)
    nlp.add_pipe("sentence_fusion", name="third", config={"rewrite": False, "max_sentences": 2, "attribute": "brief"})
    nlp.to_disk(tmp_path)
    for doc in (nlp(ARTICLE), spacy.load(tmp_path)(ARTICLE)):
        assert [len(doc._.get(name).sentences) for name in ("summary", "headline", "brief")] == [3, 1, 2]
        assert len(doc.spans["headline_sources"]) == 1


def test_does_not_take_over_someone_elses_extension():
    Doc.set_extension("digest", default=0, force=True)
    with pytest.raises(OptionError, match="attribute"):
        blank(attribute="digest")


def test_the_summary_survives_docbin_and_json():
    nlp = blank(rewrite=False)
    doc = nlp(ARTICLE)
    (stored,) = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(nlp.vocab)
    assert stored._.summary.to_dict() == doc._.summary.to_dict()
    (bare,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    assert [span.text for span in bare.spans["summary_sources"]] == [one.text for one in doc._.summary.sentences]
    as_json = json.loads(json.dumps(doc.to_json(underscore=["summary_data"])))
    assert Doc(nlp.vocab).from_json(as_json)._.summary == doc._.summary


def test_a_users_fuser_travels_with_the_pipeline_and_overrides_still_work(tiny_fuser, tmp_path):
    own = shutil.copytree(tiny_fuser, tmp_path / "own")
    nlp = blank(fuser=str(own), check=False)
    expected = nlp(FERRY)._.summary
    nlp.to_disk(tmp_path / "saved")
    data = nlp.to_bytes()
    shutil.rmtree(own)
    reloaded = spacy.load(tmp_path / "saved")
    reloaded.to_disk(tmp_path / "saved")
    assert reloaded(FERRY)._.summary == blank(check=False).from_bytes(data)(FERRY)._.summary == expected
    changed = spacy.load(tmp_path / "saved", config={"components.sentence_fusion.fuser": "concat"})
    assert changed(FERRY)._.summary == Summarizer(fuser="concat", check=False)(FERRY) != expected


def test_spacy_package_names_the_plugin_and_the_package_runs(tiny_fuser, tmp_path):
    nlp = blank(fuser=str(tiny_fuser), check=False)
    nlp.to_disk(tmp_path / "saved")
    built = run_program(
        "python", "-m", "spacy", "package", tmp_path / "saved", tmp_path, "--name", "digest", "--build", "none"
    )
    assert built.returncode == 0, built.stdout + built.stderr
    (package,) = tmp_path.glob("en_digest-*")
    requirements = json.loads((package / "meta.json").read_text())["requirements"]
    assert any(requirement.replace("_", "-").startswith("spacy-fusion") for requirement in requirements)
    shutil.copy(package / "meta.json", package / "en_digest")  # as its setup.py does on installing
    code = "import en_digest, sys; print(en_digest.load()(sys.argv[1])._.summary.text)"
    assert run_python(code, ARTICLE, PYTHONPATH=package, **offline(tmp_path)) == f"{nlp(ARTICLE)._.summary.text}\n"


def test_scores_in_nlp_evaluate():
    nlp = blank(rewrite=False, selector="lead", max_sentences=1)
    reference = nlp.make_doc("The mill closed on Friday. Nobody was told.")
    example = Example(nlp.make_doc(reference.text), reference)
    assert nlp.evaluate([example])["summary_rouge1"] is None
    reference._.summary = "The mill closes."
    scores = nlp.evaluate([example])
    assert (scores["summary_rouge1"], scores["summary_rouge2"]) == pytest.approx((0.75, 2 / 3))


WRECK = (
    "The old ship sank in a violent storm. Rents in the city rose sharply. A gale sent the ageing vessel to the "
    "seabed. The choir sang two carols. Pears ripen slowly in cold weather."
)


def with_transformer(span_getter, **options):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    spans = {"@span_getters": f"spacy-transformers.{span_getter}.v1", **options}
    model = {"name": "sentence-transformers/all-MiniLM-L6-v2", "get_spans": spans}
    nlp.add_pipe("transformer", config={"model": model})
    nlp.initialize()
    nlp.add_pipe("sentence_fusion", config={"rewrite": False})
    return nlp


def test_a_real_transformer_component_reveals_a_paraphrase_that_shares_no_word():
    options = {"sentence_fusion": {"selector": FirstThenParaphrase(), "max_sentences": 2}}
    assert "vessel" in blank(rewrite=False)(WRECK, component_cfg=options)._.summary.text
    assert "vessel" not in with_transformer("sent_spans")(WRECK, component_cfg=options)._.summary.text


def test_vectors_are_pooled_from_overlapping_windows():
    doc = with_transformer("strided_spans", window=16, stride=12)(WRECK)
    data = doc._.trf_data
    rows = data.model_output.last_hidden_state.reshape(-1, data.width)
    vectors = sentence_vectors(doc, [(span.start_char, span.end_char) for span in doc.sents])
    for span, vector in zip(doc.sents, vectors, strict=True):
        expected = rows[data.align[span.start : span.end].dataXd.ravel()].mean(axis=0)
        np.testing.assert_allclose(vector, expected / np.linalg.norm(expected), atol=1e-5)


class FirstThenParaphrase:
    redundancy_weight = 0.5

    def rank(self, sentences, *, expected, pairs):
        scores = [1.0, 0.85, 0.9, 0.85, 0.85]
        return [Candidate((one,), score) for one, score in zip(sentences, scores, strict=True)]

    def save(self, folder):
        pass
