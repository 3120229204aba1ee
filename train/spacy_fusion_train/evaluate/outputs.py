"""A fuser's own first choice for each row: no check, no second try and no fallback."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from spacy_fusion.files import write_json
from spacy_fusion.fuse.families import ModelFuser
from spacy_fusion.loader import Loader
from spacy_fusion.settings import Settings
from spacy_fusion_train.data.chains import group_of
from spacy_fusion_train.data.records import Row

_BATCHES_SORTED_TOGETHER = 8


def own_outputs(
    rows: Sequence[Row], settings: Settings, loader: Loader, dtype: torch.dtype = torch.float32
) -> list[str]:
    fuser = loader.fuser(settings)
    if isinstance(fuser, ModelFuser):
        fuser.model.to(dtype)
    outputs: list[str] = []
    step = _BATCHES_SORTED_TOGETHER * settings.batch_size
    with tqdm(total=len(rows), desc=Path(str(settings.fuser)).name, unit=" rows") as bar:
        for start in range(0, len(rows), step):
            requests = [group_of(row).request(fuser) for row in rows[start : start + step]]
            outputs += [proposals[0].text for proposals in fuser.propose(requests, batch_size=settings.batch_size)]
            bar.update(len(requests))
    return outputs


def kept(folder: Path | None, name: str, compute: Callable[[], list[Any]]) -> list[Any]:
    """Read from the folder if it has them, and else written there. `name` must say all that they depend on."""
    if folder is None:
        return compute()
    path = folder / f"{name}.json"
    if not path.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        write_json(path, compute())
    return list(json.loads(path.read_bytes()))


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def rows_digest(rows: Sequence[Row]) -> str:
    return digest([(row.sources, row.target, row.chains, *filter(None, [row.allennlp])) for row in rows])
