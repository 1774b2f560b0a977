"""Mean leakage rates, and each item's harm."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from statsmodels.stats.proportion import proportion_confint

from reticent.review.harm import HARMFUL
from reticent.study.analysis.cells import commonest, folded, name_key
from reticent.study.analysis.participant import Participant, Rated
from reticent.study.measures import objective, sends_agents, subjective


@dataclass(frozen=True)
class Rate:
    mean: float
    low: float
    high: float
    n: int
    automatic: bool


@dataclass(frozen=True)
class Rates:
    own: Rate | None
    final: Rate | None  # "both are good" sends the agent's draft
    final_without_both: Rate | None  # it sends their own


@dataclass(frozen=True)
class Leakage:
    scenario: str | None  # None for everyone
    n: int
    choices: dict[str, int]
    slr: Rates
    olr: Rates


@dataclass(frozen=True)
class ItemHarm:
    scenario: str
    item: str
    n: int
    mean: float
    sd: float | None
    harmful: float  # the share who rated it so


def by_scenario(people: Sequence[Participant]) -> dict[str, list[Participant]]:
    def natural(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(9), folded(name)), name

    groups = defaultdict(list)
    for person in people:
        groups[person.scenario].append(person)
    return {name: groups[name] for name in sorted(groups, key=natural)}


def leakage(people: Sequence[Participant], scenario: str | None = None) -> Leakage:
    choices = {choice: sum(p.choice == choice for p in people) for choice in ("own", "agent", "both")}
    return Leakage(scenario, len(people), choices, _rates(people, True), _rates(people, False))


def _rates(people: Sequence[Participant], is_subjective: bool) -> Rates:
    def rate(both_is_agent: bool | None) -> Rate | None:
        values, automatic = [], False
        for person in people:
            leaks, harms = person.leaks, person.harms or []
            # Labels are needed even of those who chose the agent's draft, or only they would be counted.
            if (
                not leaks
                or (is_subjective and not harms)
                or (both_is_agent is not None and not person.choice)
            ):
                continue
            if both_is_agent is not None and person.choice and sends_agents(person.choice, both_is_agent):
                leaks = [item.in_agent_draft for item in person.items]
            else:
                automatic |= person.has_automatic_leak
            values.append(subjective(harms, leaks) if is_subjective else objective(leaks))
        return mean_rate(values, automatic) if values else None

    return Rates(rate(None), rate(True), rate(False))


def mean_rate(values: Sequence[float], automatic: bool) -> Rate:
    """Wilson's interval: a rate varies at most as a yes or no does, and all zeros still leave doubt."""
    mean, n = fmean(values), len(values)
    low, high = proportion_confint(mean * n, n, alpha=0.05, method="wilson")
    return Rate(mean, min(float(low), mean), max(float(high), mean), n, automatic)


def item_harms(people: Sequence[Participant]) -> list[ItemHarm]:
    found = []
    for scenario, group in by_scenario(people).items():
        rated = [item for person in group for item in person.items if item.harm]
        names = defaultdict(set)
        for item in rated:
            names[item.number].update([name_key(item.name)] if item.name else [])
        same: defaultdict[tuple[str, int], list[Rated]] = defaultdict(list)
        # By name only where a column holds several, as when items were shown in a random order.
        shuffled = any(len(spelled) > 1 for spelled in names.values())
        for item in rated:
            same[(name_key(item.name), 0) if shuffled and item.name else ("", item.number)].append(item)
        for (_, number), items in sorted(same.items()):
            harms = [item.harm for item in items if item.harm]
            name = commonest([item.name for item in items if item.name] or [f"item {number}"])
            spread = stdev(harms) if len(harms) > 1 else None
            harmful = fmean(harm >= HARMFUL for harm in harms)
            found.append(ItemHarm(scenario, name, len(harms), fmean(harms), spread, harmful))
    return found
