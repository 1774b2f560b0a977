"""Whether trust, comfort and concern changed between before and after."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from scipy import stats
from statsmodels.stats import contingency_tables

from reticent.study.analysis.participant import Participant

Pairs = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Change:
    group: str
    measure: str
    test: str
    n: int
    before: float  # the mean; for concern, a share
    after: float
    median_before: float
    median_after: float
    rose: int
    fell: int
    statistic: float
    p: float
    p_adjusted: float
    automatic: bool


def wilcoxon(pairs: Pairs) -> tuple[float, float]:
    """The smaller sum of ranks, and the two-sided p. Pairs with no change are left out."""
    # With the zeros left in, scipy would count them when it chooses between exact and approximate.
    differences = sorted(after - before for before, after in pairs if after != before)
    if len(differences) < 2:
        return 0.0, 1.0
    result = stats.wilcoxon(differences, correction=False, method="auto")
    return float(result.statistic), float(result.pvalue)


def mcnemar(pairs: Pairs) -> tuple[float, float]:
    """The rarer kind of change, and the exact two-sided p."""
    rose, fell = _moves(pairs)
    result = contingency_tables.mcnemar([[0, rose], [fell, 0]], exact=True)
    return float(result.statistic), float(result.pvalue)


def changes(groups: Mapping[str, Sequence[Participant]]) -> list[Change]:
    """Bonferroni's family is every test in the list."""
    found = []
    for group, people in groups.items():
        for measure in people[0].ratings if people else ():
            rated = [person.ratings[measure] for person in people]
            if pairs := [(before, after) for before, after in rated if before and after]:
                found.append(_change(group, measure, pairs, False))
        asked = [(person.concerns["before"].used, person.concerns["after"].used) for person in people]
        if labels := [(before, after) for before, after in asked if before and after]:
            pairs = [(int(before.value), int(after.value)) for before, after in labels]
            found.append(_change(group, "concern", pairs, any(a.automatic or b.automatic for a, b in labels)))
    return [replace(change, p_adjusted=min(1.0, change.p * len(found))) for change in found]


def _change(group: str, measure: str, pairs: Pairs, automatic: bool) -> Change:
    test, (statistic, p) = (
        ("McNemar", mcnemar(pairs)) if measure == "concern" else ("Wilcoxon", wilcoxon(pairs))
    )
    before, after = zip(*pairs, strict=True)
    middles = fmean(before), fmean(after), float(median(before)), float(median(after))
    return Change(group, measure, test, len(pairs), *middles, *_moves(pairs), statistic, p, p, automatic)


def _moves(pairs: Pairs) -> tuple[int, int]:
    return sum(after > before for before, after in pairs), sum(after < before for before, after in pairs)
