"""The quantities in a text, each read whole, so that 38 is not found in 138, 19:38 or 38.50."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from reticent.language.rewriting import Span
from reticent.language.spelling import JOINT

_LONGEST = 28  # characters, and Decimal's precision. A longer number is an identifier.
_SCALES = {"k": 3, "grand": 3, "thousand": 3, "m": 6, "mn": 6, "million": 6, "bn": 9, "billion": 9}
AMOUNT = re.compile(
    rf"""(?P<number>\d{{1,3}}(?:[ +]\d{{3}}(?![\d%]|[-/:]\d))++(?:[.,]\d\d?(?!\d))?
    |\d++(?:[-.,:'_/{JOINT}]\d++)*+)(?:[ ]?(?P<scale>{"|".join(_SCALES)})(?![a-z]))?""",
    re.VERBOSE,
)
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[ +.,'_])(?:\d\d(?P=mark))*\d{3}(?:(?P=mark)\d{3})*)"
    r"(?:(?!(?P=mark))[.,](?P<fraction>\d+))?"
)
_DECIMAL = re.compile(r"(?P<whole>\d+)(?:[.,](?P<fraction>\d+))?")
# A short number that touches other letters is part of a code, like the seat 38C.
_BEFORE = re.compile(r"(?<![a-z])|(?<=age)|(?<=aged)")
_AFTER = re.compile(r"(?:yo|y|yrs?|years?|cm|kg|lbs?|st|nd|rd|th)?(?![a-z])")


def amounts(figures: str) -> dict[str, list[Span]]:
    """Where each quantity is written, under its `readings`."""
    places: dict[str, list[Span]] = defaultdict(list)
    for found in AMOUNT.finditer(figures):
        (start, end), number, scale = found.span(), found["number"], found["scale"]
        if scale:
            for reading in readings(number.rpartition("-")[2], scale):
                places[reading].append((start, end))
            if scale != "m":  # which may be metres
                continue
        if len(number) > 3 or (_BEFORE.match(figures, start) and _AFTER.match(figures, end)):
            for reading, first, last in _parts(number):
                places[reading].append((start + first, start + last))
    return places


@lru_cache(maxsize=4096)
def _read(number: str, power: int) -> tuple[str, ...]:
    grouped, decimal = _GROUPED.fullmatch(number), _DECIMAL.fullmatch(number)
    if grouped and ("," in number or number.endswith("0")):
        decimal = None  # 3.125 could be either, but 84.500 is not how one writes 84.5.
    if not power and re.fullmatch(r"0\d+|\d{1,3}\.00", number):
        return (number,)  # 038 is a code and 38.00 a price: neither is 38.
    plain = (re.sub(r"\D", "", f["whole"]) + "." + (f["fraction"] or "") for f in (grouped, decimal) if f)
    return tuple(f"{Decimal(digits).scaleb(power).normalize():f}" for digits in plain)


def readings(number: str, scale: str | None = None) -> tuple[str, ...]:
    """The quantities that a written number could mean, in plain digits."""
    number = number.replace(JOINT, "")
    return _read(number, _SCALES[scale] if scale else 0) if len(number) <= _LONGEST else ()


def _parts(number: str) -> Iterator[tuple[str, int, int]]:
    """The whole number, and those of its parts that may stand alone: a range's ends, a row's cells."""
    whole = readings(number)
    for reading in whole:
        yield reading, 0, len(number)
    if JOINT in number:
        parts = rf"^\d\d(?={JOINT}\d$)|\d{{3,}}"  # "thirty-eight two years ago"
    elif whole:  # 38,84500 is more likely two cells than a decimal.
        parts = r"^\d{4,}(?=,)|(?<=[1-9],)\d{4,}|(?<=\d0,)\d{4,}"
    elif "_" in number:
        parts = r"[^_]+"
    elif re.search("[-/:]", number):
        parts = r"[\d.,']{5,}|(?<!\d)(?:19|20)\d\d(?!\d)"
    else:
        parts = r"[^,]+"
    for part in re.finditer(parts, number) if not number.isdigit() else ():
        if len(part[0]) < len(number):
            for reading, start, end in _parts(part[0]):
                yield reading, part.start() + start, part.start() + end
