"""Where each word of a rewrite was copied from."""

from collections.abc import Sequence

from spacy.tokens import Doc, Token

from spacy_fusion.words import has_words, stem

# The cost of a word: next in its source, later in it, anywhere else, in no source.
_NEXT, _LATER, _ELSEWHERE, _NEW = 0, 2, 3, 4


def origins(rewrite: Doc, sources: Sequence[Doc]) -> dict[Token, Token | None]:
    """For each word in order, its source's token or None: the reading with the fewest jumps, by Viterbi's search."""
    known = [token for source in sources for token in source if has_words(token.text)]
    written = [token for token in rewrite if has_words(token.text)]
    # By the place in `known` of the last word that was copied: the cost, and each word's origin.
    paths: dict[int | None, tuple[int, list[Token | None]]] = {None: (0, [])}

    def cost(last: int | None, place: int) -> int:
        if last is None or known[last].doc is not known[place].doc or place <= last:
            return _ELSEWHERE
        return _NEXT if place == last + 1 else _LATER

    for word in written:
        extended = {last: (total + _NEW, [*path, None]) for last, (total, path) in paths.items()}
        for place in (at for at, token in enumerate(known) if stem(token.lower_) == stem(word.lower_)):
            total, last = min(((paths[one][0] + cost(one, place), one) for one in paths), key=lambda found: found[0])
            if place not in extended or total <= extended[place][0]:
                extended[place] = total, [*paths[last][1], known[place]]
        paths = extended
    return dict(zip(written, min(paths.values(), key=lambda found: found[0])[1], strict=True))
