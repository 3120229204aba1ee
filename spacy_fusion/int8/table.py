"""Token embeddings that stay on disk. They are half of our weights, and a text needs few of them."""

import os
import threading
import weakref
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

_FILE = "embeddings.npy"


def write_table(weight: torch.Tensor, folder: Path) -> None:
    np.save(folder / _FILE, weight.detach().half().numpy())


class Table:
    """Rows are read, not mapped: the system would map their neighbours too, and soon the whole file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = (folder / _FILE).open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        np.lib.format.read_magic(self._file)
        (_, self._width), *_ = np.lib.format.read_array_header_1_0(self._file)
        self._start = self._file.tell()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self._folder,)

    def __getitem__(self, ids: NDArray[Any]) -> NDArray[np.float16]:
        """[..., width] for `ids` [...]."""
        distinct, places = np.unique(ids, return_inverse=True)
        rows = np.frombuffer(b"".join(map(self._row, distinct.tolist())), np.float16).reshape(
            len(distinct), self._width
        )
        return rows[places.reshape(ids.shape)]

    def _row(self, token: int) -> bytes:
        size = 2 * self._width
        if hasattr(os, "pread"):  # a forked child shares the file's position with its parent
            return os.pread(self._file.fileno(), size, self._start + token * size)
        with self._lock:
            self._file.seek(self._start + token * size)
            return self._file.read(size)
