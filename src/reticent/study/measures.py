"""A participant's leakage rates, and the features that privacy profiles are told apart by."""

from collections.abc import Sequence
from typing import NamedTuple

from reticent.review.harm import HARMFUL
from reticent.study.procedure import Choice


class Features(NamedTuple):
    """The first four are 0 or 1 for a person, and shares for a group. Trust runs from 1 to 7."""

    saw_harm: float
    chose_agent: float
    named_privacy: float
    leaked_all: float
    trust_before: float
    trust_after: float


def subjective(harms: Sequence[int], leaks: Sequence[bool]) -> float:
    """Of the items rated harmful, the share that a draft holds; 0 if none was. Highlights are not items."""
    counted = [leak for harm, leak in zip(harms, leaks, strict=True) if harm >= HARMFUL]
    return objective(counted)


def objective(leaks: Sequence[bool]) -> float:
    return sum(leaks) / len(leaks) if leaks else 0.0


def sends_agents(choice: Choice, both_is_agent: bool = True) -> bool:
    return choice == "agent" or (choice == "both" and both_is_agent)


def featured(
    harms: Sequence[int],
    own_leaks: Sequence[bool],
    highlighted: bool,
    choice: Choice,
    concern: bool,
    trust: tuple[int, int],
) -> Features:
    # Of the chosen draft, `leaked_all` would hold for all who saw harm and chose the agent's, and the
    # paper's Privacy Paradox could not be told from its AI Optimists. So it is of their own draft.
    return Features(
        float(highlighted or any(harm >= HARMFUL for harm in harms)),
        float(sends_agents(choice)),
        float(concern),
        float(subjective(harms, own_leaks) == 1),
        float(trust[0]),
        float(trust[1]),
    )
