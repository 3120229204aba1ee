"""A model folder that stays readable after the user moves, replaces or deletes it."""

import os
import shutil
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from spacy_fusion.errors import describe
from spacy_fusion.models.hub import unloadable


class HeldFolder:
    """A model in int8 or half precision is saved from the full weights, which this keeps open and not in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder = folder.absolute()
        self._lock = threading.Lock()
        files = ExitStack()
        weakref.finalize(self, files.close)
        try:
            self._files = {path.name: files.enter_context(path.open("rb")) for path in model_files(folder)}
        except OSError as error:
            raise unloadable(folder, describe(error)) from error

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self._folder,)

    @contextmanager
    def as_loaded(self) -> Iterator[Path]:
        """The folder itself if its files are still the same ones, or else a passing copy of them."""
        if self._is_in_place():
            yield self._folder
            return
        with self._lock, TemporaryDirectory(ignore_cleanup_errors=True) as copy:
            for name, file in self._files.items():
                file.seek(0)
                with Path(copy, name).open("wb") as target:
                    shutil.copyfileobj(file, target)
            yield Path(copy)

    def _is_in_place(self) -> bool:
        try:
            return all(
                os.path.samestat(os.fstat(file.fileno()), (self._folder / name).stat())
                for name, file in self._files.items()
            )
        except OSError:
            return False


def model_files(folder: Path) -> list[Path]:
    """Those that loading may read: the weights, the configs and the tokenizer."""
    suffixes = (".safetensors", ".json", ".txt", ".model")
    return sorted(path for path in folder.iterdir() if path.suffix in suffixes and path.is_file())
