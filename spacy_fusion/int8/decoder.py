"""The state of a beam search over the graphs of `bart.py`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_fusion.int8.history import REGISTER_FLOATS, History, as_mask, with_rows
from spacy_fusion.int8.session import Arrays, Session
from spacy_fusion.int8.shortlist import Shortlist
from spacy_fusion.int8.table import Table
from spacy_fusion.models.pieces import Pieces


class Bart:
    """What `write_bart` put in a folder."""

    def __init__(self, folder: Path) -> None:
        self.encoder, self.decoder = Session(folder / "encoder.onnx"), Session(folder / "decoder.onnx")
        self.table, self.pieces, self.shortlist = Table(folder), Pieces.read(folder), Shortlist.read(folder)
        self.start_id = int((folder / "start.json").read_bytes())


class Int8Decoder:
    def __init__(self, model: Bart, prompts: Sequence[Sequence[int]]) -> None:
        own_ids = [model.shortlist.own_ids(prompt, model.pieces) for prompt in prompts]
        self._model = model
        own_mask = _mask(list(map(len, own_ids)))
        self._own_ids = np.zeros(own_mask.shape, np.int64)
        for row, ids in enumerate(own_ids):
            self._own_ids[row, : len(ids)] = ids
        self._sources = self._encode(prompts)  # the inputs that every step shares, each [rows, ...]
        self._sources["source_mask"] = _mask(list(map(len, prompts)))[:, None, None]
        self._sources["own_biases"] = (self._sources["own_biases"] + own_mask)[:, None]
        rows, heads, _, width = self._sources["source_values0"].shape
        self._history = History(sum(name.startswith("source_values") for name in self._sources), rows, heads, width)
        self._latest: Arrays = {}
        self._slots = np.arange(rows)  # where each of the search's rows lies in our arrays

    def extend(self, rows: torch.Tensor, prefixes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        _, beams, steps = prefixes.shape
        ids = np.full((len(rows), beams), self._model.start_id)
        if steps:
            ids[self._slots] = prefixes[..., -1].numpy()
        step: Arrays = {"tokens": self._model.table[ids], "positions": np.array([steps])}
        self._latest = self._model.decoder(self._sources | self._history.inputs() | step)
        scores, places = self._latest["scores"], self._latest["places"]  # [rows, beams, candidates]
        common = self._model.shortlist.common
        own = np.take_along_axis(self._own_ids[:, None], np.maximum(places - common, 0), axis=-1)
        tokens = np.where(places < common, places, own)
        return torch.from_numpy(scores[self._slots]), torch.from_numpy(tokens[self._slots])

    def keep(self, rows: torch.Tensor, parents: torch.Tensor) -> None:
        """The last rows move into the slots of finished ones, so that the others are not copied."""
        old = self._slots[rows.numpy()]
        self._slots = old.copy()
        self._slots[old >= len(old)] = np.setdiff1d(np.arange(len(old)), old)
        order = np.argsort(self._slots)
        self._own_ids = with_rows(self._own_ids, old[order])
        self._sources = {name: with_rows(array, old[order]) for name, array in self._sources.items()}
        self._history.advance(self._latest, old[order], parents.numpy()[order])

    def _encode(self, prompts: Sequence[Sequence[int]]) -> Arrays:
        """Prompts of one length are read together, and padded only afterwards."""
        padded: Arrays = {}
        longest, start = _rounded_up(max(map(len, prompts))), 0
        for length, alike in groupby(prompts, key=len):
            ids = np.array(list(alike))
            rows = slice(start, start := start + len(ids))
            own: Arrays = {"own_ids": self._own_ids[rows], "own_tokens": self._model.table[self._own_ids[rows]]}
            outputs = self._model.encoder({"tokens": self._model.table[ids], "positions": np.arange(length), **own})
            for name, array in outputs.items():
                if name not in padded:
                    shape = [len(prompts), *array.shape[1:]]
                    if name.startswith("source_"):
                        shape[3 if name.startswith("source_keys") else 2] = longest
                    padded[name] = np.zeros(shape, np.float32)
                padded[name][(rows, *map(slice, array.shape[1:]))] = array
        return padded


def _rounded_up(length: int) -> int:
    return -(-length // REGISTER_FLOATS) * REGISTER_FLOATS


def _mask(lengths: Sequence[int]) -> NDArray[np.float32]:
    """[rows, the longest rounded up]: zero within each length."""
    return as_mask(np.arange(_rounded_up(max(1, *lengths))) < np.array(lengths)[:, None])
