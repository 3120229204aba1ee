import os
import pickle
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from spacy_fusion import ModelError
from spacy_fusion.fuse.quantized import load_int8_fuser
from spacy_fusion.int8 import cache
from support import run_python

PROMPTS = [[0, 40, 41, 42, 2]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_FUSION_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return tmp_path / "cache" / "int8"


def entries(folder):
    return sorted(path for path in folder.iterdir() if path.is_dir())


def written(fuser_folder):
    return load_int8_fuser(fuser_folder)._generate(PROMPTS)


def flip_a_bit(path):
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 0x40
    path.write_bytes(contents)


def test_the_same_weights_are_converted_once_and_other_weights_again(folder, tiny_fuser, tmp_path):
    copy = shutil.copytree(tiny_fuser, tmp_path / "copy")
    expected = written(tiny_fuser)
    (entry,) = entries(folder)
    made = (entry / "contents.json").stat().st_mtime_ns
    assert written(copy) == expected
    assert (entries(folder), (entry / "contents.json").stat().st_mtime_ns) == ([entry], made)

    before = (copy / "model.safetensors").stat()
    save_file(
        {name: 2 * one for name, one in load_file(copy / "model.safetensors").items()}, copy / "model.safetensors"
    )
    os.utime(copy / "model.safetensors", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert written(copy) != expected


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: flip_a_bit(entry / "decoder.int8-weights"),
        lambda entry: flip_a_bit(entry / "embeddings.npy"),
        lambda entry: (entry / "encoder.onnx").write_bytes(b""),
        lambda entry: (entry / "tokenizer.json").unlink(),
        lambda entry: (entry / "contents.json").write_text("{"),
        lambda entry: (shutil.rmtree(entry), entry.write_text("a file")),
        lambda entry: entry.rename(entry.with_suffix(".partial")),  # as a killed conversion leaves it
    ],
    ids=["weights", "embeddings", "emptied", "missing", "contents", "file", "killed"],
)
def test_a_damaged_entry_is_rebuilt(folder, tiny_fuser, damage):
    expected = written(tiny_fuser)
    (entry,) = entries(folder)
    whole = {path.name: path.read_bytes() for path in entry.iterdir()}
    damage(entry)
    assert written(tiny_fuser) == expected
    assert entries(folder) == [entry]
    assert {path.name: path.read_bytes() for path in entry.iterdir()} == whole


def test_a_cache_that_cannot_be_written_is_worked_around_or_named(tiny_fuser, tmp_path, monkeypatch, caplog):
    expected = written(tiny_fuser)
    (tmp_path / "file").touch()  # permissions would not stop root
    monkeypatch.setenv("SPACY_FUSION_CACHE", str(tmp_path / "file" / "cache"))
    assert written(tiny_fuser) == expected
    assert "set SPACY_FUSION_CACHE" in caplog.text

    next(tmp_path.glob("spacy-fusion-*")).chmod(0o777)  # anyone could have put weights there
    with pytest.raises(ModelError, match=r"Cannot write to .* or precision to float32"):
        written(tiny_fuser)


def test_a_model_goes_on_working_when_its_entry_is_deleted(folder, tiny_fuser):
    fuser = load_int8_fuser(tiny_fuser)
    expected = fuser._generate(PROMPTS)
    shutil.rmtree(folder)
    assert fuser._generate(PROMPTS) == expected


def test_of_two_processes_that_start_together_one_converts(tmp_path):
    code = """
import os, sys, time
from pathlib import Path
from spacy_fusion.int8.cache import converted
meeting = Path(sys.argv[1])
(meeting / str(os.getpid())).touch()
deadline = time.monotonic() + 120
while len(list(meeting.iterdir())) < 2 and time.monotonic() < deadline:
    time.sleep(0.01)
def write(folder):
    time.sleep(0.5)
    (folder / "maker").write_text(str(os.getpid()))
print((converted("model", ["weights"], write) / "maker").read_text())
"""
    (meeting := tmp_path / "meeting").mkdir()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run_python, [code] * 2, [meeting] * 2)
    assert first == second
    assert (meeting / first.strip()).exists()


def test_an_entry_that_nobody_has_used_for_a_month_is_removed(folder):
    def entry(name):
        return cache.converted(name, [], lambda target: (target / "file").touch())

    used, unused = entry("used"), entry("unused")
    for path in (used, unused):
        os.utime(path, (0, time.time() - 31 * 24 * 3600))
    entry("used")
    assert [entry("new"), used] == entries(folder)


def test_a_fuser_may_be_the_current_folder(tiny_fuser, monkeypatch):
    expected = written(tiny_fuser)
    monkeypatch.chdir(tiny_fuser)
    assert written(Path()) == expected


def test_a_pickled_fuser_does_not_need_the_cache_that_it_was_made_with(folder, tiny_fuser):
    fuser = load_int8_fuser(tiny_fuser)
    pickled = pickle.dumps(fuser)
    shutil.rmtree(folder)
    assert pickle.loads(pickled)._generate(PROMPTS) == fuser._generate(PROMPTS)
