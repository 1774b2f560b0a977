"""Numbers that are spelt out in English, rewritten in digits."""

import re
from collections.abc import Iterator

from reticent.language.rewriting import Piece, Rewritten, edited

# Stands between numbers said in one breath, which may be one number: "nineteen eighty-eight". Readable text
# has no control characters of its own.
JOINT = "\x01"

_UNITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_FIRSTS = "first second third fourth fifth sixth seventh eighth ninth"
_TENTHS = "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"


def _kind(kind: str, words: str, first: int, step: int = 1) -> dict[str, tuple[str, int]]:
    return {word: (kind, first + step * index) for index, word in enumerate(words.split())}


_WORDS = {
    **_kind("u", _UNITS, 1),
    **_kind("t", _TEENS, 10),
    **_kind("y", _TENS, 20, 10),
    **_kind("f", _FIRSTS, 1),
    **_kind("n", _TENTHS, 10),
    **_kind("n", _TENS.replace("ty", "tieth"), 20, 10),
    **_kind("z", "zero nought", 0, 0),
    **_kind("o", "oh o", 0, 0),
    **_kind("d", "double triple", 2),
    "a": ("u", 1),
    "hundred": ("h", 100),
    "thousand": ("k", 10**3),
    "million": ("m", 10**6),
    "billion": ("b", 10**9),
}
_WORD = re.compile(
    rf"(?<![a-z])(?:{'|'.join(word for word in _WORDS if len(word) > 1)}"
    r"|o(?!'| ?clock)|a(?=[ -](?:hundred|thousand|[mb]illion)))(?![a-z])"
)
_LINKS = {"": " ", "and": "&", ",": ",", "point": "."}

# The grammar reads a string with one letter for each word's kind, and before it one for its link to the last.
_SMALL = "(?>y u|[ytu])"
_GROUP = f"(?>(?:{_SMALL} )?h(?:[ &]{_SMALL}(?! h))?|{_SMALL})"
_NUMBER = re.compile(
    rf"(?P<ordinal>y f|[fn])|d [uzo]|(?:{_GROUP}|z)\.(?P<fraction>[uzo](?: [uzo])*+)"
    rf"|z|(?<=[uzoyt][ ,])o|o(?= [uzod])"
    rf"|{_GROUP}(?: b(?:[ &,]{_GROUP}(?! b))?)?(?: m(?:[ &,]{_GROUP}(?! [bm]))?)?"
    rf"(?: k(?:[ &,]{_GROUP}(?! [bmk]))?)?"
)


def in_figures(text: str) -> Rewritten:
    """Lower-case `text` with "thirty-eight" as 38, "fourth" as 4th and "double five" as 55."""
    return Rewritten(edited(text, _edits(text)))


def _edits(text: str) -> Iterator[Piece]:
    spans = [found.span() for found in _WORD.finditer(text)]
    kinds, done = [], 0
    for start, end in spans:
        kinds.append(_link(text[done:start]) + _WORDS[text[start:end]][0])
        done = end
    shape, joinable = "".join(kinds), None
    for number in _NUMBER.finditer(shape):
        first, last = number.start() // 2, number.end() // 2
        if first == joinable and shape[number.start() - 1] == " " and not number["ordinal"]:
            yield spans[first - 1][1], spans[first][0], JOINT
        words = [text[start:end] for start, end in spans[first:last]]
        yield spans[first][0], spans[last - 1][1], _digits(words, number)
        joinable = None if number["ordinal"] else last


def _link(gap: str) -> str:
    return "|" if gap.count("\n") > 1 or " - " in gap else _LINKS.get(gap.strip(" \t\r\n-_+"), "|")


def _digits(words: list[str], number: re.Match[str]) -> str:
    values = [_WORDS[word][1] for word in words]
    if number[0][0] == "d":
        return JOINT.join(str(values[1]) * values[0])
    if number["fraction"]:
        places = len(number["fraction"].split())
        return f"{_total(values[:-places])}.{''.join(map(str, values[-places:]))}"
    return str(_total(values)) + (words[-1][-2:] if number["ordinal"] else "")


def _total(values: list[int]) -> int:
    total = group = 0
    for value in values:
        if value > 100:
            total, group = total + group * value, 0
        else:
            group = (group or 1) * 100 if value == 100 else group + value
    return total + group
