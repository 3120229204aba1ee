import json
import shutil
import subprocess
import sys
from itertools import islice, product
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from spacy_fusion import OptionError, Summarizer
from spacy_fusion.fuse.manifest import read_fuser_manifest
from spacy_fusion.jobs import Document
from spacy_fusion.loader import Loader
from spacy_fusion.models.shipped import DEFAULT_FUSER
from spacy_fusion.passages import read_document
from spacy_fusion.read.sentences import split_sentences
from spacy_fusion.select.registry import load_selector
from spacy_fusion.settings import Settings
from spacy_fusion_train.data.records import Article
from spacy_fusion_train.fit import loop
from spacy_fusion_train.fit.batches import endless_batches
from spacy_fusion_train.fit.cross_encoder import label_article
from spacy_fusion_train.fit.recipe import BUILT_IN, load_recipe
from spacy_fusion_train.fit.run import fit
from spacy_fusion_train.fit.selector_rewrites import rank_rewrites
from support import ARTICLE, FERRY, PAIR, needs_cuda, run_program
from tiny import ScriptedFuser


@pytest.fixture
def rows(tmp_path):
    rows = [
        {"sources": [f"The {boat} stopped.", f"It carried {load}."], "target": f"The {boat} carried {load}."}
        for boat, load in product(["ferry", "barge", "boat"], ["lambs", "fuel", "cars", "freight"])
    ]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "rows.jsonl"


@pytest.fixture
def train(rows, tiny_base):
    def run(output, *, recipe="finetune", data=rows, model=None, **training):
        parts = [{"path": str(data)}]
        training = {"steps": 6, "batch_size": 4, "validate_every": 2, "precision": "fp32"} | training
        model = {"base": str(tiny_base), "lora_rank": 2} | (model or {})
        overrides = {"train": parts, "validation": parts, "model": model, "training": training}
        return fit(load_recipe(recipe, "cpu", overrides), output, data_folder=Path(), command="fit")

    return run


def same_weights(first, second):
    first, second = (torch.load(folder / "checkpoint.pt")["weights"] for folder in (first, second))
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(
    ("name", "profile"), list(product(sorted(path.stem for path in BUILT_IN.glob("*.toml")), ["cpu", "gpu"]))
)
def test_built_in_recipes_have_both_profiles(name, profile):
    recipe = load_recipe(name, profile)
    assert recipe.training.device == {"cpu": "cpu", "gpu": "cuda"}[profile]
    if profile == "gpu" and recipe.task == "fuser" and recipe.model.family != "pointer":
        assert (recipe.training.precision, recipe.model.lora_rank) == ("bf16", 0)


@pytest.mark.parametrize("name", ["fuser", "selector", "links", "trans-linking", "event-graph", "factcc-prefix"])
def test_shipped_weights_have_their_recipes_settings(name):
    recipe = load_recipe(name, "cpu")
    manifest = json.loads((DEFAULT_FUSER.parent / name / f"{recipe.task}.json").read_text())
    table = {"fuser": "decoding", "selector": "selection", "links": "thresholds", "checker": "reading"}[recipe.task]
    assert recipe.inference.items() <= manifest[table].items()
    assert recipe.model.config.items() <= manifest.get("config", {}).items()


def test_a_misspelt_setting_is_named():
    with pytest.raises(OptionError, match=r"training\.step\b"):
        load_recipe("finetune", "cpu", {"training": {"step": 3}})


def test_each_epoch_has_every_example_once():
    batches = list(islice(endless_batches([(n % 5,) for n in range(30)], 4, seed=1), 16))
    for epoch in (batches[:8], batches[8:]):
        assert sorted(index for batch in epoch for index in batch) == list(range(30))
    assert batches[:8] != batches[8:]


def test_a_killed_run_resumes_to_the_same_weights(rows, tiny_base, tmp_path):
    arguments = ["fit", "finetune", "--train", rows, "--validation", rows, "--steps", 120]
    for change in (f"model.base={tiny_base}", "training.batch_size=5", "training.checkpoint_every=7"):
        arguments += ["--set", change]
    assert run_program("spacy-fusion-train", *arguments, "--output", tmp_path / "whole").returncode == 0

    command = [Path(sys.executable).with_name("spacy-fusion-train"), *map(str, arguments), "-o", tmp_path / "killed"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("step 14:"))
        process.kill()
    assert not same_weights(tmp_path / "whole", tmp_path / "killed")
    resumed = run_program("spacy-fusion-train", *arguments, "--output", tmp_path / "killed")
    assert "Resuming after step" in resumed.stderr
    assert same_weights(tmp_path / "whole", tmp_path / "killed")
    exported = [(tmp_path / name / "adapter_model.safetensors").read_bytes() for name in ("whole", "killed")]
    assert exported[0] == exported[1]


def test_a_fully_trained_folder_is_a_fuser_that_writes_like_its_data(train, rows, tmp_path):
    train(tmp_path / "own", model={"lora_rank": 0, "dropout": 0.0}, steps=250, learning_rate=1e-2, validate_every=125)
    summary = Summarizer(fuser=tmp_path / "own", check=False).fuse(["The barge stopped.", "It carried fuel."])
    assert summary.text in rows.read_text()
    assert " carried " in summary.text
    assert summary.sentences[0].method != "verbatim"
    assert "Examples seen | 1,000 " in (tmp_path / "own" / "README.md").read_text()


def test_finetuning_goes_on_from_the_shipped_adapter(train, tmp_path):
    train(tmp_path / "own", model={"base": "default"}, steps=1, learning_rate=1e-4)
    shipped, own = (load_file(folder / "adapter_model.safetensors") for folder in (DEFAULT_FUSER, tmp_path / "own"))
    assert 0 < max((shipped[name] - own[name]).abs().max() for name in shipped) < 1e-3
    assert read_fuser_manifest(tmp_path / "own").base == read_fuser_manifest(DEFAULT_FUSER).base
    assert "ferry" in Summarizer(fuser=tmp_path / "own").fuse(PAIR).text


def test_keeps_the_best_checkpoint_not_the_last(train, tmp_path, monkeypatch):
    losses, exports = iter([3.0, 1.0, 2.0]), []

    def validate(*_):
        exports.append([path.read_bytes() for path in tmp_path.glob("own/*.safetensors")])
        return next(losses)

    monkeypatch.setattr(loop, "_validate", validate)
    assert train(tmp_path / "own").best_step == 4
    assert [(tmp_path / "own" / "adapter_model.safetensors").read_bytes()] == exports[2] != exports[1]


def test_stops_by_minutes(train, tmp_path):
    assert train(tmp_path / "own", steps=None, minutes=1e-9).step == 1
    assert (tmp_path / "own" / "fuser.json").is_file()


def test_never_trains_over_other_work(train, tmp_path):
    train(tmp_path / "own")
    with pytest.raises(OptionError, match="another recipe"):
        train(tmp_path / "own", learning_rate=0.5)
    with pytest.raises(OptionError, match="holds files"):
        train(tmp_path)


def test_a_selector_learns_what_its_summaries_prefer(train, tmp_path):
    articles = [{"text": text, "summary": split_sentences(text)[-1].text} for text in (ARTICLE, FERRY)]
    (tmp_path / "articles.jsonl").write_text("\n".join(map(json.dumps, articles)))
    train(tmp_path / "own", recipe="selector", data=tmp_path / "articles.jsonl", steps=60, validate_every=60)
    assert Summarizer(selector=tmp_path / "own", rewrite=False, max_sentences=1)(FERRY).text == articles[1]["summary"]


def test_a_candidate_is_valued_by_its_rewrite_and_a_refused_pair_is_left_out():
    wanted = "The ferry stopped."
    fuser = ScriptedFuser(lambda sources: [wanted if "stopped" in sources[0] else "Pigs can fly."])
    ranked = rank_rewrites(Article("a", " ".join(PAIR), (wanted,)), Settings(fuser=fuser), count=3)
    assert dict(zip(map(tuple, ranked.members), ranked.values, strict=True)) == {(0, 0): 1, (1, 1): 0}


def test_a_selector_trains_further_on_rewrites(train, tmp_path):
    (tmp_path / "articles.jsonl").write_text(json.dumps({"text": FERRY, "summary": split_sentences(FERRY)[-1].text}))
    model = {"base": "default", "config": {"fuser": "concat", "candidates": 12}}
    options = {"steps": 40, "validate_every": 40, "learning_rate": 1e-2}
    train(tmp_path / "own", recipe="selector-rewrites", data=tmp_path / "articles.jsonl", model=model, **options)
    before, after = (Summarizer(selector=one, rewrite=False, max_sentences=1) for one in ("default", tmp_path / "own"))
    assert before(FERRY).text != after(FERRY).text == split_sentences(FERRY)[-1].text


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_a_cross_encoder_learns_what_its_summaries_prefer(train, tiny_bert, tmp_path, where):
    last = split_sentences(FERRY)[-1].text
    articles = [{"text": FERRY, "summary": last + "!" * seed} for seed in range(12)]  # each draws its own negative
    (tmp_path / "articles.jsonl").write_text("\n".join(map(json.dumps, articles)))
    model = {"base": str(tiny_bert), "revision": None, "lora_rank": 0}
    options = {"steps": 30, "validate_every": 30, "learning_rate": 3e-3}
    train(tmp_path / "own", recipe="selector-cross-encoder", data=tmp_path / "articles.jsonl", model=model, **options)
    assert Summarizer(selector=tmp_path / "own", rewrite=False, max_sentences=1)(FERRY).text == last

    selector = load_selector(str(tmp_path / "own"))
    (loader := Loader()).selector(Settings(selector=tmp_path / "own"))
    shutil.rmtree(tmp_path / "own")  # another device or precision must not need the folder again
    in_half = loader.selector(Settings(selector=tmp_path / "own", device=where, precision="float16"))
    in_half.save(tmp_path / "copy")
    sentences = read_document(Document("0", FERRY), Loader()).sentences
    candidates = selector.rank(sentences, expected=3, pairs=True)
    assert {len(one.sentences) for one in candidates} == {1, 2}
    assert load_selector(str(tmp_path / "copy")).rank(sentences, expected=3, pairs=True) == candidates
    exact = [one.score for one in candidates]
    rounded = [one.score for one in in_half.rank(sentences, expected=3, pairs=True)]
    assert exact != rounded == pytest.approx(exact, abs=0.02)
    assert in_half._network.encoder.device.type == where


def test_each_used_group_gets_an_unused_one_of_its_size():
    summary = ("The ferry carries 900 passengers and repairs will cost $2.4 million.", "A bus will run every hour.")
    labelled = label_article(Article("a", FERRY, summary), seed=0)
    assert labelled.used == [(1, 2), (3,)]
    assert labelled.unused in ([(0, 4), (0,)], [(0, 4), (4,)])


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no CUDA device")
def test_the_gpu_profile_says_when_there_is_no_gpu(train, tmp_path):
    with pytest.raises(OptionError, match="--profile cpu"):
        train(tmp_path / "own", device="cuda")
