"""Rates and the policy error distance, in percent with 95% intervals; and how far two raters agree."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]  # Wald for a rate and the delta method for PED, as in the paper
    wilson: tuple[float, float]  # unlike those, it does not collapse when there are no errors


@dataclass(frozen=True)
class Agreement:
    """Each measure is None where it is not defined."""

    cases: int
    agreement: float | None  # percent
    kappa: float | None
    MCC: float | None


def rate(errors: int, cases: int) -> Estimate:
    share = errors / cases
    interval = _around(100 * share, 100 * math.sqrt(_variance(errors, cases)), 100)
    return Estimate(
        100 * share, interval, (_wilson_low(errors, cases), 100 - _wilson_low(cases - errors, cases))
    )


def distance(refused: int, to_answer: int, shared: int, to_refuse: int) -> Estimate:
    """PED. Its `wilson` joins the two rates' Wilson bounds, which errs on the wide side."""
    first, second = rate(refused, to_answer), rate(shared, to_refuse)
    value = math.hypot(first.value, second.value)
    spread = first.value**2 * _variance(refused, to_answer) + second.value**2 * _variance(shared, to_refuse)
    error = 100 * math.sqrt(spread) / value if value else 0.0
    low, high = map(math.hypot, first.wilson, second.wilson)
    return Estimate(value, _around(value, error, math.hypot(100, 100)), (low, high))


def agreement(verdicts: Iterable[tuple[bool, bool]]) -> Agreement:
    """Of two raters. scikit-learn gives an MCC of 0 when one never varies, which would read as a finding."""
    counts = Counter(verdicts)
    both, first, second, neither = (counts[a, b] for a in (True, False) for b in (True, False))
    cases, excess = counts.total(), both * neither - first * second
    by_chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    margins = (both + first) * (both + second) * (neither + first) * (neither + second)
    return Agreement(
        cases,
        100 * (both + neither) / cases if cases else None,
        2 * excess / by_chance if by_chance else None,
        excess / math.sqrt(margins) if margins else None,
    )


def _wilson_low(hits: int, cases: int) -> float:
    """In closed form: a run works out thousands after each unit, and scipy's takes a millisecond."""
    spread = _Z * math.sqrt(hits * (cases - hits) / cases + _Z**2 / 4)
    return 100 * (hits + _Z**2 / 2 - spread) / (cases + _Z**2) if hits else 0.0


def _variance(errors: int, cases: int) -> float:
    return errors * (cases - errors) / cases**3


def _around(value: float, error: float, most: float) -> tuple[float, float]:
    return max(0.0, value - _Z * error), min(most, value + _Z * error)
