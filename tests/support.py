"""Texts and helpers that many tests use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

ROOT = Path(__file__).parents[1]
ARTICLE_PATH = ROOT / "examples" / "ferry.txt"
ARTICLE = ARTICLE_PATH.read_text(encoding="utf-8")
FERRY = (
    "The Orlen Bay ferry stopped running on Monday after a crack was found in its hull. The ferry carries about "
    "900 passengers a day. Repairs will cost $2.4 million. A replacement bus will run every hour. The council "
    "expects service to resume in March."
)
ORCHARD = (
    "Growers in the Tessel valley lost nearly half of this year's pear crop when a late frost struck the orchards "
    "on Sunday night.\n\nThe frost lasted for six hours and froze the blossom on about 40,000 trees. Orchard owner "
    "Zoë Muñoz lit fires between her rows until dawn. She saved most of the fruit on her lower slopes.\n\nThe "
    "growers' union has asked the province for loans to see its members through the winter. Prices in the shops "
    "are expected to rise in the autumn."
)
PAIR = ("The ferry stopped on Monday.", "Inspectors had found a crack in its hull.")


def assert_cites(result, documents):
    """Every sentence of a result, given as a dict, cites text that is really there."""
    for sentence in result["sentences"]:
        assert sentence["sources"]
        for source in sentence["sources"]:
            text = documents if isinstance(documents, str) else documents[source["doc"]]
            assert text[source["start"] : source["end"]] == source["text"] != ""


def codes(summary):
    return [warning.code for warning in summary.warnings]


def run_program(name, *arguments, stdin=None, **environment):
    """Run a program of this environment in a fresh process."""
    return subprocess.run(
        [Path(sys.executable).with_name(name), *map(str, arguments)],
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {key: str(value) for key, value in environment.items()},
        timeout=600,
    )


def run_python(code, *arguments, **environment):
    finished = run_program("python", "-c", code, *arguments, **environment)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def offline(folder):
    """The environment of a machine that has never had the models and cannot get them."""
    return {"HF_HUB_OFFLINE": "1", "HF_HOME": folder / "hub", "HF_HUB_CACHE": folder / "hub", "PATH": "",
            "SPACY_FUSION_CACHE": folder / "cache"}  # fmt: skip


def assert_one_line_error(finished, *expected):
    assert finished.returncode != 0
    assert finished.stdout == ""
    (line,) = [line for line in finished.stderr.splitlines() if not line.startswith("Downloading ")]
    assert line.startswith("error: ")
    for part in expected:
        assert str(part) in line
