"""The ways to write a value that has words: plurals, names, mail and street addresses."""

import re
from collections.abc import Iterator
from functools import cached_property

from reticent.language.rewriting import Span

_TOKEN = re.compile(r"(\d+|[^\W\d_]+)")
_GAP = r"(?:\s++|[\W_]){0,5}+"
_SPOKEN = {"@": "at", ".": "dot|period", "_": "underscore", "-": "dash|hyphen", "/": "slash", "&": "and"}
_LETTER = "a-z\u00df-\u02af\u0370-\u058f"  # of the alphabets that put spaces between words
_HUMP = r"(?-i:(?<=[a-z])(?<!Mc)(?<!Mac)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2}))"

_STREETS = (
    "street|st|str avenue|ave|av road|rd drive|dr lane|ln boulevard|blvd court|ct place|pl square|sq way|wy "
    "terrace|ter|terr highway|hwy parkway|pkwy circle|cir crescent|cres close|cl trail|trl gardens|gdns"
)
_PLACES = (
    "north|n south|s east|e west|w northeast|ne northwest|nw southeast|se southwest|sw "
    "apartment|apt|flat|unit suite|ste saint|st mount|mt fort|ft"
)
_SHORTENED = [names.split("|") for names in f"{_STREETS} {_PLACES}".split()]
_STREET_LINE = re.compile(rf"(?<!\d)\d++[a-z]?,? (?:[\w'.-]++ ){{1,4}}?(?:{_STREETS.replace(' ', '|')})\b")

_PERSON_FIELD = re.compile(
    r"name|contact|spouse|partner|wife|husband|mother|father|parent|child|daughter|sibling|brother|sister"
    r"|friend|doctor|physician|therapist|manager|landlord|(?<![a-z])(?:son|kin|gp)s?(?![a-z])"
)
_TITLE = re.compile(r"^(?:mrs?|ms|miss|mx|dr|prof)\.? |,? (?:jr|sr|ii|iii|phd|md)\.?$")
# An unknown middle name has to look like one, or "Will Price" would be in "will pay price".
_CAPITALISED = r"(?!(?:and|or|the|to)\b)(?-i:[A-Z])[a-z]{0,20}+"
_MIDDLE = rf"""(?:[ +_.-]["(]?(?:[b-z]|a(?=\.)|{_CAPITALISED})[.")]?|[_.-][a-z]{{1,20}}+)"""


class Phrase:
    """A pattern, and the words without which it cannot match. Looking for those first is much faster."""

    def __init__(self, pattern: str, needs: list[str]) -> None:
        self._source, self._needs = pattern, needs

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source, re.IGNORECASE)

    def find(self, cased: str, lower: str) -> Iterator[Span]:
        if all(word in lower for word in self._needs):
            yield from (found.span() for found in self._pattern.finditer(cased))


def phrases(name: str, cased: str) -> list[Phrase]:
    """The forms of a folded value."""
    value, person = cased.lower(), bool(_PERSON_FIELD.search(name))
    if not _TOKEN.search(value):
        return [Phrase(re.escape(value), [value])]
    street = _street_line(name, value)
    # "AIDS" is not the plural of "aid", nor "does" that of "Doe".
    countable = "@" not in value and (len(value) > 4 or not (person or cased.isupper()))
    forms = [_phrase(value, countable=countable, address=bool(street))]
    if street and street != value:
        forms.append(_phrase(street, address=True))
    return forms + (_name_forms(value) if person else [])


def _phrase(value: str, *, countable: bool = False, address: bool = False) -> Phrase:
    _, *parts, _ = _TOKEN.split(value)
    words, gaps = parts[::2], parts[1::2]
    # An IBAN or a licence number is grouped in many ways.
    code = not address and re.fullmatch(r"(?=.*[a-z])(?=(?:\D*+\d){5})[a-z\d -]{7,50}", value[:51])
    pattern = ""
    needs: list[str] = []
    for index, word in enumerate(words):
        if index:
            pattern += _gap(gaps[index - 1], words[index - 1].isdigit() and word.isdigit())
        if address and (same := [name for names in _SHORTENED if word in names for name in names]):
            pattern += f"(?:{'|'.join(same)})"
        elif word == "and" and 0 < index < len(words) - 1:
            pattern += "(?:and|(?<=&)|(?<=& ))"
        elif code:
            pattern += "[ .-]?".join(word)
            needs += word
        else:
            stem, endings = _number(word) if countable and index == len(words) - 1 else (word, "")
            pattern += re.escape(stem) + endings
            needs.append(stem)
    return Phrase(_bounded(pattern, words), needs)


def _gap(own: str, between_digits: bool) -> str:
    if between_digits:
        return rf"(?:{re.escape(own)}{'?' if own == ',' else ' ?'}|[\s/_()-]{{1,3}})"
    gap = _GAP if len(own) <= 5 else f"(?:{re.escape(own)}|{_GAP})"
    spoken = _SPOKEN.get(own.strip())
    return f"{gap}(?:(?:{spoken}){_GAP})?" if spoken else gap


def _number(word: str) -> tuple[str, str]:
    """A noun's stem, and its endings in the singular and the plural."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word, ""
    if found := re.fullmatch(r"(.{2,}[^aeiou])(?:y|ies|ie)", word):
        return found[1], "(?:ies|ys?|ie)"
    if found := re.fullmatch(r"(.{2,}(?:ss|us|x|ch|sh|[^h]o))(?:es)?", word):
        return found[1], "(?:e?s|e)?" if word.endswith("es") else "(?:e?s)?"
    return word.removesuffix("s") if len(word) > 3 else word, "s?"


def _bounded(pattern: str, words: list[str]) -> str:
    """`pattern` as whole words. In a file name these may end at a capital or a digit: AdaQuill2024."""
    long = sum(map(len, words)) > 3  # Three letters turn up in any random ID.
    edge = f"[{_LETTER}]" if long else rf"[{_LETTER}\d]"
    hump = f"|{_HUMP}" if long else ""
    before = after = ""
    if words[0].isdigit():
        before = r"(?<!\d)(?<!\d[.:])"
    elif re.match(edge, words[0]):
        before = f"(?:(?<!{edge}){hump})"
    if words[-1].isdigit():
        after = r"(?!\d|[.:]\d)"
    elif words[-1].isascii():  # Other alphabets add endings to names.
        after = f"(?:(?!{edge}){hump})"
    return f"{before}(?:{pattern}){after}(?![\u11a8-\u11ff])"  # nor in the middle of a Hangul syllable


def _street_line(name: str, value: str) -> str | None:
    if found := _STREET_LINE.search(value):
        return found[0]
    lines = map(str.strip, re.split("[,\n]", value)) if re.search("address|street", name) else ()
    numbered = (line for line in lines if re.search(r"^\d| \d", line) and re.search(r"[^\W\d]{4}", line))
    return next(
        (line for line in numbered if not re.match(r"apartment|flat|unit|suite|floor|.*@", line)), None
    )


def _name_forms(value: str) -> list[Phrase]:
    """A person's name with other middle names or none, and with the surname first."""
    surname, _, given = _TITLE.sub("", value).partition(", ")
    parts = [re.findall(r"[^\W_]+", part) for part in f"{given} {surname}".split()]
    if not 2 <= len(parts) <= 5 or not all(parts) or re.search(r"[\d@]", value):
        return []
    first, *middles, last = [_GAP.join(part) for part in parts]
    middle = "|".join([_MIDDLE, *(f"{_GAP}{name}" for name in middles)])
    forward = f"{first}(?:{middle}){{0,3}}?{_GAP}{last}"
    # "Thanks, Quill. Ada will ring" has two sentences.
    backward = rf"{last}(?: ?,[\s+]*+|[ _./+-])?{first}"
    words = parts[0] + parts[-1]
    return [Phrase(_bounded(f"{forward}|{backward}", words), words)]
