import shutil

import datasets
import pytest
import torch
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from spacy_fusion import FusionError, InputError, OptionError
from spacy_fusion.models.shipped import DEFAULT_FUSER
from support import ARTICLE, FERRY, ORCHARD, PAIR, assert_cites
from tiny import ScriptedFuser


@pytest.fixture(scope="module")
def pipe():
    return pipeline("sentence-fusion", device="cpu")


def test_a_string_is_a_document(pipe, summarizer):
    assert pipe(FERRY, max_sentences=2) == summarizer(FERRY, max_sentences=2).to_dict()


def test_each_way_to_ask_for_a_fusion(pipe, summarizer):
    expected = summarizer.fuse(PAIR).to_dict()
    assert pipe(PAIR) == pipe({"sentences": list(PAIR)}) == expected
    assert pipe([list(PAIR), list(PAIR)]) == [expected, expected | {"id": "1"}]


@pytest.mark.parametrize(
    ("documents", "ids"),
    [([FERRY, ORCHARD], "01"), ({"a": FERRY, "b": ORCHARD}, "ab"), ([{"id": "a", "text": FERRY}, ORCHARD], "a1")],
)
def test_documents_get_one_joint_summary(pipe, documents, ids):
    result = pipe({"documents": documents}, rewrite=False)
    assert {source["doc"] for sentence in result["sentences"] for source in sentence["sources"]} == set(ids)
    assert_cites(result, dict(zip(ids, [FERRY, ORCHARD], strict=True)))


@pytest.mark.parametrize("batch_size", [1, 4])
def test_empty_and_bad_rows_keep_their_places(pipe, batch_size):
    results = pipe(
        ["The gate is shut.", "", "  \n", ". . . .", 7, "The museum added a night tour."], batch_size=batch_size
    )
    assert [result["id"] for result in results] == list("012345")
    assert [bool(result.get("summary_text")) for result in results] == [True, False, False, False, False, True]
    assert all(result["warnings"] for result in results[1:4])
    assert "must be a string" in results[4]["error"]


def test_batch_size_sets_how_many_documents_go_together(pipe):
    fuser = ScriptedFuser(lambda sources: [sources[0]])
    pipe([ARTICLE] * 5, fuser=fuser, selector="lead", max_sentences=1, batch_size=2)
    assert [len(call) for call in fuser.calls] == [2, 2, 1]


def test_generators_and_data_sets_stream(pipe):
    texts = [FERRY, ORCHARD]
    rows = datasets.Dataset.from_dict({"article": texts})
    expected = pipe(texts, rewrite=False)
    for inputs in ((text for text in texts), map(str, texts), rows, rows["article"], KeyDataset(rows, "article")):
        results = pipe(inputs, rewrite=False, text_field="article")
        assert [next(results), *results] == expected
    assert pipe([]) == []


def test_a_list_of_lone_sentences_is_a_batch_with_a_hint(pipe):
    results = pipe(list(PAIR))
    assert [result["summary_text"] for result in results] == list(PAIR)
    assert "tuple" in results[0]["warnings"][0]["message"]


def test_mistakes_are_named(pipe, tiny_base):
    with pytest.raises(OptionError, match="max_length"):
        pipe(FERRY, max_length=20)
    with pytest.raises(InputError, match="no field 'text'"):
        pipe({"body": FERRY})
    with pytest.raises(FusionError, match="is not a fuser"):
        pipeline("sentence-fusion", model=str(tiny_base))


def test_a_damaged_folder_is_not_replaced_by_a_plain_model(tmp_path):
    folder = shutil.copytree(DEFAULT_FUSER, tmp_path / "fuser")
    (folder / "adapter_model.safetensors").write_bytes(b"half")
    with pytest.raises(FusionError, match="is damaged"):
        pipeline("sentence-fusion", model=str(folder))


def test_takes_an_adapter_folder_and_a_dtype():
    half = pipeline("sentence-fusion", model=str(DEFAULT_FUSER), dtype="bfloat16", device=-1)
    assert (half.model.dtype, half.device.type) == (torch.bfloat16, "cpu")
    assert half(PAIR)["sentences"][0]["method"] == "fused"


def test_the_model_goes_to_the_device_asked_for(tiny_fuser):
    assert pipeline("sentence-fusion", model=str(tiny_fuser), device="meta").model.device.type == "meta"
