"""Where models run, and in what precision."""

import os
from dataclasses import dataclass
from typing import Any

import torch

from spacy_fusion.errors import OptionError

_FIRST_PROCESS = os.getpid()
_QUICKEST = {"cpu": torch.int8, "cuda": torch.float16}


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype

    @property
    def is_int8(self) -> bool:
        return self.dtype == torch.int8

    def move(self, model: Any) -> None:
        """Put a transformers model here. It has no int8 form, so it runs in float32 instead."""
        dtype = torch.float32 if self.is_int8 else self.dtype
        if dtype == torch.float16 and "t5" in model.config.model_type:
            dtype = torch.bfloat16  # T5's activations overflow float16
        model.to(self.device, dtype)


def place(device: str, precision: str = "float32") -> Placement:
    resolved = resolve_device(device)
    dtype = _QUICKEST.get(resolved.type, torch.float32) if precision == "auto" else getattr(torch, precision)
    return Placement(resolved, dtype)


def resolve_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
        torch.ones(1, device=device).item()
    except Exception as error:  # a build without the backend raises anything from AssertionError to ImportError
        raise OptionError(f'The device {name!r} is not available here; use "cpu" or "auto".') from error
    return device


def avoid_fork_hang() -> None:
    """A forked child inherits torch's thread pool without its threads, and would wait on them for ever."""
    if os.getpid() != _FIRST_PROCESS:
        torch.set_num_threads(1)
