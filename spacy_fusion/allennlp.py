"""AllenNLP's OpenIE and coreference predictions, checked against the text and turned into events and chains."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from numbers import Integral
from typing import Any, TypeGuard

from spacy_fusion.chains import tidied_chains
from spacy_fusion.errors import InputError
from spacy_fusion.graph import Event, Part
from spacy_fusion.records import Chain, Mention, Sentence
from spacy_fusion.words import has_words, tidy

# Where a token lies in the texts; None for one that is only white space.
Place = Mention | None

_KEYS = ("openie", "coref")
_REMEDY = "run AllenNLP again on these very sentences"
_TAG = re.compile(r"O|[BI]-\S+")
_CORE_ROLE = re.compile(r"ARG\d")
_PREDICATE_ROLES = ("V", "C-V", "ARGM-NEG", "ARGM-MOD")
# Yuan et al. drop the adverbials and continuations; a reference (R-) is only a relative pronoun.
_DROPPED_ROLE = re.compile(r"ARGM-(?:ADV|MNR|DIS)|[CR]-.*")


def read_allennlp(given: Any, texts: Sequence[str]) -> tuple[tuple[Event, ...] | None, tuple[Chain, ...] | None]:
    """Events and chains that index `texts`. Whichever was not given is None, which asks for ours."""
    if given is None:
        return None, None
    if not isinstance(given, Mapping) or any(key not in _KEYS for key in given):
        raise InputError(
            'allennlp must hold only "openie", a prediction for each sentence, and "coref", one for them all.'
        )
    openie, coref = map(given.get, _KEYS)
    return None if openie is None else _events(openie, texts), None if coref is None else _chains(coref, texts)


def tidied_output(given: Mapping[str, Any]) -> dict[str, Any]:
    """Output that `read_allennlp` accepts for some texts, respelt for `tidy` of each."""

    def respelt(prediction: Mapping[str, Any], key: str) -> dict[str, Any]:
        return {**prediction, key: list(map(tidy, prediction[key]))}

    openie, coref = map(given.get, _KEYS)
    changed = openie and [respelt(one, "words") for one in openie], coref and respelt(coref, "document")
    return {key: value for key, value in zip(_KEYS, changed, strict=True) if key in given}


def tidied_events(events: Iterable[Event], texts: Sequence[str]) -> tuple[Event, ...]:
    """Events that index `texts`, made to index `tidy` of each."""

    def moved(part: Part) -> Part:
        return Part(tidy(part.text), tidied_chains([Chain(part.spans)], texts)[0].mentions)

    return tuple(_changed(event, moved) for event in events)


def events_among(events: Iterable[Event], sentences: Sequence[Sentence]) -> list[Event]:
    """Events of the texts given to `fuse`, made to index the tidied `sentences`, which lack the blank ones."""
    places = {int(sentence.doc): (place, sentence.start) for place, sentence in enumerate(sentences)}

    def moved(part: Part) -> Part:
        spans = (
            Mention(place, one.start - shift, one.end - shift)
            for one in part.spans
            for place, shift in [places[one.source]]
        )
        return Part(part.text, tuple(spans))

    among = (event for event in events if all(one.source in places for part in event.parts for one in part.spans))
    return list(tidied_events((_changed(event, moved) for event in among), [one.original for one in sentences]))


def _changed(event: Event, change: Callable[[Part], Part]) -> Event:
    return Event(event.subject and change(event.subject), change(event.predicate), tuple(map(change, event.arguments)))


def _events(predictions: object, texts: Sequence[str]) -> tuple[Event, ...]:
    if not isinstance(predictions, list | tuple):
        raise InputError(f"openie must be a list with a prediction for each of {_named(texts)}; {_REMEDY}.")
    if len(predictions) != len(texts):
        raise InputError(f"openie has {len(predictions)} predictions for {_named(texts)}; give one for each.")
    return tuple(event for source, one in enumerate(predictions) for event in _sentence_events(one, source, texts))


def _sentence_events(prediction: object, source: int, texts: Sequence[str]) -> Iterator[Event]:
    output = f"The OpenIE output for {_named(texts, [source])}"
    tokens, verbs = _fields(prediction, "words", "verbs", output)
    places = _aligned(tokens, texts, [source], "OpenIE")
    for verb in verbs:
        tags = verb.get("tags") if isinstance(verb, Mapping) else None
        if not _is_strings(tags) or len(tags) != len(tokens) or not all(map(_TAG.fullmatch, tags)):
            raise InputError(f'{output} needs "tags" for each verb, one B-, I- or O tag a word; {_REMEDY}.')
        if event := _event(tags, places, texts):
            yield event


def _event(tags: Sequence[str], places: Sequence[Place], texts: Sequence[str]) -> Event | None:
    """None without a predicate or without arguments, which is how AllenNLP reports an auxiliary."""
    roles = [tag[2:] for tag in tags]
    predicate = _part([at for at, role in enumerate(roles) if role in _PREDICATE_ROLES], places, texts)
    if predicate is None or "V" not in roles:
        return None
    found = (
        (role, _part(tokens, places, texts))
        for role, tokens in _chunks(tags)
        if role not in _PREDICATE_ROLES and not _DROPPED_ROLE.fullmatch(role)
    )
    arguments = [(role, part) for role, part in found if part]
    subject = _subject(arguments, predicate)
    others = tuple(part for _, part in arguments if part is not subject)
    return Event(subject, predicate, others) if arguments else None


def _chunks(tags: Sequence[str]) -> list[tuple[str, list[int]]]:
    """Each tagged stretch's role and tokens. The model's I- tags do not always follow a B-."""
    chunks: list[tuple[str, list[int]]] = []
    for at, tag in enumerate(tags):
        if at and tag.startswith("I-") and tag[2:] == tags[at - 1][2:]:
            chunks[-1][1].append(at)
        elif tag != "O":
            chunks.append((tag[2:], [at]))
    return chunks


def _subject(arguments: Sequence[tuple[str, Part]], predicate: Part) -> Part | None:
    """The agent, unless a passive has put it after "by"; else the lowest role that precedes the verb."""
    candidates = [
        (role, part)
        for role, part in arguments
        if _CORE_ROLE.fullmatch(role)
        if part.spans < predicate.spans[-1:] or (role == "ARG0" and part.text.lower().split()[0] != "by")
    ]
    return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _part(tokens: Sequence[int], places: Sequence[Place], texts: Sequence[str]) -> Part | None:
    runs = groupby(enumerate(tokens), key=lambda pair: pair[1] - pair[0])
    spans = tuple(filter(None, (_covering(places[at] for _, at in run) for _, run in runs)))
    text = " ".join(texts[span.source][span.start : span.end] for span in spans)
    return Part(text, spans) if has_words(text) else None


def _chains(prediction: object, texts: Sequence[str]) -> tuple[Chain, ...]:
    output = f"The coreference output for {_named(texts)}"
    tokens, clusters = _fields(prediction, "document", "clusters", output)
    places = _aligned(tokens, texts, range(len(texts)), "coreference")

    def mention(bounds: Any) -> Mention | None:
        is_pair = isinstance(bounds, list | tuple) and len(bounds) == 2
        is_whole = is_pair and all(isinstance(one, Integral) and not isinstance(one, bool) for one in bounds)
        if not is_whole or not 0 <= bounds[0] <= bounds[1] < len(tokens):
            raise InputError(
                f"{output} has the mention {bounds!r:.40}; each must be [first, last] of its {len(tokens)} tokens, "
                "counted from 0."
            )
        return _covering(places[bounds[0] : bounds[1] + 1])

    if not all(isinstance(cluster, list | tuple) for cluster in clusters):
        raise InputError(f"{output} has a cluster that is not a list of mentions; {_REMEDY}.")
    mentions = (sorted(set(filter(None, map(mention, cluster)))) for cluster in clusters)
    return tuple(Chain(tuple(chain)) for chain in mentions if len(chain) > 1)


def _covering(places: Iterable[Place]) -> Mention | None:
    """AllenNLP finds sentence ends for itself, so a mention may run on into the next source; it is cut there."""
    visible = list(filter(None, places))
    own = [place for place in visible if place.source == visible[0].source]
    return replace(own[0], end=own[-1].end) if own else None


def _aligned(tokens: Sequence[str], texts: Sequence[str], sources: Sequence[int], model: str) -> list[Place]:
    """The tokens must spell the sources exactly, but for white space."""
    letters = [(source, at) for source in sources for at, letter in enumerate(texts[source]) if not letter.isspace()]
    spelling = "".join(texts[source][at] for source, at in letters)

    def mismatch(position: int, found: str) -> InputError:
        source, at = letters[position] if position < len(letters) else (None, 0)
        expected = "has ended" if source is None else f"goes on {texts[source][at : at + 20]!r}"
        named = _named(texts, sources[-1:] if source is None else [source])
        return InputError(
            f"The {model} output does not match {named}: it {found} where the text {expected}; {_REMEDY}."
        )

    places: list[Place] = []
    position = 0
    for token in tokens:
        solid = "".join(token.split())
        if not spelling.startswith(solid, position):
            raise mismatch(position, f"has {token[:40]!r}")
        stretch = letters[position : position + len(solid)]
        places.append(_covering(Mention(source, at, at + 1) for source, at in stretch))
        position += len(solid)
    if position < len(spelling):
        raise mismatch(position, "ends")
    return places


def _fields(prediction: object, tokens_key: str, items_key: str, output: str) -> tuple[Sequence[str], Sequence[Any]]:
    fields: Mapping[str, Any] = prediction if isinstance(prediction, Mapping) else {}
    if not _is_strings(fields.get(tokens_key)) or not isinstance(fields.get(items_key), list | tuple):
        raise InputError(
            f'{output} needs "{tokens_key}", a list of strings, and "{items_key}", a list; '
            "give the prediction as AllenNLP returns it."
        )
    return fields[tokens_key], fields[items_key]


def _is_strings(value: object) -> TypeGuard[Sequence[str]]:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _named(texts: Sequence[str], sources: Sequence[int] | None = None) -> str:
    """Sentences are numbered from 0, as a mention's source is."""

    def name(source: int) -> str:
        text = tidy(texts[source])
        return f"sentence {source} ({text if len(text) <= 40 else text[:37] + '...'!r})"

    return " and ".join(map(name, range(len(texts)) if sources is None else sources))
