"""`bench serve` and `bench review`."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli.bench.runs import Out, chosen, show
from reticent.cli.options import AsJson
from reticent.cli.output import ProgressLines, note, print_table
from reticent.errors import needs_extra

if TYPE_CHECKING:
    from reticent.bench.record import Run


def serve(
    part: Annotated[list[str] | None, Option(help="latency, load or kills. By default all.")] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """The proxies: time added, 50 clients at once, and 100 kills of each. Run it again to resume."""
    with needs_extra("bench"):
        from reticent.bench.serve.run import PARTS, run_serve

    run = run_serve(chosen("part", part, PARTS), out, ProgressLines())
    _report_parts(run, as_json)


def review(
    part: Annotated[list[str] | None, Option(help="learning or page. By default both.")] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Learned rules, with simulated owners, and the page with 10,000 holds. Run it again to resume."""
    with needs_extra("bench"):
        from reticent.bench.review.run import PARTS, SEEDS, run_review

    _report_parts(run_review(parts := chosen("part", part, PARTS), out, ProgressLines()), as_json)
    if "learning" in parts:
        note(f"A simulation: sums over {len(SEEDS)} seeds. First and last are 100 messages of each 500.")


def _report_parts(run: "Run", as_json: bool) -> None:
    """A table for each part."""
    for _, part in groupby([] if as_json else run.record.summary, key=lambda line: line["part"]):
        lines = list(part)
        keys = list(dict.fromkeys(key for line in lines for key in line if key != "part"))
        cells = [[line.get(key, "") for key in keys] for line in lines]
        rows = [[f"{cell:.1f}" if isinstance(cell, float) else cell for cell in row] for row in cells]
        print_table([key.replace("_", " ") for key in keys], rows)
        print()
    show(run, run.record.summary, as_json)
