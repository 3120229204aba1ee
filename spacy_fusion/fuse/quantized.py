"""A BART fuser in int8."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from spacy_fusion.fuse.manifest import Decoding, Seq2SeqManifest, read_fuser_manifest
from spacy_fusion.fuse.original import Original
from spacy_fusion.fuse.prompted import PromptedFuser
from spacy_fusion.fuse.search import Hypothesis, search_among
from spacy_fusion.int8.cache import converted, folder_digests
from spacy_fusion.int8.decoder import Bart, Int8Decoder
from spacy_fusion.int8.lanes import lane_count
from spacy_fusion.int8.support import BART, is_described, is_stored_as
from spacy_fusion.models.hub import with_base

if TYPE_CHECKING:
    from spacy_fusion.fuse.seq2seq import Seq2SeqFuser


class Int8Fuser(PromptedFuser):
    """`save` writes the weights that it was converted from."""

    def __init__(self, entry: Path, decoding: Decoding, original: Original) -> None:
        self._model = Bart(entry)
        super().__init__(self._model.pieces, decoding)
        self._original = original

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object]]:
        """The cache may be another one, or gone, where it is unpickled."""
        source = self._original.source
        return load_int8_fuser if isinstance(source, Path) else quantize, (source,)

    def save(self, folder: Path) -> None:
        self._original.save(folder)

    @property
    def _max_batch_tokens(self) -> float:
        return 3072  # about 130 MB for each lane; larger batches are no quicker

    @property
    def _lanes(self) -> int:
        return lane_count()

    def _generate(self, prompts: list[list[int]]) -> list[list[Hypothesis]]:
        decoder = Int8Decoder(self._model, prompts)
        return search_among(decoder.extend, decoder.keep, torch.arange(len(prompts)), self.search)


def load_int8_fuser(folder: Path) -> Int8Fuser | None:
    """None for a model that has no int8 form."""
    manifest = read_fuser_manifest(folder)
    if not isinstance(manifest, Seq2SeqManifest):
        return None
    folders = with_base(folder, manifest.base)
    if not is_stored_as(folders[-1], BART):
        return None
    entry = converted("fuser", folder_digests(*folders), lambda target: _convert(_in_torch(folder), target))
    return Int8Fuser(entry, manifest.decoding, Original(folder))


def quantize(fuser: "Seq2SeqFuser") -> Int8Fuser | None:
    """For a model that is in memory already, and may differ from any folder."""
    model: Any = fuser.model
    if not is_described(config := model.config.to_dict(), BART):
        return None
    digest = hashlib.sha256(fuser.pieces.definition().encode())
    for weight in (*model.parameters(), model.final_logits_bias):
        digest.update(weight.detach().contiguous().numpy())
    shape = [config[key] for key in ("encoder_attention_heads", "decoder_attention_heads", "scale_embedding")]
    sources = [digest.hexdigest(), str([*shape, config["decoder_start_token_id"]]), fuser.decoding.model_dump_json()]
    entry = converted("fuser", sources, partial(_convert, fuser))
    return Int8Fuser(entry, fuser.decoding, Original(fuser))


def _in_torch(folder: Path) -> Any:
    from spacy_fusion.fuse.families import load_model_fuser

    return load_model_fuser(folder)


def _convert(fuser: "Seq2SeqFuser", target: Path) -> None:
    from spacy_fusion.int8.bart import write_bart

    keeps_wording, candidates = fuser.decoding.wording == "exact", fuser.search.candidates
    write_bart(fuser.model.float(), fuser.pieces, target, keeps_wording=keeps_wording, candidates=candidates)
