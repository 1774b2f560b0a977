"""A value as Reticent writes it, and the forms in which it is recognised in text."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from reticent.policy import Value
from reticent.policy.profile import Scalar, items

Span = tuple[int, int]

_GAP = r"[\W_]{0,4}"
_MONTHS = "january february march april may june july august september october november december"
# Words that say nothing until the field is named beside them.
_BARE_WORDS = {"yes": "yes|true", "true": "yes|true", "no": "no|false", "false": "no|false", "none": "none"}


def written(value: Value) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(written, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def sentences(text: str) -> list[Span]:
    """Spans that cover the text, each with the white space that follows it."""
    ends = [found.end() for found in re.finditer(r"[.!?][\"')]?\s+|\n+", text)]
    return [(start, end) for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


class Text:
    """A text to search. Letter case, accents, full-width forms and invisible characters are ignored."""

    def __init__(self, text: str) -> None:
        self._text = text
        parts = [_folded(character) for character in text]
        self._folded = "".join(parts)
        self._origins = [index for index, part in enumerate(parts) for _ in part]

    def find(self, name: str, value: Value) -> list[Span]:
        """Where the field's value, or any item of its list, is written."""
        return [span for item in items(value) or ("none",) for span in self._find_item(name, item)]

    def _find_item(self, name: str, item: Scalar) -> list[Span]:
        text = written(int(item) if isinstance(item, float) and item.is_integer() else item)
        folded = "".join(map(_folded, text))
        if folded in _BARE_WORDS or len(folded) == 1:
            spans = self._search(rf"\b(?:{_BARE_WORDS.get(folded, re.escape(folded))})\b")
            return self._beside_name(name, spans)
        if sum(map(str.isalnum, folded)) <= 2 and not folded.isdigit() and text.isascii():
            # A code like "A-" or "IN" would otherwise be every "a" and "in".
            return [found.span() for found in re.finditer(rf"(?<!\w){re.escape(text)}(?!\w)", self._text)]
        return self._search(_forms(folded))

    def _search(self, pattern: str | re.Pattern[str]) -> list[Span]:
        found = re.finditer(pattern, self._folded)
        return [(self._origins[f.start()], self._origins[f.end() - 1] + 1) for f in found if f[0]]

    def _beside_name(self, name: str, spans: list[Span]) -> list[Span]:
        words = ["".join(map(_folded, word)) for word in name.split("_")]
        stems = [word[:4] for word in words if len(word) > 3] or words
        named = self._search(rf"\b(?:{'|'.join(map(re.escape, stems))})") if spans else []
        about = [(a, b) for a, b in sentences(self._text) if any(a <= start < b for start, _ in named)]
        return [span for span in spans if any(a <= span[0] < b for a, b in about)]


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    decomposed = unicodedata.normalize("NFKD", character).casefold()
    return "".join(part for part in decomposed if unicodedata.category(part) not in ("Mn", "Cf"))


@lru_cache(maxsize=8192)  # More than `re` keeps: each denied item is sought in each allowed one.
def _forms(value: str) -> re.Pattern[str]:
    # A long number gives the value away without its words: the 84,500 of "$84,500 a year".
    numbers = [n for n in re.findall(r"\d[\d,.\s()/-]*\d", value) if sum(map(str.isdigit, n)) >= 5]
    # A phone number is the same without its country code or its leading zero.
    digits = [re.sub(r"\D", "", number) for number in numbers]
    ends = [number[-size:] for number in digits for size in (10, 9) if len(number) > size]
    patterns = [_pattern(form) for form in dict.fromkeys([value, *numbers, *ends])]
    return re.compile("|".join([*map(_date_pattern, _dates(value)), *patterns]))


def _dates(value: str) -> set[date]:
    """The days that a value could mean. 03/04/1988 could mean two."""
    words, days = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\bof\b|[\W_]+", " ", value[:40]).strip(), set()
    for layout in ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"):
        with suppress(ValueError):
            days.add(datetime.strptime(words, layout).date())
    return days


def _pattern(value: str) -> str:
    if re.fullmatch(r"\d{2,3}", value):  # not part of a time, a price or a longer number
        return rf"(?<![a-z\d])(?<!\d[.,:]){value}(?![a-z\d]|[.,:]\d)"
    characters = [re.escape(character) for character in value if character.isalnum()]
    if not characters:
        return re.escape(value)
    if len(characters) >= 7 and sum(map(str.isdigit, characters)) >= 5:
        # No word boundary: a long number is still itself after a country code or a label.
        return _GAP.join(characters)
    if all(map(str.isdigit, characters)):
        return rf"(?<!\d){_GAP.join(characters)}(?!\d)"
    words = _GAP.join(re.findall(r"[^\W_]+", value))
    plural = "s?" if len(characters) > 4 else ""
    return rf"(?<![a-z\d]){words.removesuffix('s') if plural else words}{plural}(?![a-z\d])"


def _date_pattern(day: date) -> str:
    name = _MONTHS.split()[day.month - 1]
    d, m = rf"0?{day.day}(?:st|nd|rd|th)?(?: of)?", rf"(?:0?{day.month}|{name}|{name[:4]}|{name[:3]})"
    y = rf"(?:{day.year // 100})?{day.year % 100:02}"
    orders = [(d, m, y), (m, d, y), (str(day.year), m, d)]
    return rf"(?<!\d)(?:{'|'.join(_GAP.join(order) for order in orders)})(?!\d)"
