"""Pretrained models from the Hugging Face Hub, fetched once and then read without the network."""

import contextlib
import logging
from pathlib import Path

from huggingface_hub import snapshot_download
from pydantic import BaseModel

from spacy_fusion.errors import ModelError, describe
from spacy_fusion.files import damaged_folder

logger = logging.getLogger(__name__)

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_SKIPPED = ["*/*"]  # ONNX and Core ML exports


class Base(BaseModel):
    """A pretrained model that one of ours needs: a name on the Hub or a folder."""

    name: str
    revision: str | None = None


def fetch_pretrained(name: str, revision: str | None = None) -> Path:
    """The folder that holds the model `name`, which is a folder already or a name on the Hub."""
    if Path(name).is_dir():
        return Path(name)

    def snapshot(*, local_files_only: bool) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=_FILES,
                ignore_patterns=_SKIPPED,
                local_files_only=local_files_only,
            )
        )

    with contextlib.suppress(OSError, ValueError):
        # An interrupted download leaves a snapshot that lacks some files.
        if _is_complete(cached := snapshot(local_files_only=True)):
            return cached

    logger.info("Downloading %s (once).", name)
    try:
        folder = snapshot(local_files_only=False)
    except Exception as error:  # the HTTP client's errors share no base with the Hub's
        raise _download_error(name, describe(error)) from error
    if not _is_complete(folder):
        raise _download_error(name, "its config, tokenizer or safetensors weights did not arrive")
    return folder


def with_base(folder: Path, base: Base | None) -> list[Path]:
    """A model's own folder and, for an adapter, its base's. The last has the config."""
    return [folder] if base is None else [folder, fetch_pretrained(base.name, base.revision)]


def unloadable(folder: Path, cause: str) -> ModelError:
    if folder.parent.name == "snapshots":
        return ModelError(
            f"Cannot load the cached model ({cause}); delete {folder.parents[1]} and run `spacy-fusion download`."
        )
    return damaged_folder(folder, cause)


def _download_error(name: str, cause: str) -> ModelError:
    return ModelError(
        f"Cannot download {name} ({cause}); check the name and the connection to huggingface.co, "
        "unset HF_HUB_OFFLINE, and run `spacy-fusion download`."
    )


def _is_complete(folder: Path) -> bool:
    names = {path.name for path in folder.iterdir() if path.is_file()}
    shards = [name for name in names if name.startswith("model-")]  # model-00001-of-00003.safetensors
    has_weights = "model.safetensors" in names or (
        "model.safetensors.index.json" in names
        and any(name.endswith(f"-of-{len(shards):05d}.safetensors") for name in shards)
    )
    return has_weights and {"config.json", "tokenizer.json"} <= names
