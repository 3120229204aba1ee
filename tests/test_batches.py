import io
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from filelock import FileLock

from command import cli
from spacy_fusion.cli.checkpoint import Checkpoint
from spacy_fusion.engine import Engine
from spacy_fusion.read.inputs import document_jobs
from spacy_fusion.records import Summary
from support import assert_one_line_error

LINES = [json.dumps({"id": f"r{number}", "text": f"Zoë oiled pump {number}."}) + "\n" for number in range(7)]
LINES[1] = "{broken\n"
ROWS, OUT, PARTIAL, SIDECAR = map(Path, ("rows.jsonl", "out.jsonl", "out.jsonl.partial", "out.jsonl.resume.json"))
OPTIONS = ("--no-rewrite", "--format", "json", "--batch-size", "2")


@pytest.fixture(autouse=True)
def _in_a_folder_with_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.write_text("".join(LINES))


@pytest.fixture
def engine(monkeypatch):
    """A stand-in that is quick, lists the ids that it ran, and gets Ctrl-C at the one named in `stop_at`."""

    def run(_, jobs):
        if run.stop_at in [job.id for job in jobs]:
            run.stop_at = None
            raise KeyboardInterrupt
        run.ids += [job.id for job in jobs]
        return [Summary(job.id, error=getattr(job, "error", None) or None) for job in jobs]

    run.ids, run.stop_at = [], None
    monkeypatch.setattr(Engine, "run", run)
    return run


def summarize(*arguments, **options):
    return cli("summarize", *OPTIONS, "--output", OUT, *arguments, **options)


def uninterrupted(*arguments, **options):
    return cli("summarize", *OPTIONS, *arguments, **options).stdout.encode()


def stop_early(engine, *arguments, **options):
    engine.stop_at = "r4"
    finished = summarize(*arguments, **options)
    assert (finished.returncode, len(PARTIAL.read_bytes().splitlines())) == (130, 4)
    assert "add --resume" in finished.stderr
    engine.ids.clear()


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_a_killed_run_is_finished_byte_for_byte():
    OUT.write_text("earlier")
    program = Path(sys.executable).with_name("spacy-fusion")
    command = [program, "summarize", *OPTIONS, "--output", OUT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            # The pipe stays open, so the rows are being written as they come. The fourth one's error marks the moment.
            process.stdin.write("".join(lines := [LINES[0], *LINES[2:4], LINES[1]]))
            process.stdin.flush()
            assert "line 4 is not JSON" in process.stderr.readline()
            assert_one_line_error(summarize("--resume", stdin="".join(lines)), "Another run is writing")
        finally:
            process.kill()
    assert OUT.read_text() == "earlier"
    finished = summarize("--resume", stdin=(rows := "".join(lines + LINES[4:])))
    assert (finished.returncode, OUT.read_bytes()) == (1, uninterrupted(stdin=rows))
    assert "Resuming after" in finished.stderr
    assert sorted(folder()) == ["out.jsonl", "rows.jsonl"]


@pytest.mark.parametrize("beyond", [b"", b'{"id": "r4", "summ\xc3', b'{"id": "r4"}\n' * 99])
@pytest.mark.parametrize("layout", [[], ["--format", "text", "--cite"]])
def test_resume_runs_only_the_rest_and_remembers_failures(engine, beyond, layout):
    stop_early(engine, ROWS, *layout)
    PARTIAL.write_bytes(PARTIAL.read_bytes() + beyond)  # what a kill leaves after the last checkpoint
    finished = summarize(ROWS, *layout, "--resume", "--batch-size", 1)
    assert (finished.returncode, engine.ids) == (1, ["r4", "r5", "r6"])
    assert "1 of 7 rows failed" in finished.stderr
    assert folder() == {"rows.jsonl": ROWS.read_bytes(), "out.jsonl": uninterrupted(ROWS, *layout)}


@pytest.mark.parametrize("is_written", [False, True])
@pytest.mark.parametrize("checkpoint", range(6))
def test_a_kill_on_either_side_of_any_checkpoint_loses_nothing(engine, monkeypatch, checkpoint, is_written):
    states, save = [], Checkpoint.save

    def watched(*arguments):
        before = folder()
        save(*arguments)
        states.append(folder() if is_written else before)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", watched)
        summarize(ROWS)
    finished = folder()
    OUT.unlink()
    for name, data in states[checkpoint].items():
        Path(name).write_bytes(data)
    assert (summarize(ROWS, "--resume").returncode, folder()) == (1, finished)


@pytest.mark.parametrize(
    ("lines", "options", "expected"),
    [
        (LINES[::-1], [], "other input"),
        ([*LINES[:-1], LINES[-1].replace("oiled", "fixed")], [], "other input"),
        (LINES, ["--words", 9], "max_words was None and is now 9"),
        (LINES, ["--format", "text"], "format was 'json'"),
    ],
)
def test_resume_refuses_another_run_and_changes_nothing(engine, lines, options, expected):
    OUT.write_text("earlier")
    stop_early(engine, ROWS)
    ROWS.write_text("".join(lines))
    before = folder()
    assert_one_line_error(summarize(ROWS, "--resume", *options), PARTIAL, expected)
    assert folder() == before


@pytest.mark.parametrize("other", [LINES[:3], [LINES[0].replace("oiled", "fixed"), *LINES[1:]]])
def test_a_pipe_is_compared_row_by_row(engine, other):
    stop_early(engine, stdin="".join(LINES))
    assert_one_line_error(summarize("--resume", stdin="".join(other)), "other input")
    summarize("--resume", stdin="".join(LINES))
    assert engine.ids == ["r4", "r5", "r6"]


def test_a_pipe_of_which_no_row_was_done_cannot_replace_an_output(engine, monkeypatch):
    OUT.write_text("earlier")
    with monkeypatch.context() as patch:
        patch.setattr("spacy_fusion.cli.output._PartialFile.stop", lambda _: None)  # a kill tidies nothing
        engine.stop_at = "r0"
        summarize(stdin="".join(LINES))
    assert PARTIAL.read_bytes() == b""
    assert (summarize("--resume", stdin=LINES[2]).returncode, OUT.read_text()) == (1, "earlier")


@pytest.mark.parametrize("kept", [None, 0, 50, 10**6], ids=["no-output", "empty", "cut-short", "complete"])
def test_resume_with_no_stopped_run_completes_an_output_that_agrees(engine, kept):
    if kept is not None:
        OUT.write_bytes(uninterrupted(ROWS)[:kept])
    assert (summarize(ROWS, "--resume").returncode, OUT.read_bytes()) == (1, uninterrupted(ROWS))


@pytest.mark.parametrize("lines", [LINES[2:], LINES[:3], []], ids=["other-rows", "fewer-rows", "no-rows"])
def test_resume_never_replaces_the_finished_output_of_other_input(engine, lines):
    summarize(ROWS)
    ROWS.write_text("".join(lines))
    before = folder()
    finished = summarize(ROWS, "--resume")
    assert (finished.returncode, folder()) == (1, before)
    assert "out.jsonl is from other input" in finished.stderr


def test_a_damaged_partial_file_is_not_trusted(engine):
    stop_early(engine, ROWS)
    PARTIAL.write_bytes(PARTIAL.read_bytes()[:-20])
    assert "has changed" in summarize(ROWS, "--resume").stderr
    assert OUT.read_bytes() == uninterrupted(ROWS)


@pytest.mark.parametrize(("sidecar", "expected"), [("{", "start again"), ('{"format_version": 3}', "later release")])
def test_an_unreadable_checkpoint_gives_one_line(engine, sidecar, expected):
    stop_early(engine, ROWS)
    SIDECAR.write_text(sidecar)
    assert_one_line_error(summarize(ROWS, "--resume"), SIDECAR, expected)


def test_a_run_stopped_in_format_1_resumes_in_the_precision_that_it_had(engine):
    stop_early(engine, ROWS)
    stored = json.loads(SIDECAR.read_text()) | {"format_version": 1}
    del stored["options"]["precision"]
    SIDECAR.write_text(json.dumps(stored))
    assert "precision was 'float32'" in summarize(ROWS, "--resume").stderr
    summarize(ROWS, "--resume", "--precision", "float32")
    assert OUT.read_bytes() == uninterrupted(ROWS)


def test_without_resume_a_stopped_run_is_dropped_only_once_there_is_a_result(engine):
    stop_early(engine, ROWS)
    before, engine.stop_at = folder(), "r0"
    assert "add --resume" in summarize(ROWS).stderr
    assert folder() == before
    summarize(ROWS, "--format", "text")
    assert folder() == {"rows.jsonl": ROWS.read_bytes(), "out.jsonl": uninterrupted(ROWS, "--format", "text")}


def test_two_runs_never_share_an_output(engine):
    with FileLock(".out.jsonl.lock"):
        assert_one_line_error(summarize(ROWS), "Another run is writing out.jsonl")


def test_a_linked_private_output_stays_linked_and_private(engine):
    (real := Path("real.jsonl")).touch(0o600)
    OUT.symlink_to(real)
    summarize(ROWS)
    assert (OUT.is_symlink(), real.stat().st_mode & 0o777, real.read_bytes()) == (True, 0o600, uninterrupted(ROWS))


def test_resume_needs_a_file_of_lines():
    assert_one_line_error(cli("summarize", ROWS, "--resume"), "--output")
    assert_one_line_error(summarize(ROWS, "--resume", "--format", "html"), "cannot be resumed")
    assert_one_line_error(summarize(ROWS.rename(PARTIAL)), "overwrite")


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("", '{"text": "%s"}\n', "utf-8"),
        ("", '{"text": "%s"}\r', "utf-16"),
        ("id,text\n", 'a,"%s"\n', "utf-8"),
    ],
    ids=["jsonl", "utf-16-with-cr", "csv"],
)
def test_a_batch_is_read_in_constant_memory(monkeypatch, header, row, encoding):
    data = (header + row % ("word " * 1000) * 1000).encode(encoding)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    tracemalloc.start()
    try:
        is_batch, jobs = document_jobs([Path("-")], "text", 10**6)
        assert (is_batch, sum(len(job.documents[0].text) for job in jobs)) == (True, 5_000_000)
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()
