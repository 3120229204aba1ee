"""A model that reads token ids once and gives one array, in int8 or in torch."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray

from spacy_fusion.int8.cache import converted, folder_digests
from spacy_fusion.int8.lanes import in_lanes, lane_count
from spacy_fusion.int8.session import Arrays, Session
from spacy_fusion.int8.support import is_stored_as
from spacy_fusion.int8.table import Table
from spacy_fusion.models.device import Placement
from spacy_fusion.models.held import HeldFolder
from spacy_fusion.models.linear import use_onednn
from spacy_fusion.models.pieces import Pieces

if TYPE_CHECKING:
    from spacy_fusion.models.folder import Writable


@dataclass(frozen=True)
class Kind:
    name: str
    output: str  # as transformers names it
    assumed: Mapping[str, Any]  # of the config, by `convert`
    load: Callable[[Path], tuple[Any, Any]]  # the model in torch, and its tokenizer
    convert: Callable[[Any, Pieces, Path], None]
    reduce: Callable[[NDArray[np.float32]], NDArray[np.float32]] = np.asarray  # to what is kept of a batch


class Runner:
    """`folders` are the model's own and, for an adapter, its base's."""

    def __init__(self, kind: Kind, folders: Sequence[Path], placement: Placement) -> None:
        self._kind = kind
        self._held = HeldFolder(folders[0])
        self._session: Session | None = None
        if placement.is_int8 and is_stored_as(folders[-1], kind.assumed):
            entry = converted(kind.name, folder_digests(*folders), self._convert)
            self._session, self._table, self.pieces = Session(entry / "model.onnx"), Table(entry), Pieces.read(entry)
        else:
            self.model, tokenizer = kind.load(folders[0])
            placement.move(self.model.eval())
            use_onednn(self.model)
            self.pieces = Pieces.of(tokenizer)
        self.config: dict[str, Any] = json.loads((folders[-1] / "config.json").read_bytes())

    def run(self, batches: Sequence[Sequence[Sequence[int]]]) -> list[NDArray[np.float32]]:
        """The rows of each batch are of one length."""
        return in_lanes(self._run, batches, 1 if self._session is None else lane_count())

    def save(self, target: Path, manifest: "Writable | None" = None) -> None:
        """In full precision, whatever it runs in."""
        from spacy_fusion.models.folder import save_whole_model

        with self._held.as_loaded() as folder:
            save_whole_model(target, *self._kind.load(folder), manifest)

    def _run(self, rows: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        if self._session is not None:
            inputs: Arrays = {"tokens": self._table[np.array(rows)], "positions": np.arange(len(rows[0]))}
            return self._kind.reduce(self._session(inputs)[self._kind.output])
        with torch.inference_mode():
            output = self.model(input_ids=torch.tensor(rows, device=self.model.device))[self._kind.output]
        return self._kind.reduce(output.float().cpu().numpy())

    def _convert(self, target: Path) -> None:
        with self._held.as_loaded() as folder:
            model, tokenizer = self._kind.load(folder)
            pieces = Pieces.of(tokenizer)
            self._kind.convert(model.eval().float(), pieces, target)
            pieces.write(target)
