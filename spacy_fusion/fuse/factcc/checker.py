"""A trained checker: loading it, saving it, and asking it about whole claims."""

from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import PreTrainedTokenizerBase

from spacy_fusion.errors import InputError, OptionError
from spacy_fusion.fuse.factcc.inputs import lay_out, tokenise
from spacy_fusion.fuse.factcc.manifest import CHECKER_MANIFEST, CheckerManifest, Reading
from spacy_fusion.fuse.factcc.model import CHECKER_MODELS, CheckerModel
from spacy_fusion.models.device import place
from spacy_fusion.models.folder import load_adapted_model, load_whole_model, save_whole_model
from spacy_fusion.models.linear import use_onednn


class Checker:
    def __init__(self, model: CheckerModel, tokenizer: PreTrainedTokenizerBase, reading: Reading) -> None:
        self.model: CheckerModel = model.train(False)
        use_onednn(model)
        self.tokenizer = tokenizer
        self.reading = reading

    def save(self, folder: Path) -> None:
        """Write the whole model, which loads without its base."""
        manifest = CheckerManifest(reading=self.reading)
        save_whole_model(folder, self.model, self.tokenizer, manifest)

    @torch.inference_mode()
    def support(self, sources: Sequence[Sequence[str]], claims: Sequence[str], *, batch_size: int = 32) -> list[float]:
        """For each claim, the probability that it is faithful to its sources.

        Sources are cut at the window. A claim past the window gets 0: its unread end could say anything.
        """
        if len(sources) != len(claims) or any(isinstance(sentences, str) for sentences in sources):
            raise InputError('Give each claim a list of sources, as in support([["One.", "Two."]], ["Both."]).')
        if not claims:
            return []
        joined = tokenise(self.tokenizer, [" ".join(sentences) for sentences in sources])["input_ids"]
        source_ids = [ids[: self.reading.max_source_tokens] for ids in joined]
        claim_ids = tokenise(self.tokenizer, claims)["input_ids"]
        fitting = [index for index, ids in enumerate(claim_ids) if len(ids) <= self.reading.max_claim_tokens]
        fitting.sort(key=lambda index: len(source_ids[index]) + len(claim_ids[index]))
        supports = [0.0] * len(claims)
        for start in range(0, len(fitting), batch_size):
            batch = fitting[start : start + batch_size]
            inputs = lay_out(
                self.tokenizer, [source_ids[at] for at in batch], [claim_ids[at] for at in batch], self.model.device
            )
            for index, support in zip(batch, self.model(**inputs).log_support.exp().tolist(), strict=True):
                supports[index] = support
        return supports


def load_checker(folder: Path, device: str = "cpu", precision: str = "float32") -> Checker:
    if not (folder / CHECKER_MANIFEST).is_file():
        raise OptionError(
            f"{folder} has no {CHECKER_MANIFEST}; name a folder that `spacy-fusion-train fit factcc` wrote."
        )
    placement = place(device, precision)
    manifest = CheckerManifest.read(folder)
    model_class = CHECKER_MODELS[manifest.reading.kind]
    if manifest.base is None:
        model, tokenizer = load_whole_model(folder, model_class)
    else:
        adapted, tokenizer = load_adapted_model(folder, manifest.base, model_class)
        model = adapted.merge_and_unload()
    assert isinstance(model, CheckerModel)
    placement.move(model)
    return Checker(model, tokenizer, manifest.reading)
