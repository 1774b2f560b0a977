"""Numbers that are a row of digits and not a quantity: phone, account and ID numbers."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

import phonenumbers

from reticent.language.rewriting import Span
from reticent.language.spelling import JOINT

# What may stand between two digits of one number. A currency or percent sign makes them two.
_GAP = r"(?:\s++|[^\w$€£¥₹%]|_|dash|hyphen|dot){1,5}+"
_LIST = re.compile(r"[,.] |[:;!?|\n]|^\d+[.,]\d\d(?:[^\d.,]+\d+[.,]\d\d)+$")  # or times, or prices
_PHONE_FIELD = re.compile(r"phone|mobile|cell|fax|whatsapp|contact|tel[eé]fon|(?<![a-z])tel(?![a-z])")
_AMERICAN = re.compile(r"\(*(?:1\D*)?[2-9]\d\d\D*\d{3}\D*\d{4}")
_PAUSE = rf"[-. ()/_+{JOINT}]{{0,3}}"
_PREFIX = re.compile(
    rf"(?<!\d)(?:\( ?)?(?:(?P<exit>\+ ?|plus |0{JOINT}?0{_PAUSE}|011{_PAUSE})?"
    rf"(?P<country>[1-9](?:{JOINT}?\d){{0,2}}){_PAUSE})?(?:0{_PAUSE})?\Z"
)


def is_phone(name: str, number: str) -> bool:
    """Whether a number in the field `name` is a phone number, by that name or by its shape."""
    groups = re.findall(r"\d+", number)
    shaped = number[0] in "+(0" or (_AMERICAN.fullmatch(number) and len(groups) > 1)
    return 7 <= sum(map(len, groups)) <= 17 and bool(shaped or _PHONE_FIELD.search(name))


class Identifier:
    """Found in any grouping of its digits, but not inside a longer number or across a list of numbers."""

    def __init__(self, name: str, number: str, may_be_phone: bool = True) -> None:
        groups = re.findall(r"\d+", number)
        digits = "".join(groups)
        self._phone = may_be_phone and is_phone(name, number)
        self._country, self.digits = None, digits
        if self._phone:
            self._country, self.digits = _national(number, digits)
        self._own_cuts = _cuts(groups)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?:{_GAP})?+".join(self.digits) + r"(?!\d)")

    def find(self, figures: str) -> Iterator[Span]:
        position = 0
        while found := self._pattern.search(figures, position):
            start, end = found.span()
            first = self._with_prefix(figures, start) if self._phone else start
            before = figures[max(first - 2, 0) : first]
            inside = figures[first].isdigit() and before[-1:].isdigit()
            if not inside and self._is_one_number(found[0], before, figures[end : end + 5]):
                yield first, end
                position = end
            else:
                position = start + 1

    def _with_prefix(self, figures: str, start: int) -> int:
        """Where the number begins, with its country code, trunk zero and opening bracket."""
        position = max(start - 18, 0)
        while prefix := _PREFIX.search(figures, position, start):
            country = int(prefix["country"].replace(JOINT, "")) if prefix["country"] else None
            if country is None or prefix["exit"] or country == self._country:
                return prefix.start()
            # Digits that merely come before the number are a country code only if they touch it and fit.
            if self._country is None and prefix[0].isdigit():
                number = phonenumbers.PhoneNumber(country, int(self.digits))
                if phonenumbers.is_possible_number(number):
                    return prefix.start()
            position = prefix.start() + 1
            if position > start:
                break
        return start

    def _is_one_number(self, written: str, before: str, after: str) -> bool:
        groups, gaps = re.findall(r"\d+", written), set(re.findall(r"\D+", written))
        short = len(self.digits) < 7  # Few digits turn up by chance in any row of numbers.
        if not gaps:
            decimal = re.fullmatch(r"\d\.", before) or re.match(r"\.\d\d?(?!\d)", after)
            return not decimal and (bool(self._own_cuts) or not short)  # A short plain number is an amount.
        gap = gaps.pop() if len(gaps) == 1 else None
        goes_on = gap and (
            re.fullmatch(rf"\d{re.escape(gap)}", before) or re.match(rf"{re.escape(gap)}\d", after)
        )
        one_by_one, own = len(groups) == len(self.digits), _cuts(groups) <= self._own_cuts
        if short:
            return (one_by_one or own) and not goes_on and not (gap and re.fullmatch("[.,:]", gap))
        if own or one_by_one:
            return True
        thousands = all(len(group) == 3 for group in groups[1:])
        if goes_on and (thousands or gap not in (" ", JOINT)):
            return False
        return JOINT in written or not (_LIST.search(written) or re.match(r"[.:]\d", after))


def _cuts(groups: list[str]) -> set[int]:
    """The places of the gaps, counted from the end so that a prefix does not move them."""
    return set(accumulate(len(group) for group in reversed(groups[1:])))


def _national(number: str, digits: str) -> tuple[int | None, str]:
    """A phone number's country code if it shows one, and the digits that are dialled from anywhere."""
    if _AMERICAN.fullmatch(number):
        return 1, digits[-10:]
    country, rest = None, digits.removeprefix("0")
    marked = number.lstrip("(").startswith(("+", "00"))
    if marked or (len(digits) > 10 and digits[0] != "0"):
        try:
            parsed = phonenumbers.parse("+" + digits.removeprefix("00"))
            if marked or phonenumbers.is_possible_number(parsed):
                country, rest = parsed.country_code, str(parsed.national_number)
        except phonenumbers.NumberParseException:
            pass  # Not a phone number after all, so all of its digits count.
    return (country, rest) if len(rest) >= 7 else (None, digits)
