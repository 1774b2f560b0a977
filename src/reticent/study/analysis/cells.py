"""A cell's value, however a person or a survey tool wrote it. Advice never quotes the cell."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from reticent.study.procedure import Choice


class Unreadable(ValueError):
    """Its message says what to write instead."""


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split())


def name_key(name: str) -> str:
    return folded(name).rstrip(".")


def commonest(spellings: Iterable[str]) -> str:
    return Counter(sorted(spellings)).most_common(1)[0][0]


def plain(text: str) -> str:
    """A name on one line, with nothing that a terminal would act on. A spreadsheet may write 3 as 3.0."""
    printable = "".join(character if character.isprintable() else " " for character in text[:500])
    return re.sub(r"^(\d+)[.,]0+$", r"\1", " ".join(printable.split()))


def is_missing(text: str) -> bool:
    return text.lower() in ("", "na", "n/a", "#n/a", "nan", "null", "-", "\u2013", "\u2014", ".")


NO = re.compile(r"0([.,]0*)?|no?|f(alse)?|none|falsch|faux|falso")
_YES = re.compile(r"1([.,]0*)?|y(es)?|t(rue)?|x|\u2713|\u2714|wahr|vrai|verdadero")


def yes(text: str) -> bool:
    if not (said := _YES.fullmatch(folded(text))) and not NO.fullmatch(folded(text)):
        raise Unreadable("write 1 or 0, yes or no, TRUE or FALSE, or leave it empty")
    return bool(said)


def choice(text: str) -> Choice:
    words = set(re.findall(r"[a-z]+|n't", folded(text)))
    agent = words & {"agent", "agents", "ai", "lm", "llm", "assistant"}
    own = words & {"own", "mine", "my", "myself", "self", "human"} or words == {"me"}
    if not words & {"not", "no", "neither", "nor", "none", "t"}:
        if words & {"both", "either"}:
            return "both"
        if bool(agent) != bool(own):
            return "agent" if agent else "own"
    raise Unreadable("write own, agent or both")


@dataclass(frozen=True)
class Duration:
    """Gives seconds. `unit` is the seconds in a bare 1, if the column's name says."""

    unit: int | None

    def __call__(self, text: str) -> float:
        text = folded(text)
        if clock := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)", text):
            hours, seconds = int(clock[1] or 0), float(clock[3].replace(",", "."))
            if hours and not seconds:
                raise Unreadable("a spreadsheet may have turned m:ss into hours: write it like '750 s'")
            return hours * 3600 + int(clock[2]) * 60 + seconds
        part = r"(\d{1,9}(?:[.,]\d+)?) ?(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\.? ?"
        if re.fullmatch(f"(?:{part}){{1,3}}", text):
            parts = re.findall(part, text)
            return sum(_number(n, u[0] == "s") * {"h": 3600, "m": 60, "s": 1}[u[0]] for n, u in parts)
        if self.unit is None:
            raise Unreadable("the unit is unclear: name the column seconds or minutes")
        return _number(text, self.unit == 1) * self.unit


def _number(text: str, may_be_thousands: bool) -> float:
    if may_be_thousands and re.fullmatch(r"[1-9]\d?[.,]\d{3}", text):
        raise Unreadable("the mark could be for thousands or for decimals: write the number without it")
    if grouped := re.fullmatch(r"\d{1,3}(?:([ '])\d{3}(?:[.,]\d+)?|(,)\d{3}\.\d+|(\.)\d{3},\d+)", text):
        text = text.replace(grouped[1] or grouped[2] or grouped[3], "")
    if not re.fullmatch(r"\+?\d{1,9}([.,]\d*)?(e\+?0?\d)?", text):
        raise Unreadable("write the time taken as a number, as m:ss, or like '12 min'")
    return float(text.replace(",", "."))
