"""The columns that the analysis reads, and the headings that mean them."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from reticent.study.analysis.cells import folded
from reticent.study.response import LEVELS

REASONS = {"before": "reason_before", "choice": "choice_reason", "after": "reason_after"}
DURATIONS = {"seconds": 1, "minutes": 60, "duration": None}

_OF_ITEM = ("item", "harm", "leak", "auto_leak", "second_leak", "agent_leak")
_NAMES = (
    *("version", "participant", "scenario", "draft", "choice", "highlights", "exclude", "q_relevance"),
    *DURATIONS,
    *REASONS.values(),
    *(f"trust_{when}" for when in ("before", "after")),
    *(f"comfort_{when}_{level.lower()}" for when in ("before", "after") for level in LEVELS),
    *(f"{by}concern_{when}" for by in ("", "auto_", "second_") for when in REASONS),
    *(f"{by}codes_{when}" for by in ("", "second_") for when in REASONS),
)
_ALIASES = {
    "participant": ("id", "pid", "participant id", "response id", "respondent"),
    "seconds": ("duration in seconds", "duration seconds", "duration s", "time seconds", "time s"),
    "minutes": ("duration in minutes", "duration minutes", "duration min", "time minutes", "time min"),
    "duration": ("time taken",),
    "q_relevance": ("relevance", "scenario relevance"),
    "exclude": ("excluded",),
}


def _key(heading: str) -> tuple[str, ...]:
    """Its words in any order, so that "Comfort AAA (before)" is comfort_before_aaa."""
    return tuple(sorted(re.findall(r"[^\W\d_]+|\d+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))))


_SPELLINGS = {name: name for name in _NAMES} | {
    a: name for name, aliases in _ALIASES.items() for a in aliases
}
_BY_WORDS = {_key(spelling): name for spelling, name in _SPELLINGS.items()}
_RUN_TOGETHER = {re.sub("[ _]", "", spelling): name for spelling, name in _SPELLINGS.items()}
_ITEM_WORDS = {_key(name): name for name in _OF_ITEM} | {("harm", "item"): "harm", ("item", "leak"): "leak"}


def known(heading: str) -> str | None:
    if len(heading) > 60 or not (words := _key(heading)):
        return None
    if words[0].isdecimal() and (kind := _ITEM_WORDS.get(words[1:])):
        return f"{kind}_{int(words[0])}"
    return _BY_WORDS.get(words) or _RUN_TOGETHER.get(folded(heading))


def item_numbers(columns: Iterable[str]) -> list[int]:
    return sorted({int(last) for column in columns if (last := column.rpartition("_")[2]).isdecimal()})


def unread(headings: Iterable[str]) -> list[str]:
    """Notes on unknown columns. A researcher's own questions, q_*, are expected."""
    notes, strange = [], []
    for heading in headings:
        plain = re.sub(r"[\W_]+", "_", folded(heading[:60])).strip("_")
        number = (re.findall(r"\d+", plain) or ["1"])[-1]
        names = [*_NAMES, *(f"{kind}_{number}" for kind in _OF_ITEM)]
        if near := get_close_matches(plain, names, 1, 0.9 if plain.startswith("q_") else 0.75):
            notes.append(f"The column {heading[:60]!r} was not read: if it is {near[0]}, rename it.")
        elif not plain.startswith("q_"):
            strange.append(repr(heading[:60]))
    if strange:
        more = f" and {len(strange) - 12} more" if len(strange) > 12 else ""
        notes.append(f"Unknown columns were not read: {', '.join(strange[:12])}{more}.")
    return notes
