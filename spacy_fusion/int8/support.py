"""Which models have an int8 form. Any other runs in torch, in float32."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# What the graphs assume of a config. A key that it lacks has this value by default, unless in `_STATED`.
BART = {"model_type": "bart", "activation_function": "gelu", "tie_word_embeddings": True}
BERT = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
DEBERTA = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "type_vocab_size": 0,
    "conv_kernel_size": 0,
    "position_buckets": 256,
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
}
_STATED = {
    "model_type",
    "position_buckets",
    "position_biased_input",
    "relative_attention",
    "share_att_key",
    "pos_att_type",
}


def is_described(config: Mapping[str, Any], assumed: Mapping[str, Any]) -> bool:
    return all(config.get(key, None if key in _STATED else value) == value for key, value in assumed.items())


def is_stored_as(folder: Path, assumed: Mapping[str, Any]) -> bool:
    try:
        return is_described(json.loads((folder / "config.json").read_bytes()), assumed)
    except (OSError, ValueError, AttributeError):  # loading it in torch will name the damage
        return False
