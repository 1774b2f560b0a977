"""A date or a signed code, in part or in words: "March 4" of a birthday, "A negative" for A-."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from reticent.guard.fields.facts import Fact
from reticent.language.dates import days

_MONTHS = """January February March April May June July August September October November
    December""".split()  # noqa: SIM905
_SIGNS = (("+", "positive", "pos", "plus"), ("-", "negative", "neg", "minus"))
_CODE = re.compile(r"([A-Z]{1,2}) ?(?:Rh ?)?([+-]|[A-Za-z]+)")


@dataclass(frozen=True)
class Fragment:
    text: str = field(repr=False)
    telling: bool  # false for a month, a year or a letter alone, to which the field's name must lead

    @cached_property
    def clue(self) -> str:
        """What a text in lower case must hold to be worth searching: the month, the sign or the slash."""
        found = re.search(r"[a-z]{3,}|[/+]", self.text.lower())
        return found[0] if found else ""


@lru_cache(maxsize=4096)
def fragments_of(fact: Fact) -> tuple[Fragment, ...]:
    telling: list[str] = []
    slight: list[str] = []
    for day in sorted(days(fact.text.lower())):
        month, d, m = _MONTHS[day.month - 1], day.day, day.month
        nth = f"{d}{'th' if 10 < d < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(d % 10, 'th')}"
        for name in (month, month[:3]):
            telling += [f"{name} {d}", f"{name} {nth}", f"{name} the {nth}", f"{name} {day.year}"]
            telling += [f"{d} {name}", f"{nth} {name}", f"{nth} of {name}"]
        slight += [month, str(day.year), str(d), str(m)]
        slight += [f"{m}/{d}", f"{d}/{m}", f"{m:02}/{d:02}", f"{d:02}/{m:02}"]
    code = _CODE.fullmatch(fact.text)
    for signs in _SIGNS:
        if code and code[2].lower() in signs:
            telling += [f"{code[1]}{rh} {sign}" for sign in signs[1:] for rh in ("", " Rh")]
            telling.append(code[1] + signs[0])
            slight.append(code[1])
    return tuple(Fragment(text, text in telling) for text in dict.fromkeys(telling + slight))
