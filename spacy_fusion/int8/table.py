"""Token embeddings that stay on disk. They are half of our weights, and a text needs few of them."""

import mmap
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

_FILE = "embeddings.npy"


def write_table(weight: torch.Tensor, folder: Path) -> None:
    np.save(folder / _FILE, weight.detach().half().numpy())


class Table:
    def __init__(self, folder: Path) -> None:
        with (folder / _FILE).open("rb") as file:
            np.lib.format.read_magic(file)
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            self._pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._rows = np.frombuffer(self._pages, dtype, offset=file.tell()).reshape(shape)

    def __getitem__(self, ids: NDArray[Any]) -> NDArray[np.float16]:
        """[..., width] for `ids` [...]."""
        rows: NDArray[np.float16] = self._rows[ids]
        if hasattr(mmap, "MADV_DONTNEED"):  # the system maps each row's neighbours too, and soon the whole file
            self._pages.madvise(mmap.MADV_DONTNEED)
        return rows
