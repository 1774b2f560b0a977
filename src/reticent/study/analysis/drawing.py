"""A few kinds of plot, each as an image that a page can hold."""

import base64
import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS, MARKERS = ("#1f5f5b", "#d08a00", "#9b1c1c", "#5b7fd6"), "osD^"
Span = tuple[float, float, float]  # a value, and the ends of its line

_STYLE = {
    "text.parse_math": False,  # A scenario may have $ in its name.
    "svg.fonttype": "none",  # The browser has fonts for more scripts than matplotlib.
    "svg.hashsalt": "reticent",
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#7d8583",
    "grid.color": "#e4e3dc",
    "axes.axisbelow": True,
}


@dataclass(repr=False)
class Plot:
    caption: str
    source: str = ""


@contextmanager
def canvas(plot: Plot, height: float) -> Iterator[Axes]:
    """Narrow, so that it can be read on a phone."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure((4.4, height), layout="constrained")
        yield figure.add_subplot()
        figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
    plot.source = "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def label_rows(axes: Axes, names: Sequence[str]) -> None:
    wrapped = [textwrap.fill(name, 22, max_lines=2, placeholder="\u2026") for name in names]
    axes.set_yticks(range(len(names)), wrapped)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def legend(axes: Axes, columns: int) -> None:
    axes.figure.legend(loc="outside upper center", ncols=columns, frameon=False, handletextpad=0.3)


def dots(
    caption: str,
    names: Sequence[str],
    series: Mapping[str, Sequence[Span | None]],
    ticks: Mapping[float, str],
    joined: bool = False,
) -> Plot:
    """A row for each name. `joined` puts a row's dots on one line; otherwise each has a line of its own."""
    step = 0 if joined else 0.24
    with canvas(
        plot := Plot(caption), 0.9 + len(names) * (0.38 if joined else 0.26 + 0.1 * len(series))
    ) as axes:
        for index, (label, spans) in enumerate(series.items()):
            shift = (index - (len(series) - 1) / 2) * step
            if drawn := [(row + shift, *span) for row, span in enumerate(spans) if span]:
                rows, values, lows, highs = zip(*drawn, strict=True)
                axes.hlines(rows, lows, highs, color="#9aa19f" if joined else COLOURS[index], lw=1.4)
                size = 8 - 3 * index if joined else 5  # so that the second does not hide the first
                axes.plot(values, rows, MARKERS[index], color=COLOURS[index], label=label, ms=size, zorder=3)
        for row in range(1, len(names)):
            axes.axhline(row - 0.5, color="#efeee8", lw=0.8, zorder=0)
        margin = (max(ticks) - min(ticks)) * 0.04
        axes.set_xlim(min(ticks) - margin, max(ticks) + margin)
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.grid(axis="x")
        label_rows(axes, names)
        if len(series) > 1:
            legend(axes, 2)
    return plot
