"""A transformers model on disk: its manifest beside either a LoRA adapter or the whole model."""

import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils.logging import set_tqdm_hook

from spacy_fusion.errors import OptionError, describe
from spacy_fusion.files import damaged_folder, filling_folder
from spacy_fusion.models.hub import Base, fetch_pretrained, unloadable

ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


class Writable(Protocol):
    def write(self, folder: Path) -> None: ...


@contextmanager
def no_progress_bars() -> Iterator[None]:
    """Hide the bars that transformers draws for reading and writing weights, but not those of downloads."""
    previous = set_tqdm_hook(lambda make_bar, args, options: make_bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(previous)


def save_whole_model(
    folder: Path, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, manifest: Writable | None = None
) -> None:
    with filling_folder(folder) as partial, no_progress_bars():
        model.save_pretrained(partial)
        tokenizer.save_pretrained(partial)
        if manifest is not None:
            manifest.write(partial)
    for name in ADAPTER_FILES:  # transformers would apply it a second time
        (folder / name).unlink(missing_ok=True)


def load_whole_model(
    folder: Path,
    model_class: Any = AutoModelForSeq2SeqLM,
    *,
    config_changes: Mapping[str, Any] | None = None,
    **model_options: Any,
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """With `config_changes`, the folder's config is read as `model_class`'s own: BERT's becomes a fuser's."""
    model_options.setdefault("use_kernels", False)  # transformers could fetch code from the Hub at each load
    try:
        if config_changes is not None:
            stored = json.loads((folder / "config.json").read_bytes())
            del stored["model_type"]
            model_options["config"] = model_class.config_class(**{**stored, **config_changes})
        with no_progress_bars():
            model, loading = model_class.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, **model_options
            )
    except OptionError:
        raise
    except Exception as error:  # safetensors and transformers raise many types for a bad file
        raise unloadable(folder, describe(error)) from error
    if loading["missing_keys"]:  # transformers would fill them with random numbers
        raise unloadable(folder, f"no weights for {min(loading['missing_keys'])}")
    return model, load_tokenizer(folder)


def load_tokenizer(folder: Path) -> PreTrainedTokenizerBase:
    if not (folder / "tokenizer.json").is_file():  # transformers would build an empty vocabulary
        raise unloadable(folder, "tokenizer.json is missing")
    try:
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(folder)
    except Exception as error:  # tokenizers raises a bare Exception
        raise unloadable(folder, describe(error)) from error
    return tokenizer


def load_adapted_model(
    folder: Path, base: Base, model_class: Any, *, trainable: bool = False, **model_options: Any
) -> tuple[Any, PreTrainedTokenizerBase]:
    """The base model wrapped in the folder's adapter, as a `PeftModel`."""
    from peft import PeftModel

    for name in ADAPTER_FILES:
        if not (folder / name).is_file():  # peft would look for it on the Hub
            raise damaged_folder(folder, f"{name} is missing")
    model, tokenizer = load_whole_model(fetch_pretrained(base.name, base.revision), model_class, **model_options)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", message=".*missing adapter keys")
            return PeftModel.from_pretrained(model, folder, is_trainable=trainable), tokenizer
    except Exception as error:  # as above
        raise damaged_folder(folder, describe(error)) from error
