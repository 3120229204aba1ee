"""Numbers as words."""

_COUNTS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
DIGITS_FOR = {word: str(value) for value, word in enumerate(_COUNTS.split())}
SCALES = "hundred|thousand|million|billion|trillion"
OTHER_NUMBER_WORDS = (
    "thirty|forty|fifty|sixty|seventy|eighty|ninety|dozen|half|quarter|twice|"
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
)
_NUMBER_WORDS = frozenset({*DIGITS_FOR, *SCALES.split("|"), *OTHER_NUMBER_WORDS.split("|")})


def is_number(word: str) -> bool:
    return word[0].isdigit() or word in _NUMBER_WORDS
