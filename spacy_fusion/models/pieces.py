"""A model's tokenizer without transformers, which takes seconds to import."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tokenizers import Tokenizer

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_TOKENIZER = "tokenizer.json"
_MARKS = "marks.json"


class Pieces:
    """A literal "</s>" stays text. No call changes its state, so threads can share it."""

    def __init__(self, tokenizer: Tokenizer, start_id: int | None, end_id: int) -> None:
        self._tokenizer = tokenizer
        tokenizer.encode_special_tokens = True
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.start_id = start_id
        self.end_id = end_id

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self._tokenizer, self.start_id, self.end_id)  # a pickle drops `encode_special_tokens`

    @classmethod
    def of(cls, tokenizer: "PreTrainedTokenizerBase") -> Self:
        given: Any = tokenizer
        return cls(Tokenizer.from_str(given.backend_tokenizer.to_str()), given.bos_token_id, given.eos_token_id)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(Tokenizer.from_file(str(folder / _TOKENIZER)), *json.loads((folder / _MARKS).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / _TOKENIZER).write_text(self.definition(), encoding="utf-8")
        (folder / _MARKS).write_text(json.dumps([self.start_id, self.end_id]), encoding="utf-8")

    @property
    def opening(self) -> list[int]:
        """What a prompt or a target starts with; T5 has nothing."""
        return [] if self.start_id is None else [self.start_id]

    def definition(self) -> str:
        return str(self._tokenizer.to_str())

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def encode_marked(self, first: str, second: str | None = None) -> list[int]:
        """With the marks that the model expects around and between the texts."""
        return list(self._tokenizer.encode(first, second).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids), skip_special_tokens=True))
