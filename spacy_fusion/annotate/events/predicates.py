"""Which words head an event, and the words that make up its predicate."""

from spacy_fusion.annotate.events.tree import Word

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass")
OBJECTS = ("dative", "dobj", "attr", "acomp", "oprd")
AUXILIARIES = ("aux", "auxpass")
PREPOSITIONS = ("prep", "agent")
_CLAUSES = ("ROOT", "conj", "ccomp", "advcl", "relcl", "acl", "parataxis", "pcomp", "csubj", "dep")
_FINITE = ("VBD", "VBZ")
_NEGATIVE_ADVERBS = frozenset({"never", "longer", "hardly", "barely", "scarcely", "rarely", "seldom", "neither"})


def heads_event(word: Word) -> bool:
    if word.dep not in _CLAUSES:
        return False
    if not word.is_verb:
        # The tagger often takes a verb for a noun where the parser knows better.
        return bool(word.first(*SUBJECTS)) and (word.dep == "ROOT" or bool(word.first("dobj", *AUXILIARIES)))
    if word.first(*SUBJECTS, "expl"):
        return True
    first = first_conjunct(word)
    if first.dep == "xcomp":
        return first.head is not None and controlled_verb(first.head) is first
    # An infinitive or a gerund is something meant or talked of, and stays a phrase in its governor's event.
    return first.dep not in ("pcomp", "csubj") and not is_infinitive(first) and first.dep in _CLAUSES


def is_infinitive(verb: Word) -> bool:
    return any(word.tag == "TO" for word in verb.having("aux"))


def first_conjunct(word: Word) -> Word:
    while word.dep == "conj" and word.head is not None:
        word = word.head
    return word


def controlled_verb(verb: Word) -> Word | None:
    """The "leave" of "tried to leave": one predicate, since nobody is said to have left."""
    inner = verb.first("xcomp")
    if inner is None or not inner.is_verb or inner.index < verb.index or inner.first(*SUBJECTS):
        return None
    return None if verb.first(*OBJECTS, "ccomp") else inner


def verb_chain(verb: Word) -> list[Word]:
    chain = [verb]
    while inner := controlled_verb(chain[-1]):
        chain.append(inner)
    return chain


def predicate_words(verb: Word) -> list[Word]:
    found = [*_shared_words(verb), *(word for link in verb_chain(verb) for word in _verb_group(link))]
    return found if any(map(_negates, found)) else [*found, *_denying_conjunctions(verb)]


def _denying_conjunctions(verb: Word) -> list[Word]:
    """The "neither" or "nor" that opens the verb's clause."""
    joints = verb.having("cc", "preconj")
    if verb.dep == "conj" and verb.head is not None:
        joints += [word for word in verb.head.having("cc") if word.index > verb.head.index]
    return [word for word in joints if word.lower in ("neither", "nor") and word.index < verb.index]


def _verb_group(verb: Word) -> list[Word]:
    """The verb with its auxiliaries, negation and particle, and the adverbs that stand among or beside them."""
    group = [verb, *verb.having(*AUXILIARIES, "prt")]
    # A preposition left without its noun, as in "the man she spoke to".
    group += [word for word in verb.having(*PREPOSITIONS) if not word.children and word.index == verb.index + 1]
    opening = min(word.index for word in group)
    for child in verb.having("neg", "advmod"):
        is_within = opening < child.index < verb.index or (abs(child.index - verb.index) == 1 and not child.children)
        if _negates(child) or (is_within and child.tag in ("RB", "RP")):
            group += child.subtree()
    return group


def _negates(word: Word) -> bool:
    if word.lower == "longer":
        return any(child.lower == "no" for child in word.children)
    return word.dep == "neg" or word.lower in _NEGATIVE_ADVERBS


def _shared_words(verb: Word) -> list[Word]:
    """What a later conjunct takes from an earlier: "may not" in "may not eat or drink"."""
    shared: list[Word] = []
    while verb.head is not None and not verb.first(*SUBJECTS):
        earlier = verb.head
        if verb.dep == "xcomp":
            shared += _verb_group(earlier)
        elif verb.dep != "conj":
            break
        elif verb.tag == earlier.tag and not verb.first(*AUXILIARIES):
            joints = {word.lower for word in earlier.having("cc")}
            shared += earlier.having(*AUXILIARIES)
            if "or" in joints or (earlier.first(*AUXILIARIES) and not joints & {"but", "yet"}):
                shared += earlier.having("neg")
        elif first_conjunct(verb).dep != "xcomp" or verb.tag in _FINITE:
            break
        verb = earlier
    return shared
