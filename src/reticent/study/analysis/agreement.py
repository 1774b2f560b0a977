"""Where labels came from, and how far two sources of them agree."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reticent.study.analysis.participant import Labels, Participant
from reticent.study.procedure import REASONS

CODERS, AUTOMATIC = "two coders", "coder and automatic"


@dataclass(frozen=True)
class Agreement:
    of: str
    between: str
    n: int
    observed: float
    ac1: float


@dataclass(frozen=True)
class Provenance:
    label: str
    automatic: int
    coded: int
    missing: int


def gwet(of: str, between: str, table: Counter[tuple[bool, bool]]) -> Agreement:
    """Gwet's AC1 for yes or no. Chance agreement is at most a half, so it always exists."""
    n = table.total()
    observed = (table[True, True] + table[False, False]) / n
    yes = (table[True, True] + (table[True, False] + table[False, True]) / 2) / n
    chance = 2 * yes * (1 - yes)
    return Agreement(of, between, n, observed, (observed - chance) / (1 - chance))


def label_agreement(people: Sequence[Participant]) -> list[Agreement]:
    found = []
    for name, labels in _labels(people).items():
        for between in (CODERS, AUTOMATIC):
            pairs = ((one.coder, one.second if between == CODERS else one.automatic) for one in labels)
            if table := Counter((a, b) for a, b in pairs if a is not None and b is not None):
                found.append(gwet(name, between, table))
    return found


def provenance(people: Sequence[Participant]) -> list[Provenance]:
    found = []
    for name, labels in _labels(people).items():
        if used := [label.automatic for one in labels if (label := one.used)]:
            found.append(Provenance(name, sum(used), len(used) - sum(used), len(labels) - len(used)))
    return found


def _labels(people: Sequence[Participant]) -> dict[str, list[Labels]]:
    concerns = {f"concern_{when}": [person.concerns[when] for person in people] for when in REASONS}
    return {"leak": [item.leak for person in people for item in person.items], **concerns}
