"""Says which statistics were skipped, and who was left out of the others, for want of which columns."""

from collections.abc import Callable, Sequence

from reticent.study.analysis.leakage import by_scenario
from reticent.study.analysis.participant import Participant
from reticent.study.analysis.sheet import listed
from reticent.study.procedure import REASONS

_NEEDS: dict[str, tuple[str, Callable[[Participant], object]]] = {
    "harm": ("harm_N for each item", lambda person: person.harms),
    "leak": ("leak_N or auto_leak_N for each item", lambda person: person.leaks),
    "choice": ("choice", lambda person: person.choice),
    "why": ("concern_choice or choice_reason", lambda person: person.concerns["choice"].used),
    "trust": ("trust_before and trust_after", lambda person: all(person.ratings["trust"])),
    "comfort": (
        "comfort_before_LEVEL and comfort_after_LEVEL",
        lambda person: any(all(pair) for measure, pair in person.ratings.items() if measure != "trust"),
    ),
    "concern": (
        "concern_before and concern_after, or their reasons",
        lambda person: person.concerns["before"].used and person.concerns["after"].used,
    ),
}
_STATISTICS = {
    "SLR": ("harm", "leak"),
    "OLR": ("leak",),
    "the rates of the chosen draft": ("leak", "choice"),
    "clustering": ("harm", "leak", "choice", "why", "trust"),
    "the test of trust": ("trust",),
    "the tests of comfort": ("comfort",),
    "the test of concern": ("concern",),
}


def gaps(people: Sequence[Participant]) -> list[str]:
    notes = []
    for need, (columns, has) in _NEEDS.items():
        lacking = [person.row for person in people if not has(person)]
        hit = ", ".join(name for name, needs in _STATISTICS.items() if need in needs)
        if len(lacking) == len(people):
            notes.append(f"Skipped, for want of {columns}: {hit}.")
        elif lacking:
            notes.append(f"Left out of {hit}, for want of {columns}: {listed('row', lacking)}.")
    for measure in list(people[0].ratings)[1:]:
        lacking = [p.row for p in people if not all(p.ratings[measure]) and _NEEDS["comfort"][1](p)]
        if lacking:
            notes.append(
                f"Left out of the test of {measure}, for want of a rating: {listed('row', lacking)}."
            )
    notes += _only_ticks(people)
    for scenario, group in by_scenario(people).items():
        most = max(len(person.items) for person in group)
        if short := [person.row for person in group if 0 < len(person.items) < most]:
            notes.append(f"Rated on fewer items than others in {scenario!r}: {listed('row', short)}.")
    return notes


def _only_ticks(people: Sequence[Participant]) -> list[str]:
    """A coder who ticks each yes and leaves each no empty would read a rate of 100%."""
    columns = {"leak_N": [item.leak.used for person in people for item in person.items]}
    columns |= {f"concern_{when}": [person.concerns[when].used for person in people] for when in REASONS}
    return [
        f"{column} has a yes or nothing in every cell, so its figures count only the yeses: write 0 for no."
        for column, labels in columns.items()
        if {label and label.value for label in labels} == {True, None}
    ]
