"""Tiny copies of the papers' models, from a recipe to a folder that every front end loads."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from spacy_fusion import OptionError, Summarizer
from spacy_fusion.fuse.registry import load_fuser
from spacy_fusion_train.evaluate.yuan import ABLATIONS
from spacy_fusion_train.fit.card import examples_seen
from spacy_fusion_train.fit.recipe import load_recipe, swept
from spacy_fusion_train.fit.run import fit
from support import needs_cuda

ROWS = [
    {"sources": ["The ferry was out of service.", "It will be towed."], "target": "The ferry will be towed."},
    {"sources": ["The council has hired boats.", "It expected repairs."], "target": "The council expected repairs."},
    {"sources": ["Port Avery has a dock.", "It is dry."], "target": "Port Avery has a dry dock."},
]
for row in ROWS:
    row["chains"] = [[{"source": 0, "start": 0, "end": 9}, {"source": 1, "start": 0, "end": 2}]]


@pytest.fixture
def train(tiny_bert, tmp_path):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))

    def run(name, output, *, steps=2, device="cpu", **model):
        parts = [{"path": str(tmp_path / "rows.jsonl"), "repeat": 2}]
        training = {"steps": steps, "batch_size": 6, "learning_rate": 1e-2, "precision": "fp32"}
        if load_recipe(name, "cpu").training.pretrained_learning_rate:
            training["pretrained_learning_rate"] = 4e-3  # a tiny BERT knows nothing yet
        training |= {"device": "cuda", "precision": "bf16"} if device == "cuda" else {}
        overrides = {"train": parts, "validation": parts, "training": training, "inference": {"min_target_tokens": 0}}
        overrides["model"] = {"base": str(tiny_bert), "revision": None} | model
        fit(load_recipe(name, "cpu", overrides), tmp_path / output, data_folder=Path(), command="fit")
        return tmp_path / output

    return run


def fused(folder, device="cpu"):
    summarizer = Summarizer(fuser=folder, check=False, device=device)
    return [summarizer.fuse(row["sources"], chains=row["chains"]).text for row in ROWS]


TINY_MODELS = [
    ("transformer", {}),
    ("trans-linking", {}),
    ("trans-sharerepr", {"shared_layer": 0}),
    ("pointer-generator", {"embedding_size": 16, "hidden_size": 24}),
    ("event-graph", {"decoder_size": 24, "attention_size": 16}),
    ("bert-lstm", {"decoder_size": 24, "attention_size": 16}),
    ("bertsumabs", {"num_hidden_layers": 2, "decoder_layers": 1, "decoder_inner_size": 32}),
]


@pytest.mark.parametrize(("name", "config"), TINY_MODELS)
def test_a_tiny_copy_learns_rows_by_heart_and_survives_saving(name, config, train, tmp_path):
    folder = train(name, "model", steps=120, lora_rank=0, config=config)
    targets = [row["target"] for row in ROWS]
    assert fused(folder) == targets
    load_fuser(str(folder), "cpu").save(tmp_path / "copy")
    assert fused(tmp_path / "copy") == targets
    results = pipeline("sentence-fusion", model=str(folder), check=False)(ROWS)
    assert [result["summary_text"] for result in results] == targets


@needs_cuda
@pytest.mark.parametrize(("name", "config"), TINY_MODELS)
def test_a_tiny_copy_trained_on_a_gpu_decodes_alike_there_and_on_a_cpu(name, config, train):
    folder = train(name, "model", steps=120, device="cuda", lora_rank=0, config=config)
    assert fused(folder, "cuda") == fused(folder) == [row["target"] for row in ROWS]


def test_an_adapter_carries_its_new_decoder_which_learns_at_its_own_rate(train):
    folder = train("event-graph", "model", steps=80, lora_rank=2, config={"decoder_size": 24, "attention_size": 16})
    assert fused(folder) == [row["target"] for row in ROWS]
    groups = torch.load(folder / "checkpoint.pt")["optimizer"]["param_groups"]
    assert groups[1]["lr"] / groups[0]["lr"] == pytest.approx(4e-3 / 1e-2)


def test_a_variant_goes_on_from_the_plain_adapter_and_learns_its_markers(train, tmp_path):
    start = train("transformer-start", "start", lora_rank=2)
    linking = train("trans-linking", "linking", base=str(start), steps=3)
    assert (examples_seen(start), examples_seen(linking)) == (12, 30)

    def markers(folder):
        return next(one for name, one in load_file(folder / "adapter_model.safetensors").items() if "markers" in name)

    model = load_fuser(str(linking), "cpu").model
    assert model.config.variant == "linking"
    assert torch.equal(model.markers.weight, markers(linking).float())
    assert (markers(linking)[:2] - markers(start)[:2]).abs().mean() > 1e-3
    assert pipeline("sentence-fusion", model=str(linking)).model.config.variant == "linking"


@pytest.mark.parametrize(
    ("name", "model", "message"),
    [
        ("trans-linking", {"config": {"varient": "plain"}}, "no setting 'varient'"),
        ("trans-sharerepr", {}, "shared_layer must be from 0 to 1"),
        ("trans-linking", {"base": "default"}, "is a seq2seq fuser"),
        ("trans-linking", {"base": "runs/never-trained"}, "train it first"),
    ],
)
def test_a_recipe_that_cannot_work_says_why(name, model, message, train):
    with pytest.raises(OptionError, match=message):
        train(name, "model", **model)


def test_the_sweep_has_a_run_for_each_layer():
    runs = dict(swept(load_recipe("sharerepr-layers", "cpu")))
    assert list(runs) == [f"shared_layer={layer}" for layer in range(12)]
    assert runs["shared_layer=7"].model.config == {"variant": "shared", "shared_layer": 7, "shared_head": 0}
    assert runs["shared_layer=4"] == load_recipe("trans-sharerepr", "cpu")


@pytest.mark.parametrize("profile", ["cpu", "gpu", "gpu-adapter"])
def test_the_compared_transformers_get_equal_training(profile):
    recipes = [load_recipe(name, profile) for name in ("transformer", "trans-linking", "trans-sharerepr")]
    assert len({recipe.model_dump_json(exclude={"model": {"config"}}) for recipe in recipes}) == 1


@pytest.mark.parametrize("profile", ["cpu", "gpu", "gpu-adapter"])
def test_the_event_graph_model_and_its_rivals_get_equal_training(profile):
    # On a CPU the others go on from a start that BertSumAbs, with its own decoder, cannot share.
    names = ("event-graph", "bert-lstm", *ABLATIONS, *(["bertsumabs"] if profile != "cpu" else []))
    recipes = [load_recipe(name, profile) for name in names]
    assert len({recipe.model_dump_json(exclude={"model": {"config", "family"}}) for recipe in recipes}) == 1
    assert len({recipe.model_dump_json() for recipe in recipes}) == len(recipes)


def test_a_recipe_cannot_extend_itself(tmp_path):
    (tmp_path / "own.toml").write_text(f"extends = {json.dumps(str(tmp_path / 'own.toml'))}")
    with pytest.raises(OptionError, match="extends itself"):
        load_recipe(str(tmp_path / "own.toml"), "cpu")
