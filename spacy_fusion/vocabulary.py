"""The closed lists of words that several stages go by."""

import re

# An opening that leans on the sentence before. "However hard" and "So far" do not.
CONNECTIVE = re.compile(
    r"(?:(?:But|And|Yet|Meanwhile|However(?= (?:an?|the|he|she|it|they|[A-Z]\w*) ))\b,?|"
    r"(?:However|Instead|Nevertheless|Nonetheless|Moreover|Furthermore|Still|Also|"
    r"So|Therefore|Thus|Additionally|In addition|Likewise|Similarly|Besides|Indeed|Plus|On the other hand|"
    r"By contrast|In contrast|Even so),) (?!another\b)(?=\S)"
)

RELATIVE_PRONOUNS = frozenset({"who", "whom", "whose", "which", "that", "where", "when"})

NEGATIONS = frozenset({"no", "not", "never", "nor", "neither", "cannot", "t"})  # "t" is what remains of "n't"

CONJUNCTIONS = frozenset({"and", "or", "nor", "but", "yet"})

# "ll" and "d" are what remains of "'ll" and "'d".
MODALS = frozenset({"can", "cannot", "could", "may", "might", "must", "shall", "should", "will", "would", "ll", "d"})

REPORTING_VERBS = frozenset(
    """
    say says said saying tell tells told telling add adds added adding write writes wrote written
    according acknowledged acknowledges admits admitted agreed agrees alleged alleges announced announces argue
    argued argues asked asks believe believed believes claim claimed claims commented concluded concludes
    confirmed confirms continued continues declared declares denied denies explained explains found heard
    insisted insists noted notes observed observes predicted predicts read reads recalled recalls replied report
    reported reports revealed reveals show showed shown shows stated states suggest suggested suggests testified
    think thinks thought tweeted warned warns
    """.split()  # noqa: SIM905
)

DATE_WORDS = frozenset(
    """
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May June July August
    September October November December yesterday today tomorrow
    """.split()  # noqa: SIM905
)
HONORIFICS = frozenset({"Mr", "Mrs", "Ms", "Miss", "Dr", "Mr.", "Mrs.", "Ms.", "Dr."})
