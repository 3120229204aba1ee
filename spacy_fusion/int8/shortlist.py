"""The tokens that a rewrite may use. Scoring all 50,000 would be nearly half of each step."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from spacy_fusion.models.pieces import Pieces
from spacy_fusion.words import stem, words

_COMMON = 4096  # BART numbers its tokens from the commonest
_FILE = "shortlist.json"


@dataclass(frozen=True)
class Shortlist:
    common: int  # any rewrite may use the tokens below this id
    forms: dict[str, list[int]]  # the rarer tokens that are whole words, by stem

    @classmethod
    def of(cls, pieces: Pieces, size: int, *, keeps_wording: bool) -> Self:
        """A fuser that writes in its own words keeps the whole vocabulary."""
        common = min(_COMMON, size) if keeps_wording else size
        forms = defaultdict(list)
        for token in range(common, size):
            if (text := pieces.decode([token])).startswith(" ") and text[1:].isalpha():
                forms[stem(text[1:].lower())].append(token)
        return cls(common, dict(forms))

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _FILE).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")

    def own_ids(self, prompt: Sequence[int], pieces: Pieces) -> list[int]:
        """Besides the common tokens: the prompt's, and those of its words' other forms."""
        found = words(pieces.decode(prompt))
        forms = (token for word in found for token in self.forms.get(stem(word), ()))
        # A word is split in another way once it gains or loses its capital, or a space before it.
        recased = pieces.encode("".join(f" {word} {word.title()}" for word in found))
        return sorted({token for token in (*prompt, *forms, *recased, pieces.end_id) if token >= self.common})
