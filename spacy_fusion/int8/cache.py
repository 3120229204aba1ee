"""Converted models on disk, each in a folder named for the weights that it was made from."""

import contextlib
import hashlib
import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

from spacy_fusion.errors import ModelError, describe
from spacy_fusion.files import cache_folder
from spacy_fusion.models.held import model_files
from spacy_fusion.models.hub import unloadable

logger = logging.getLogger(__name__)

_CONTENTS = "contents.json"
_UNUSED_SECONDS = 30 * 24 * 3600
# A change to how models are converted makes new entries, so the cache needs no format version.
_CONVERTERS = [
    *sorted(Path(__file__).parent.glob("*.py")),
    *(Path(__file__).parents[1] / name for name in ("fuse/quantized.py", "models/pieces.py", "words.py")),
]


def converted(kind: str, sources: Iterable[str], write: Callable[[Path], None]) -> Path:
    """A whole folder that `write` filled, now or earlier. `sources` must change whenever what it writes would."""
    key = hashlib.sha256("\n".join([*map(_digest, _CONVERTERS), *sources]).encode()).hexdigest()
    name, cache = f"{kind.replace(' ', '-')}-{key[:24]}", cache_folder().absolute()
    try:
        return _found_or_made(cache / "int8" / name, kind, write)
    except ModelError:
        raise
    except OSError as error:
        problem = f"Cannot write to {cache} ({describe(error)})"
    try:
        entry = _found_or_made(_own_temporary_folder() / name, kind, write)
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(
            f"{problem} or to a temporary folder; set SPACY_FUSION_CACHE to a writable one, or precision to float32."
        ) from error
    logger.warning("%s, so the %s is kept in %s; set SPACY_FUSION_CACHE to choose.", problem, kind, entry.parent)
    return entry


def _found_or_made(entry: Path, kind: str, write: Callable[[Path], None]) -> Path:
    if _is_whole(entry):
        with contextlib.suppress(OSError):
            os.utime(entry)
    else:
        _make(entry, kind, write)
        _remove_unused(entry.parent)
    return entry


def _own_temporary_folder() -> Path:
    """One for each user, so that workers share it and no killed one leaves a copy of its own behind."""
    user = os.getuid() if hasattr(os, "getuid") else None  # Windows has a temporary folder for each user
    folder = Path(gettempdir(), f"spacy-fusion-{user or 0}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if user is not None and (status.st_uid != user or status.st_mode & 0o077):
        raise PermissionError(f"others may write to {folder}")
    return folder


def folder_digests(*folders: Path) -> list[str]:
    digests = []
    for folder in folders:
        try:
            digests += [f"{path.name} {_identity(path)}" for path in model_files(folder)]
        except OSError as error:
            raise unloadable(folder, describe(error)) from error
    return digests


def _identity(path: Path) -> str:
    """The Hub's cache names a file by its digest, which spares us reading a gigabyte at each start."""
    blob = path.resolve()
    if path.parent.parent.name != "snapshots" or blob.parent.name != "blobs":
        return _digest(path)
    status = blob.stat()
    return f"{blob.name} {status.st_size} {int(status.st_mtime)}"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _contents(folder: Path, name: str) -> dict[str, object]:
    """The runtime would take damaged weights without a word, so every byte is checked."""
    files = (path for path in sorted(folder.glob("[!.]*")) if path.name != _CONTENTS)
    return {"name": name, "sha256": {path.name: _digest(path) for path in files}}


def _is_whole(entry: Path) -> bool:
    try:
        return bool(json.loads((entry / _CONTENTS).read_bytes()) == _contents(entry, entry.name))
    except (OSError, ValueError):
        return False


def _make(entry: Path, kind: str, write: Callable[[Path], None]) -> None:
    """Write beside `entry` and rename. Of two processes that start together, one converts and the other waits."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if _is_whole(entry):
            return
        cause = "its cached copy was damaged" if entry.exists() else "once"
        partial = entry.with_suffix(".partial")
        try:
            _remove(partial)
            partial.mkdir()
            write(partial)
            (partial / _CONTENTS).write_text(json.dumps(_contents(partial, entry.name)), encoding="utf-8")
            for path in partial.iterdir():
                path.chmod(partial.stat().st_mode & 0o666)  # an image is often built by one user and run by another
            _remove(entry)
            partial.rename(entry)
        finally:
            _remove(partial)
    logger.info("Converted the %s to int8 (%s).", kind, cause)


def _remove_unused(folder: Path) -> None:
    """Each newly trained fuser adds an entry, which nothing else would ever remove."""
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            if path.is_dir() and time.time() - path.stat().st_mtime > _UNUSED_SECONDS:
                _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
