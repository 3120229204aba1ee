"""Where our files go, and writes that either finish or leave the old contents alone."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy_fusion.errors import ModelError, describe


def cache_folder() -> Path:
    if chosen := os.environ.get("SPACY_FUSION_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spacy-fusion"


def _hidden_sibling(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` when the block succeeds."""
    if path.exists() and not path.is_file():  # a pipe or /dev/null must not be replaced
        yield path
        return
    path = path.resolve()
    partial = _hidden_sibling(path)
    try:
        yield partial
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def filling_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` when the block succeeds.

    Each file is renamed into place, so a model that is memory-mapped from `folder` stays valid.
    """
    folder.mkdir(parents=True, exist_ok=True)
    partial = _hidden_sibling(folder / "files")
    partial.mkdir()
    try:
        yield partial
        for path in sorted(partial.rglob("*")):
            if path.is_file():
                target = folder / path.relative_to(partial)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.chmod(partial.stat().st_mode & 0o666)  # safetensors ignores the umask
                path.replace(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_json(path: Path, value: object) -> None:
    with replacing_file(path) as partial:
        partial.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_manifest(path: Path, newest_version: int) -> dict[str, Any]:
    """Read the JSON file that describes a stored folder, refusing a format from a later release."""
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        version = int(manifest["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged_folder(path.parent, f"{path.name}: {describe(error)}") from error
    if version > newest_version:
        raise ModelError(f"{path} has format version {version}, from a later release; upgrade spacy-fusion.")
    return manifest


def damaged_folder(folder: os.PathLike[str], cause: str) -> ModelError:
    return ModelError(f"The model folder {folder} is damaged ({cause}); copy, save or train it again.")
