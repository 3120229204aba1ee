"""Many processes: Ray Data, `datasets.map`, and training under `accelerate launch`."""

import json
import socket

import pyarrow
import pyarrow.parquet
import pytest
import torch
from datasets import Dataset

from spacy_fusion import InputError, OptionError, Summarizer
from spacy_fusion.distributed import _Stage, summarize_dataset
from spacy_fusion.settings import Settings
from support import FERRY, ORCHARD, PAIR, run_program, run_python

ON_A_CLUSTER = """
import os, signal, sys, time
from pathlib import Path
import ray
from spacy_fusion.distributed import summarize_dataset
from spacy_fusion.select.registry import load_selector

folder = Path(sys.argv[1])

class Mortal:
    '''The default selector. It notes each worker that gets it, and the first to meet one row dies in mid-batch.'''

    def __init__(self, folder):
        self.folder, self.selector = folder, None

    redundancy_weight = load_selector("default").redundancy_weight

    def rank(self, sentences, **options):
        if self.selector is None:
            self.selector = load_selector("default")
            with (self.folder / "loads").open("a") as loads:
                print(os.getpid(), file=loads)
        if "day 37 " in sentences[0].text and not (self.folder / "killed").exists():
            (self.folder / "killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return self.selector.rank(sentences, **options)

    def save(self, folder):
        pass

ray.init("local", num_cpus=4, include_dashboard=False, object_store_memory=10**8, _node_ip_address="127.0.0.1")
lines = ray.data.read_json(str(folder / "rows.jsonl"), lines=True).repartition(6)
rows = lines.union(ray.data.read_parquet(str(folder / "rows.parquet")).repartition(6))
options = {"rewrite": False, "batch_size": 4, "selector": Mortal(folder)}
summarize_dataset(rows, workers=2, **options).write_parquet(str(folder / "out"))
"""


def test_a_killed_ray_worker_loses_and_doubles_no_row(tmp_path):
    rows = [{"id": f"row-{at}", "text": f"On day {at} {(FERRY, ORCHARD)[at % 2]}"} for at in range(60)]
    rows[5]["text"] = None
    (tmp_path / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows[:30]))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows[30:]), tmp_path / "rows.parquet")
    run_python(ON_A_CLUSTER, tmp_path, RAY_USAGE_STATS_ENABLED=0)

    loads = (tmp_path / "loads").read_text().split()
    assert (tmp_path / "killed").read_text() in loads
    assert 2 <= len(set(loads)) == len(loads) <= 3
    written = sorted(pyarrow.parquet.read_table(tmp_path / "out").to_pylist(), key=lambda row: int(row["id"][4:]))
    assert [(row["id"], row["text"]) for row in written] == [(row["id"], row["text"]) for row in rows]
    failed = written.pop(5)
    assert (failed["summary_text"], "no field 'text'" in failed["summary_error"]) == (None, True)
    expected = Summarizer(rewrite=False).pipe(rows[:5] + rows[6:])
    assert [json.loads(row["summary_json"]) for row in written] == [summary.to_dict() for summary in expected]


def test_the_stage_rewrites_merges_and_keeps_other_columns(summarizer):
    rows = {
        "body": [FERRY, None],
        "documents": [{"c": FERRY}, {"0": FERRY, "1": ORCHARD}],
        "summary": ["Theirs.", "Also theirs."],
    }
    one, merged = _Stage(Settings(), "body")(pyarrow.table(rows)).to_pylist()
    assert (one["summary_text"], one["summary_error"], one["summary"]) == (summarizer(FERRY).text, None, "Theirs.")
    assert merged["summary_text"] == summarizer.merge([FERRY, ORCHARD]).text


def test_the_stage_names_a_missing_or_taken_column_and_a_bad_option():
    stage = _Stage(Settings(), "text")
    assert "no field 'text', only ['body']" in stage(pyarrow.table({"body": [FERRY]}))["summary_error"][0].as_py()
    with pytest.raises(InputError, match="has a column 'summary_text'"):
        stage(pyarrow.table({"text": [FERRY], "summary_text": [""]}))
    for options in ({"workers": 0}, {"max_word": 5}):
        with pytest.raises(OptionError, match=next(iter(options))):
            summarize_dataset(None, **options)


def test_datasets_map_gives_the_same_in_two_processes(summarizer):
    def add_summaries(rows):
        return {"summary_text": [summary.text for summary in summarizer.pipe(rows["text"])]}

    mapped = Dataset.from_dict({"text": [FERRY, ORCHARD]}).map(add_summaries, batched=True, num_proc=2)
    assert list(mapped["summary_text"]) == [summarizer(FERRY).text, summarizer(ORCHARD).text]


LAUNCHED = """
import os, sys, torch
from spacy_fusion_train import cli
from spacy_fusion_train.fit import run

def train(task, *arguments, train=run.train, **options):
    progress = train(task, *arguments, **options)
    weights = {name: weight.detach() for name, weight in task.model.named_parameters() if "lora_B" in name}
    torch.save((weights, progress.examples_seen), f"{__file__}.{os.environ['RANK']}")
    return progress

run.train = train
cli.main()
"""


def test_two_processes_train_one_model_under_accelerate_launch(tiny_base, tmp_path):
    rows = [
        {"sources": [f"The ferry stopped on day {day}.", PAIR[1]], "target": f"It stopped on day {day}."}
        for day in range(24)
    ]
    (tmp_path / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    (script := tmp_path / "train.py").write_text(LAUNCHED)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # With --cpu it would start one process; --multi_gpu starts them all, and the profile keeps them on the CPU.
    launch = ["launch", "--multi_gpu", "--num_processes", 2, "--main_process_port", port, script]
    data = ["--train", tmp_path / "rows.jsonl", "--validation", tmp_path / "rows.jsonl", "--output", tmp_path / "out"]
    changes = ["--set", f"model.base={tiny_base}", "--set", "training.batch_size=4", "--steps", 3]
    finished = run_program("accelerate", *launch, "fit", "finetune", *data, *changes)
    assert finished.returncode == 0, finished.stderr

    (first, seen), (second, _) = (torch.load(f"{script}.{rank}") for rank in (0, 1))
    assert seen == 2 * 4 * 3
    assert all(weight.any() for weight in first.values())  # they start at zero
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert Summarizer(fuser=tmp_path / "out", check=False).fuse(PAIR).sentences
