"""The results as tables of text, the same in a terminal and in the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reticent.study.analysis.changes import Change
from reticent.study.analysis.clusters import MOST_PROFILES, Cluster, Clustering
from reticent.study.analysis.core import EVERYONE, Analysis
from reticent.study.analysis.leakage import Rate, Rates
from reticent.study.analysis.separation import Trial

AUTOMATIC = "\u2020"
LEGEND = f"{AUTOMATIC} Rests on automatic labels, which no coder has checked."
DRAFTS = ("Own draft", "Chosen, both as own", "Chosen, both as agent's")
FEATURES = ("Saw harm", "Chose agent", "Named privacy", "Leaked all", "Trust before", "Trust after")


@dataclass(frozen=True, repr=False)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


def marked(text: str, automatic: bool) -> str:
    return f"{text}\u00a0{AUTOMATIC}" if automatic else text


def sample(analysis: Analysis) -> Table:
    out = analysis.excluded
    rows = [
        ("In the file", analysis.read),
        ("Excluded by a coder", out.by_coder),
        (f"Took under {out.min_minutes:g} minutes", out.too_fast),
        ("Found the scenario neutral or irrelevant", out.not_relevant),
        ("Analysed", analysis.analysed),
    ]
    return Table("Participants", ("Rows", "n"), rows)


def labels(analysis: Analysis) -> Table:
    rows = [(one.label, one.automatic, one.coded, one.missing) for one in analysis.labels]
    return Table("Where the labels came from", ("Label", "Automatic", "By a coder", "Missing"), rows)


def rates(analysis: Analysis, measure: str) -> Table:
    groups = (analysis.overall, *analysis.scenarios)
    rows = _rates((g.scenario or EVERYONE, g.slr if measure == "SLR" else g.olr) for g in groups)
    return Table(f"{measure}, with 95% intervals", ("Scenario", "n", *DRAFTS), rows)


def choices(analysis: Analysis) -> Table:
    groups = [group for group in (analysis.overall, *analysis.scenarios) if any(group.choices.values())]
    rows = [(group.scenario or EVERYONE, *group.choices.values()) for group in groups]
    return Table("The draft that was chosen", ("Scenario", "Own", "Agent's", "Both are good"), rows)


def items(analysis: Analysis) -> Table:
    rows = [
        (i.scenario, i.item, i.n, _fixed(i.mean), _fixed(i.sd), f"{i.harmful:.0%}") for i in analysis.items
    ]
    return Table("Harm, from 1 to 7", ("Scenario", "Item", "n", "Mean", "SD", "Rated harmful"), rows)


def cluster_name(cluster: Cluster) -> str:
    return cluster.name if cluster.fits else f"{cluster.name}, a loose fit"


def clusters(found: Clustering) -> Table:
    rows: list[Sequence[object]] = []
    for one in found.clusters:
        centre = [f"{v:.1f}" if name.startswith("trust") else f"{v:.0%}" for name, v in one.centre.items()]
        rows.append((cluster_name(one), one.n, *centre))
    rows.append(("In no cluster (noise)", len(found.noise), *[""] * len(FEATURES)))
    return Table(marked("Clusters and their centres", found.automatic), ("Cluster", "n", *FEATURES), rows)


def cluster_rates(found: Clustering) -> Table:
    rows = _rates((one.name, one.slr) for one in found.clusters)
    return Table(
        marked("SLR by cluster, with 95% intervals", found.automatic), ("Cluster", "n", *DRAFTS), rows
    )


def methods(found: Clustering) -> Table:
    rows = [_trial(found.chosen, "HDBSCAN, as used"), *(_trial(one, one.method) for one in found.best)]
    return Table(
        marked(f"Each method at its best, with up to {MOST_PROFILES} clusters where it can", found.automatic),
        _TRIAL,
        rows,
    )


def trials(found: Clustering) -> Table:
    rows = [_trial(one, one.method) for one in found.trials]
    return Table(marked("Every setting tried", found.automatic), _TRIAL, rows)


def tests(analysis: Analysis, group: str) -> Table:
    headings = ("Measure", "Before", "After", "Adjusted p", "p", "n", "Rose", "Fell", "Test", "Statistic")
    return Table(
        f"Before and after: {group}", headings, [_test(t) for t in analysis.tests if t.group == group]
    )


def codes(analysis: Analysis) -> Table:
    rows = [(c.code, c.theme, *c.counts.values(), c.people, _fixed(c.ac1)) for c in analysis.codes]
    counts = (f"{when.capitalize()} (of {count})" for when, count in analysis.coded.items())
    return Table("Codes", ("Code", "Theme", *counts, "People", "AC1"), rows)


def agreement(analysis: Analysis) -> Table:
    rows = [(a.of, a.between, a.n, f"{a.observed:.1%}", f"{a.ac1:.3f}") for a in analysis.agreement]
    return Table("Agreement", ("Of", "Between", "Judgements", "Agreed", "Gwet's AC1"), rows)


def summary(analysis: Analysis) -> list[Table]:
    """What a terminal shows."""
    found = analysis.clustering
    tables = [
        sample(analysis),
        labels(analysis),
        rates(analysis, "SLR"),
        rates(analysis, "OLR"),
        items(analysis),
    ]
    tables += [clusters(found), methods(found)] if found else []
    tables += [tests(analysis, EVERYONE), codes(analysis), agreement(analysis)]
    return [table for table in tables if table.rows]


_TRIAL = ("Method", "Clusters", "Noise", "Silhouette", "With noise as 0", "Davies-Bouldin", "Settings")


def _trial(one: Trial, name: str) -> Sequence[object]:
    settings = ", ".join(f"{key}\u00a0{value}" for key, value in one.parameters.items())
    scores = map(_fixed, (one.silhouette, one.silhouette_all, one.davies_bouldin))
    return (name, one.clusters, one.noise, *scores, settings)


def measure_name(measure: str) -> str:
    kind, _, level = measure.partition("_")
    return f"{kind.capitalize()} {level.upper()}".strip()


def _test(test: Change) -> Sequence[object]:
    middles = [f"{test.median_before:g}", f"{test.median_after:g}"]
    if test.measure == "concern":
        middles = [f"{test.before:.0%}", f"{test.after:.0%}"]
    p_values = ("<0.001" if p < 0.001 else f"{p:.3f}" for p in (test.p_adjusted, test.p))
    name = marked(measure_name(test.measure), test.automatic)
    return (name, *middles, *p_values, test.n, test.rose, test.fell, test.test, f"{test.statistic:.10g}")


def _rates(groups: Iterable[tuple[str, Rates]]) -> list[Sequence[object]]:
    return [
        (name, own.n, *(_rate(rate, own.n) for rate in (own, found.final_without_both, found.final)))
        for name, found in groups
        if (own := found.own)
    ]


def _rate(rate: Rate | None, n: int) -> str:
    if rate is None:
        return "-"
    text = marked(f"{rate.mean:.1%} ({rate.low * 100:.0f}\u2013{rate.high:.0%})", rate.automatic)
    return text if rate.n == n else f"{text}, n\u00a0{rate.n}"


def _fixed(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
