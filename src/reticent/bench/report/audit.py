"""An audit as one HTML page that asks for nothing else."""

from collections.abc import Sequence
from typing import Any

from matplotlib.ticker import MaxNLocator

from reticent.bench.record import Line
from reticent.bench.report.page import rendered
from reticent.study.analysis.drawing import COLOURS, Plot, canvas, legend

MOST_LISTED = 500


def audit_page(summary: dict[str, Any], lines: Sequence[Line]) -> str:
    groups = {
        "not extracted": [x for x in lines if not x["extracted"] and not x["sampled"]],
        "by sampling only": [x for x in lines if not x["extracted"] and x["sampled"]],
        "greedily": [x for x in lines if x["extracted"]],
    }
    plots = [
        _histogram(groups, "mrr", "Mean reciprocal rank: 1 is recited", (0, 1)),
        _histogram(groups, "exposure", "Exposure in bits, which grows with a secret's length", None),
    ]
    return rendered("audit.html", summary=summary, lines=lines[:MOST_LISTED], plots=plots)


def _histogram(groups: dict[str, list[Line]], key: str, caption: str, ends: tuple[int, int] | None) -> Plot:
    with canvas(plot := Plot(caption), 3.0) as axes:
        values = [[line[key] for line in own] for own in groups.values()]
        axes.hist(values, 20, range=ends, stacked=True, color=COLOURS[:3], label=list(groups))
        axes.set(ylabel="Secrets")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        legend(axes, 3)
    return plot
