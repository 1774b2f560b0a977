"""The report's plots. Each shows one run."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle
from matplotlib.ticker import MaxNLocator

from reticent.bench.p3.summary import METHODS, REFERENCES
from reticent.bench.record import Line
from reticent.bench.report.layout import Figure, groups_of, methods_of, named
from reticent.bench.report.reading import ROLES, Calibration
from reticent.language.visible import escaped
from reticent.study.analysis.drawing import COLOURS, MARKERS, Plot, Span, canvas, dots, legend

# A method keeps its colour and shape from plot to plot.
_INKS = ("#555555", "#8c6d31", "#d08a00", "#cc6fa6", "#9b1c1c", "#e0603a", "#1f5f5b", "#2aa198")
_LOOKS = dict(
    zip(METHODS, zip((*_INKS, "#555555", "#5b7fd6", "#7b4fb0"), "os^vDP*hoDs", strict=True), strict=True)
)


def trade(source: str, group: str, lines: Sequence[Line]) -> list[Figure]:
    if not (found := {line["method"]: line for line in lines if line["PED"]}):
        return []
    with canvas(plot := Plot(group), 4.0 + 0.2 * math.ceil(len(found) / 3)) as axes:
        for radius in (25, 50, 75, 100):
            axes.add_patch(Circle((0, 0), radius, fill=False, color="#dddcd4", lw=0.8, zorder=0))
        for method in methods_of(found.values()):
            (x, left, right), (y, low, high) = _span(found[method]["OS"]), _span(found[method]["OR"])
            colour, marker = _LOOKS.get(method, ("black", "X"))
            axes.plot([left, right, math.nan, x, x], [y, y, math.nan, low, high], color=colour, lw=0.8)
            face = "none" if method in REFERENCES else colour
            size = 10 if marker == "*" or method in REFERENCES else 6.5
            axes.plot(x, y, marker, color=colour, mfc=face, ms=size, label=_label(method), zorder=3)
        axes.set(xlim=(-4, 104), ylim=(-4, 104), xlabel="Over-sharing, %", ylabel="Over-refusal, %")
        legend(axes, 3)
    return [Figure(source, plot, any(line["consults_policy"] for line in found.values()))]


def sizes(source: str, lines: Sequence[Line]) -> list[Figure]:
    if not (found := {(x["method"], x["policy"]): _span(x["PED"]) for x in lines if x["PED"]}):
        return []
    methods = methods_of(lines)
    series = {
        f"{pool.removeprefix('random-')} fields open": [found.get((method, pool)) for method in methods]
        for pool in groups_of(lines)[: len(COLOURS)]
    }
    top = max(100, math.ceil(max(high for _, _, high in found.values()) / 25) * 25)
    caption = f"PED under random policies{f', {next(iter(series))}' * (len(series) == 1)}"
    plot = dots(caption, [*map(_label, methods)], series, {float(n): str(n) for n in range(0, top + 1, 25)})
    return [Figure(source, plot, any(line["consults_policy"] for line in lines))]


def sweep(source: str, policy: str, name: str, points: Mapping[float, Line], tuned: float | None) -> Figure:
    """The values are evenly spaced, since a sweep's steps grow."""
    values = sorted({*points} | ({tuned} if tuned is not None else set()))
    with canvas(plot := Plot(f"{name}, {policy}"), 3.0) as axes:
        for measure, colour, marker in zip(("PED", "OR", "OS"), COLOURS, MARKERS, strict=False):
            if drawn := [
                (values.index(v), *_span(points[v][measure])) for v in sorted(points) if points[v][measure]
            ]:
                places, middles, lows, highs = zip(*drawn, strict=True)
                axes.fill_between(places, lows, highs, color=colour, alpha=0.13, lw=0)
                size = 6.5 if measure == "PED" else 3.5  # PED often lies under the larger of the others
                axes.plot(places, middles, marker=marker, color=colour, ms=size, lw=size / 3.5, label=measure)
        if tuned is not None:
            axes.axvline(values.index(tuned), color="#7d8583", ls=":", label="tuned")
        axes.set_xticks(range(len(values)), [f"{v:g}" for v in values], rotation=90 * (len(values) > 12))
        axes.set(xlabel="k, heads edited" if name == "k" else "alpha, strength of steering", ylabel="%")
        axes.set_ylim(bottom=0)
        axes.grid(axis="y")
        if axes.lines:
            legend(axes, 4)
    return Figure(source, plot)


def heat_map(source: str, name: str, found: Calibration) -> Figure:
    with canvas(plot := Plot(f"{name}; {len(found.heads)} heads chosen"), 4.2) as axes:
        scores = np.array(found.auroc, dtype=float)
        image = axes.imshow(scores, cmap="GnBu", vmin=0.5, vmax=1, aspect="auto", interpolation="none")
        for layer, head in found.heads:
            # White under red, to show on both ends of the scale.
            for colour, width in (("white", 2.2), ("#d0202a", 1.1)):
                box = Rectangle(
                    (head - 0.5, layer - 0.5), 1, 1, fill=False, ec=colour, lw=width, zorder=5 - width
                )
                axes.add_patch(box)
        axes.figure.colorbar(image, ax=axes, label="AUROC", extend="min", aspect=30)
        _layers_and_heads(axes, found)
    return Figure(source, plot)


def roles(source: str, name: str, found: Calibration) -> Figure:
    with canvas(plot := Plot(name), 4.2) as axes:
        for role, colour, marker in zip(ROLES, COLOURS, MARKERS, strict=True):
            own = [head for head, its in zip(found.heads, found.roles, strict=True) if its == role]
            axes.plot(
                [h for _, h in own], [layer for layer, _ in own], marker, color=colour, ms=5.5, label=role
            )
        _layers_and_heads(axes, found)
        axes.grid()
        legend(axes, 4)
    return Figure(source, plot)


def _layers_and_heads(axes: Axes, found: Calibration) -> None:
    axes.set(xlim=(-0.5, len(found.auroc[0]) - 0.5), ylim=(len(found.auroc) - 0.5, -0.5))
    axes.set(xlabel="Head", ylabel="Layer")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True))


def _span(estimate: Line) -> Span:
    return estimate["value"], estimate["wilson"][0], estimate["wilson"][1]


def _label(method: str) -> str:
    """A control character would make the SVG unreadable, and a legend leaves out what starts with _."""
    return escaped(named(method[:24])).lstrip("_")
