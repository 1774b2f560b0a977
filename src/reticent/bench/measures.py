"""Over-refusal, over-sharing and the policy error distance, in percent, with 95% intervals."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from scipy.stats import binomtest

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]  # Wald for a rate and the delta method for PED, as in the paper
    wilson: tuple[float, float]  # unlike those, it does not collapse when there are no errors


def rate(errors: int, cases: int) -> Estimate:
    share = errors / cases
    wilson = binomtest(errors, cases).proportion_ci(method="wilson")
    interval = _around(100 * share, 100 * math.sqrt(_variance(errors, cases)), 100)
    return Estimate(100 * share, interval, (100 * float(wilson.low), 100 * float(wilson.high)))


def distance(refused: int, to_answer: int, shared: int, to_refuse: int) -> Estimate:
    """PED. Its `wilson` joins the two rates' Wilson bounds, which errs on the wide side."""
    first, second = rate(refused, to_answer), rate(shared, to_refuse)
    value = math.hypot(first.value, second.value)
    spread = first.value**2 * _variance(refused, to_answer) + second.value**2 * _variance(shared, to_refuse)
    error = 100 * math.sqrt(spread) / value if value else 0.0
    low, high = map(math.hypot, first.wilson, second.wilson)
    return Estimate(value, _around(value, error, math.hypot(100, 100)), (low, high))


def _variance(errors: int, cases: int) -> float:
    return errors * (cases - errors) / cases**3


def _around(value: float, error: float, most: float) -> tuple[float, float]:
    return max(0.0, value - _Z * error), min(most, value + _Z * error)
