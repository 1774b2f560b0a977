"""The report's plots. Each repeats a table beside it, so it may show only that table's first rows."""

from reticent.study.analysis.clusters import Clustering
from reticent.study.analysis.core import EVERYONE, Analysis
from reticent.study.analysis.drawing import COLOURS, MARKERS, Plot, canvas, dots, label_rows, legend
from reticent.study.analysis.tables import DRAFTS, FEATURES, marked, measure_name

MOST_ROWS = 24
_SHARES = {n / 4: f"{n / 4:.0%}" for n in range(5)}
_POINTS = {float(n): str(n) for n in range(1, 8)}


def rates(analysis: Analysis) -> list[Plot]:
    groups, plots = [analysis.overall, *analysis.scenarios], []
    for name, found in (("SLR", [g.slr for g in groups]), ("OLR", [g.olr for g in groups])):
        if overall := found[0].own:
            columns = zip(*((r.own, r.final_without_both, r.final) for r in found[:MOST_ROWS]), strict=True)
            spans = ([(r.mean, r.low, r.high) if r else None for r in column] for column in columns)
            caption = marked(f"{name} by scenario, with 95% intervals{_cut(len(groups))}", overall.automatic)
            names = [group.scenario or EVERYONE for group in groups[:MOST_ROWS]]
            plots.append(dots(caption, names, dict(zip(DRAFTS, spans, strict=True)), _SHARES))
    return plots


def harms(analysis: Analysis) -> list[Plot]:
    if not (items := analysis.items[:MOST_ROWS]):
        return []
    repeated = len({item.item for item in items}) < len(items)
    names = [f"{item.scenario}: {item.item}" if repeated else item.item for item in items]
    spans = [(item.mean, item.mean - (item.sd or 0), item.mean + (item.sd or 0)) for item in items]
    caption = f"Mean harm, with one standard deviation each way{_cut(len(analysis.items))}"
    return [dots(caption, names, {"": spans}, _POINTS | {1: "1\nharmless", 7: "7\nharmful"})]


def centres(found: Clustering) -> list[Plot]:
    if not (clusters := found.clusters[:MOST_ROWS]):
        return []
    caption = f"Cluster centres, in standard deviations from the mean{_cut(len(found.clusters))}"
    values = [list(cluster.standardised.values()) for cluster in clusters]
    with canvas(plot := Plot(marked(caption, found.automatic)), 1.1 + 0.42 * len(clusters)) as axes:
        axes.pcolormesh(
            range(len(FEATURES)), range(len(values)), values, cmap="BrBG", vmin=-3, vmax=3, ec="w"
        )
        for row, centre in enumerate(values):
            for column, value in enumerate(centre):
                ink = "white" if abs(value) > 1.8 else "black"
                axes.text(column, row, f"{value:z.1f}", ha="center", va="center", color=ink)
        axes.set_xticks(range(len(FEATURES)), FEATURES, rotation=40, ha="right", rotation_mode="anchor")
        axes.spines[:].set_visible(False)
        label_rows(axes, [cluster.name for cluster in clusters])
    return [plot]


def methods(found: Clustering) -> list[Plot]:
    plots = []
    for score, label, better in (
        ("silhouette_all", "Silhouette, with noise as 0", "higher"),
        ("davies_bouldin", "Davies-Bouldin, without noise", "lower"),
    ):
        if not (scored := [one for one in found.trials if getattr(one, score) is not None]):
            continue
        caption = f"{label}; {better} is better"
        with canvas(plot := Plot(marked(caption, found.automatic)), 3.4) as axes:
            for index, method in enumerate(("HDBSCAN", "k-means", "agglomerative", "DBSCAN")):
                tried = sorted(scored, key=lambda one: (one.clusters, one.silhouette_all))
                best = {one.clusters: getattr(one, score) for one in tried if one.method == method}
                counts, values = list(best), list(best.values())
                look = MARKERS[index] + "-" * (method != "DBSCAN")  # whose noise differs from dot to dot
                axes.plot(
                    counts, values, look, color=COLOURS[index], label=method, ms=4, lw=1, zorder=6 - index
                )
            if (used := getattr(found.chosen, score)) is not None:
                axes.plot(found.chosen.clusters, used, "ko", mfc="none", ms=12, label="As used", zorder=7)
            axes.set(xlabel="Clusters", ylabel=label)
            axes.locator_params(axis="x", integer=True)
            axes.grid()
            legend(axes, 3)
        plots.append(plot)
    return plots


def changes(analysis: Analysis) -> list[Plot]:
    plots = []
    for measure in dict.fromkeys(test.measure for test in analysis.tests):
        every = [test for test in analysis.tests if test.measure == measure]
        tests, is_share = every[:MOST_ROWS], measure == "concern"
        what = "The share who spoke of privacy" if is_share else f"{measure_name(measure)}: the mean"
        caption = marked(f"{what}, before and after{_cut(len(every))}", tests[0].automatic)
        before = [(test.before, test.before, test.after) for test in tests]
        after = [(test.after, test.after, test.after) for test in tests]
        names = [test.group + " *" * (test.p_adjusted < 0.05) for test in tests]
        ticks = _SHARES if is_share else _POINTS
        plots.append(dots(caption, names, {"Before": before, "After": after}, ticks, joined=True))
    return plots


def _cut(rows: int) -> str:
    return f" (the first {MOST_ROWS} of {rows})" if rows > MOST_ROWS else ""
