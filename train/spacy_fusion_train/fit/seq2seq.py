"""Training an encoder-decoder to fuse and compress."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import torch
from transformers import AutoModelForSeq2SeqLM

from spacy_fusion.fuse.batching import NO_LABEL, padded
from spacy_fusion.fuse.manifest import Decoding, Seq2SeqManifest
from spacy_fusion.fuse.prompt import Controls, encode_prompt, encode_target, observed_controls
from spacy_fusion.models.pieces import Pieces
from spacy_fusion_train.data.records import Row
from spacy_fusion_train.data.tone import with_tones
from spacy_fusion_train.fit.pretrained import load_trainee
from spacy_fusion_train.fit.recipe import Part, Recipe, inference_settings
from spacy_fusion_train.fit.rows import encode_parts


@dataclass(frozen=True)
class Encoded:
    prompt: list[int]
    target: list[int]
    controls: Controls


class Seq2SeqTask:
    def __init__(self, recipe: Recipe, data_folder: Path) -> None:
        self._limits = inference_settings(Decoding, recipe.inference)
        self._trainee = load_trainee(recipe.model, AutoModelForSeq2SeqLM, {"target_modules": "all-linear"})
        self._model, self._tokenizer = self._trainee.model, self._trainee.tokenizer
        self._pieces = Pieces.of(self._tokenizer)
        if recipe.training.device == "cpu":  # the fused kernel's backward pass is the slower one there
            self._model.set_attn_implementation("eager")
        self.model: torch.nn.Module = self._model
        self.train: Sequence[Encoded] = encode_parts(recipe.train, data_folder, recipe.seed, self._encode)
        self.validation: Sequence[Encoded] = encode_parts(recipe.validation, data_folder, recipe.seed, self._encode)
        self._decoding = inference_settings(Decoding, _usual_controls(self.train) | recipe.inference)

    def length(self, example: Encoded) -> tuple[int, ...]:
        return len(example.target) // 4, len(example.prompt)

    def loss(self, model: torch.nn.Module, batch: Sequence[Encoded], device: torch.device) -> torch.Tensor:
        labels = padded((example.target for example in batch), NO_LABEL, device)
        has_loss = labels != NO_LABEL
        # The vocabulary projection is the largest cost of a step, so padding skips it.
        output_layer = self._model.get_output_embeddings()
        with output_layer.register_forward_pre_hook(lambda _, inputs: (inputs[0][has_loss],)):
            logits = model(
                input_ids=padded((example.prompt for example in batch), self._tokenizer.pad_token_id, device),
                attention_mask=padded(([1] * len(example.prompt) for example in batch), 0, device),
                decoder_input_ids=self._model.prepare_decoder_input_ids_from_labels(labels=labels),
                use_cache=False,
            ).logits  # [target tokens, vocabulary]
        return torch.nn.functional.cross_entropy(logits, labels[has_loss])

    def export(self, folder: Path) -> None:
        self._trainee.export(folder)
        Seq2SeqManifest(base=self._trainee.base, decoding=self._decoding).write(folder)

    def _encode(self, rows: Iterable[Row], part: Part) -> Iterator[Encoded]:
        for row, tone in with_tones(rows):
            controls = observed_controls(row.sources, row.target, tone)
            prompt = encode_prompt(self._pieces, row.sources, controls)
            target = encode_target(self._pieces, row.target)
            # A cut row would teach the model to invent, or to stop in mid-sentence.
            fits = len(prompt) <= self._limits.max_source_tokens and len(target) <= self._limits.max_target_tokens
            if fits and (tone == "prose" or not part.prose_only):
                yield Encoded(prompt, target, controls)


def _usual_controls(examples: Sequence[Encoded]) -> dict[str, str]:
    """The commonest tags, so that by default a model writes as its training targets do."""
    controls = [example.controls for example in examples]
    seen: dict[str, list[str]] = {
        "wording": [tags.wording for tags in controls],
        "tone": [tags.tone for tags in controls],
        "single_share": [tags.shares[0] for tags in controls if len(tags.shares) == 1],
        "group_share": [share for tags in controls if len(tags.shares) > 1 for share in tags.shares],
    }
    # Asking to skip a source would make `fuse` drop it.
    wanted = {setting: [value for value in values if value != "skip"] for setting, values in seen.items()}
    return {setting: mode(values) for setting, values in wanted.items() if values}
