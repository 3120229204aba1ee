"""Fetching the large models that ours are measured against or judged by."""

from pathlib import Path

from huggingface_hub import hf_hub_download

from spacy_fusion.errors import ModelError
from spacy_fusion.models.hub import fetch_pretrained

_NEEDED = ("config.json", "tokenizer.json", "model.safetensors")
_OPTIONAL = ("generation_config.json", "tokenizer_config.json", "vocab.json", "merges.txt")


def fetch_rival(name: str) -> Path:
    try:
        return fetch_pretrained(name)
    except ModelError:
        # A mirror of the Hub may serve a model's files by name, as transformers asks for them, and not list them.
        if not all(_fetched(name, file) for file in _NEEDED):
            raise
    for file in _OPTIONAL:
        _fetched(name, file)
    return fetch_pretrained(name)


def _fetched(name: str, file: str) -> bool:
    try:
        hf_hub_download(name, file)
    except Exception:  # the HTTP client's errors share no base with the Hub's
        return False
    return True
