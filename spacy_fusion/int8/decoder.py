"""The state of a beam search over the graphs of `bart.py`."""

import json
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_fusion.int8.history import History
from spacy_fusion.int8.memory import REGISTER_FLOATS, Memory, as_mask, with_rows
from spacy_fusion.int8.session import Arrays, Session
from spacy_fusion.int8.shortlist import Shortlist
from spacy_fusion.int8.table import Table
from spacy_fusion.models.pieces import Pieces

_ENCODED_TOKENS = 384  # at once; the states of more would not stay in the processor's cache


class Bart:
    """What `write_bart` put in a folder."""

    def __init__(self, folder: Path) -> None:
        self.encoder, self.decoder = Session(folder / "encoder.onnx"), Session(folder / "decoder.onnx")
        self.table, self.pieces, self.shortlist = Table(folder), Pieces.read(folder), Shortlist.read(folder)
        shape = json.loads((folder / "decoder.json").read_bytes())
        self.start_id, self.layers, self.heads, self.head_width = (
            shape[key] for key in ("start_id", "layers", "heads", "head_width")
        )


class Int8Decoder:
    def __init__(self, model: Bart, prompts: Sequence[Sequence[int]]) -> None:
        own_ids = [model.shortlist.own_ids(prompt, model.pieces) for prompt in prompts]
        self._model = model
        own_mask = _mask(list(map(len, own_ids)))
        padded_ids = np.zeros(own_mask.shape, np.int64)
        for row, ids in enumerate(own_ids):
            padded_ids[row, : len(ids)] = ids
        self._fixed: Arrays = {  # the inputs that every step shares, each [rows, ...]
            **self._encode(prompts).arrays,
            "source_mask": _mask(list(map(len, prompts)))[:, None, None],
            "own_ids": padded_ids[:, None],
            "own_mask": own_mask[:, None],
            "own_vectors": model.table[padded_ids].astype(np.float32),
        }
        self._history = History(model.layers, len(prompts), model.heads, model.head_width)
        self._latest: Arrays = {}
        self._slots = np.arange(len(prompts))  # where each of the search's rows lies in our arrays

    def extend(self, rows: torch.Tensor, prefixes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        _, beams, steps = prefixes.shape
        ids = np.full((len(rows), beams), self._model.start_id)
        if steps:
            ids[self._slots] = prefixes[..., -1].numpy()
        step: Arrays = {"tokens": self._model.table[ids], "positions": np.array([steps])}
        self._latest = self._model.decoder(self._fixed | self._history.inputs() | step)
        scores, places = self._latest["scores"], self._latest["places"]  # [rows, beams, candidates]
        common = self._model.shortlist.common
        own = np.take_along_axis(self._fixed["own_ids"], np.maximum(places - common, 0), axis=-1)
        tokens = np.where(places < common, places, own)
        return torch.from_numpy(scores[self._slots]), torch.from_numpy(tokens[self._slots])

    def keep(self, rows: torch.Tensor, parents: torch.Tensor) -> None:
        """The last rows move into the slots of finished ones, so that the others are not copied."""
        old = self._slots[rows.numpy()]
        self._slots = old.copy()
        self._slots[old >= len(old)] = np.setdiff1d(np.arange(len(old)), old)
        order = np.argsort(self._slots)
        self._fixed = with_rows(self._fixed, old[order])
        self._history.advance(self._latest, old[order], parents.numpy()[order])

    def _encode(self, prompts: Sequence[Sequence[int]]) -> Memory:
        """Prompts of one length are read together, and padded only afterwards."""
        model, longest, start = self._model, _rounded_up(max(map(len, prompts))), 0
        layers = (f"source{at}" for at in range(model.layers))
        memory = Memory(layers, len(prompts), model.heads, longest, model.head_width)
        for length, alike in groupby(prompts, key=len):
            while chunk := list(islice(alike, max(1, _ENCODED_TOKENS // length))):
                rows = slice(start, start := start + len(chunk))
                outputs = model.encoder({"tokens": model.table[np.array(chunk)], "positions": np.arange(length)})
                for name, array in memory.by_place().items():
                    array[rows, :, :length] = outputs[name]
        return memory


def _rounded_up(length: int) -> int:
    return -(-length // REGISTER_FLOATS) * REGISTER_FLOATS


def _mask(lengths: Sequence[int]) -> NDArray[np.float32]:
    """[rows, the longest rounded up]: zero within each length."""
    return as_mask(np.arange(_rounded_up(max(1, *lengths))) < np.array(lengths)[:, None])
