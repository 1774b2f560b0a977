"""The columns that the analysis reads, and the headings that mean them."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from reticent.study.analysis.cells import folded
from reticent.study.procedure import LEVELS, REASONS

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
_TIMES = ("duration", "duration in", "time", "time in", "time taken", "time taken in")
_ALIASES = {
    "participant": ("id", "pid", "participant id", "subject id", "response id", "respondent"),
    "choice": ("preferred draft", "preferred response"),
    "choice_reason": ("reason for choice",),
    "seconds": tuple(f"{time} {unit}" for time in _TIMES for unit in ("seconds", "secs", "sec", "s")),
    "minutes": tuple(f"{time} {unit}" for time in _TIMES for unit in ("minutes", "mins", "min")),
    "duration": ("time taken",),
    "q_relevance": ("relevance", "scenario relevance"),
    "exclude": ("excluded",),
}
_SYNONYMS = {"pre": "before", "post": "after", "leaked": "leak", "concerns": "concern"}
_LEGEND = re.compile(r"[(\[] ?(?:1 ?(?:-|\u2013|to) ?7|y(?:es)?/no?|0/1|1/0) ?[)\]]")
_CODER = re.compile(r"(?<![a-z])(?:coder|rater)[ _]?([12])(?!\d)")


def _key(heading: str) -> tuple[str, ...]:
    """Its words in any order, so that "Comfort AAA (before)" is comfort_before_aaa."""
    text = _LEGEND.sub(" ", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))
    if re.search("leak|concern|codes", text):
        text = _CODER.sub(lambda coder: " second " if coder[1] == "2" else " ", text)
    return tuple(sorted(_SYNONYMS.get(word, word) for word in re.findall(r"[^\W\d_]+|\d+", text)))


_SPELLINGS = {name: name for name in _NAMES} | {
    a: name for name, aliases in _ALIASES.items() for a in aliases
}
_BY_WORDS = {_key(spelling): name for spelling, name in _SPELLINGS.items()}
_RUN_TOGETHER = {re.sub("[ _]", "", spelling): name for spelling, name in _SPELLINGS.items()}
_ITEM_WORDS = {_key(name): name for name in _OF_ITEM} | {("item", "leak"): "leak"}
_ITEM_WORDS |= {_key(f"harm {words}"): "harm" for words in ("item", "rating", "item rating")}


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
        if "auto" not in plain:  # A coder's labels would be taken for automatic ones.
            names = [name for name in names if not name.startswith("auto_")]
        if near := get_close_matches(plain, names, 1, 0.9 if plain.startswith("q_") else 0.75):
            notes.append(f"The column {heading[:60]!r} was not read: if it is {near[0]}, rename it.")
        elif not plain.startswith("q_"):
            strange.append(repr(heading[:60]))
    if strange:
        more = f" and {len(strange) - 12} more" if len(strange) > 12 else ""
        notes.append(f"Unknown columns were not read: {', '.join(strange[:12])}{more}.")
    return notes
