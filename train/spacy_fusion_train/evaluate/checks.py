"""The product's checks in the shape of a checker, so that labelled claims can score them."""

import re
from collections.abc import Sequence

from tqdm import tqdm

from spacy_fusion.loader import Loader
from spacy_fusion.verify.checks import Checks
from spacy_fusion.words import STOP_WORDS, cased_words


class ProductChecks:
    def __init__(self, device: str) -> None:
        self._device = device
        self._loader = Loader()

    def support(self, sources: Sequence[Sequence[str]], claims: Sequence[str], *, batch_size: int) -> list[float]:
        """1 for a claim that passes every check, and 0 for one that is refused."""
        pairs = tqdm(list(zip(sources, claims, strict=True)), desc="Checking", unit=" claims")
        return [
            float(Checks(group, self._loader, self._device).run(recased(claim, group)).fault is None)
            for group, claim in pairs
        ]


def recased(claim: str, sources: Sequence[str]) -> str:
    """FactCC's claims are in lower case, where rewrites have their sources' capitals."""
    if not claim.islower():
        return claim
    forms: dict[str, str] = {}
    for word in (word for source in sources for word in cased_words(source)):
        if word.lower() not in STOP_WORDS and (word.islower() or word.lower() not in forms):
            forms[word.lower()] = word
    restored = re.sub(r"(?:[^\W\d_]\.){2,}|[^\W_]+", lambda word: forms.get(word[0], word[0]), claim)
    return restored[0].upper() + restored[1:]
