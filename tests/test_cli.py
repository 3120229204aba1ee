import json
import shutil

import pytest
from transformers import pipeline

import spacy_fusion_hf  # noqa: F401
from command import cli
from spacy_fusion import InputError
from spacy_fusion.models.shipped import DEFAULT_FUSER
from spacy_fusion.records import Source, Summary, SummarySentence
from spacy_fusion.render.json import render_json
from spacy_fusion.render.text import render_text
from support import (
    ARTICLE,
    ARTICLE_PATH,
    FERRY,
    ORCHARD,
    PAIR,
    ROOT,
    assert_cites,
    assert_one_line_error,
    offline,
    run_program,
    run_python,
)


def fresh_cli(*arguments, **options):
    return run_program("spacy-fusion", *arguments, **options)


def test_the_three_front_ends_agree_quietly_and_offline(english, summarizer):
    text = ORCHARD.replace("\n", "\r\n")
    finished = fresh_cli("summarize", "--format", "json", stdin=text, HF_HUB_OFFLINE=1)
    assert (finished.returncode, finished.stderr) == (0, "")
    result = json.loads(finished.stdout)
    english.add_pipe("sentence_fusion")
    assert result == english(text)._.summary.to_dict() == pipeline("sentence-fusion", device="cpu")(text)
    assert_cites(result, text)


def test_the_transformers_pipeline_reads_a_path_and_raises_for_one_bad_input(summarizer):
    pipe = pipeline("sentence-fusion", device="cpu", rewrite=False)
    assert pipe(ARTICLE_PATH) == summarizer(ARTICLE_PATH, rewrite=False).to_dict()
    assert "max_characters" in pipe([FERRY], max_characters=9)[0]["error"]
    with pytest.raises(InputError, match="max_characters"):
        pipe(FERRY, max_characters=9)


def test_the_readme_shows_real_output(summarizer):
    assert render_text(summarizer(ARTICLE), cite=True, labelled=False) in (ROOT / "README.md").read_text("utf-8")


def test_a_batch_gives_a_line_for_each_row_and_fails_for_a_bad_one(tmp_path):
    rows = [json.dumps({"id": "a", "body": FERRY}), "{broken", "", json.dumps({"text": "x"}), json.dumps({"body": ""})]
    (tmp_path / "rows.jsonl").write_text("\r\n".join(rows), encoding="utf-8-sig")
    finished = cli(
        *("summarize", tmp_path / "rows.jsonl", ARTICLE_PATH, "--text-field", "body", "--no-rewrite"),
        *("--sentences", 1, "--format", "json", "--output", tmp_path / "out.jsonl"),
    )
    results = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert (finished.returncode, finished.stdout) == (1, "")
    assert [result["id"] for result in results] == ["a", "1", "2", "3", str(ARTICLE_PATH)]
    assert "line 2 is not JSON" in results[1]["error"]
    assert "no field 'body'" in results[2]["error"]
    assert [len(result["sentences"]) for result in (results[0], *results[3:])] == [1, 0, 1]


def test_a_batch_in_which_every_row_fails_leaves_the_old_output(tmp_path):
    (tmp_path / "out.txt").write_text("earlier")
    finished = cli("summarize", "--output", tmp_path / "out.txt", stdin=json.dumps({"body": FERRY}))
    assert (finished.returncode, (tmp_path / "out.txt").read_text()) == (1, "earlier")
    assert "--text-field" in finished.stderr


def test_fuse_takes_arguments_or_rows(summarizer):
    assert cli("fuse", *PAIR).stdout == f"{summarizer.fuse(PAIR).text}\n"
    rows = f'{json.dumps({"id": "a", "sources": PAIR})}\n{{"sources": ["One."]}}\n'
    finished = cli("fuse", "--input", "-", "--fuser", "concat", stdin=rows)
    assert (finished.returncode, finished.stdout) == (1, f"a\t{' '.join(PAIR)}\n1\t\n")
    assert "two to four" in finished.stderr


def test_merge_takes_files_and_the_rows_in_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.txt": FERRY, "b.jsonl": json.dumps({"text": ORCHARD}), "c.csv": "text\nIt rained.\nIt froze.\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    result = json.loads(cli("merge", *files, "a.txt", "--no-rewrite", "--format", "json", "--include-text").stdout)
    assert result["documents"] == {"a.txt": FERRY, "b.jsonl#0": ORCHARD, "c.csv#0": "It rained.", "1": "It froze."}
    assert_cites(result, result["documents"])
    (tmp_path / "d.txt").write_bytes(b"GIF89a")
    assert_one_line_error(cli("merge", "a.txt", "d.txt"), "d.txt", "an image")


@pytest.mark.parametrize("command", [["merge", "--input", "-"], ["summarize"]])
def test_a_row_of_documents_is_merged_by_itself(command):
    rows = [{"id": "a", "documents": {"x": PAIR[0], "y": PAIR[1]}}, {"id": "b", "documents": 7}]
    finished = cli(*command, "--no-rewrite", "--format", "json", stdin="\n".join(map(json.dumps, rows)))
    merged, failed = map(json.loads, finished.stdout.splitlines())
    assert (finished.returncode, merged["id"], failed["id"]) == (1, "a", "b")
    assert {source["doc"] for sentence in merged["sentences"] for source in sentence["sources"]} == {"x", "y"}
    assert "line 2" in failed["error"]


def test_a_query_and_sections_reach_the_engine():
    text = f"# Ferry\n\n{FERRY}\n\n# Frost\n\n{ORCHARD}"
    options = ("summarize", "--no-rewrite", "--sentences", 1)
    assert "replacement bus" in cli(*options, "--query", "replacement bus", stdin=text).stdout
    result = json.loads(cli(*options, "--per-section", "--format", "json", stdin=text).stdout)
    assert [sentence["section"] for sentence in result["sentences"]] == ["Ferry", "Frost"]


@pytest.mark.parametrize(
    "command", [["summarize", "--no-rewrite"], ["merge", "--no-rewrite"], ["fuse", *PAIR, "--fuser", "concat"]]
)
def test_html_is_the_evidence_page(command, tmp_path):
    finished = cli(*command, "--no-check", "--format", "html", "--output", tmp_path / "a.html", stdin=" ".join(PAIR))
    page = (tmp_path / "a.html").read_text("utf-8")
    assert (finished.returncode, finished.stdout, page[:15].lower()) == (0, "", "<!doctype html>")
    assert page.count("Inspectors") >= 2  # in the summary, and in the document beside it


def test_empty_input_warns_and_succeeds():
    finished = cli("summarize", stdin=" ... ")
    assert (finished.returncode, finished.stdout) == (0, "\n")
    assert finished.stderr == "warning: The text has no words, only punctuation or symbols.\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["summarize", "absent.txt"], ["absent.txt", "check the path"]),
        (["summarize", ARTICLE_PATH, "--sentence", 2], ["--sentence", "--sentences"]),
        (["summarize", ARTICLE_PATH, "--ratio", 2], ["ratio", "at most 1"]),
        (["summarize", ARTICLE_PATH, "--fuser", "bart"], ["'bart'", "default, trans-linking, event-graph, concat"]),
        (["summarize", ARTICLE_PATH, "--output", "absent/out.txt"], ["absent/out.txt"]),
        (["fuse", "Only one."], ["two to four"]),
        (["summarize", ARTICLE_PATH, "--include-text"], ["--format json"]),
        (["summarize", ARTICLE_PATH, "--max-characters", 100], [ARTICLE_PATH, "--max-characters"]),
        (["merge", ARTICLE_PATH, "absent.txt"], ["absent.txt"]),
        (["merge", ARTICLE_PATH, "--input", ARTICLE_PATH], ["not both"]),
        (["condense"], ["condense", "--help"]),
    ],
)
def test_a_mistake_gives_one_line(arguments, expected):
    assert_one_line_error(cli(*arguments), *expected)


def test_the_input_is_never_overwritten(tmp_path):
    path = shutil.copy(ARTICLE_PATH, tmp_path)
    assert_one_line_error(cli("summarize", path, "--output", path), "overwrite")


def test_a_damaged_fuser_gives_one_line_and_leaves_the_old_output(tmp_path):
    folder = shutil.copytree(DEFAULT_FUSER, tmp_path / "fuser")
    (folder / "adapter_model.safetensors").write_bytes(b"half")
    (tmp_path / "out.txt").write_text("earlier")
    assert_one_line_error(cli("fuse", *PAIR, "--fuser", folder, "--output", tmp_path / "out.txt"), folder, "damaged")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fuser", "out.txt"]
    assert (tmp_path / "out.txt").read_text() == "earlier"


def test_a_failed_download_gives_one_line(tmp_path):
    assert_one_line_error(fresh_cli("fuse", *PAIR, **offline(tmp_path)), "facebook/bart-base", "spacy-fusion download")


def test_help_and_a_refusal_need_no_large_library():
    code = """
import sys, spacy_fusion.cli, spacy_fusion_train.cli
try:
    spacy_fusion.cli.main()
except SystemExit as stop:
    print(stop.code, {"spacy", "torch", "trafilatura", "pypdfium2", "docx"} & set(sys.modules))
"""
    assert run_python(code, "summarize", ARTICLE_PATH, "--max-characters", 100) == "1 set()\n"
    assert "summarize" in cli().stdout


def test_users_text_cannot_command_the_terminal():
    text = "Red \x1b[31m\x9b2J [bold]alert\u2028."
    summary = Summary("a\x07", (SummarySentence(text, "verbatim", (Source("a", 0, len(text), text),)),))
    for printed in (render_json(summary), *(render_text(summary, cite=cite, labelled=True) for cite in (True, False))):
        assert set(printed).isdisjoint("\x1b\x9b\x07")
        assert "[bold]" in printed
    assert Summary.from_dict(json.loads(render_json(summary))) == summary
