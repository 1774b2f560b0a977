from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reticent.cli.options import AsJson
from reticent.cli.output import note
from reticent.errors import needs_extra
from reticent.language.visible import escaped


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Run records that `reticent bench` wrote.")],
    out: Annotated[
        Path | None, Option(help="The HTML file. By default NAME.report.html beside the first record.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Turn run records into one HTML page. CSV and JSON go beside it."""
    with needs_extra("bench"):
        from reticent.bench.report.writing import write_report

    written = write_report(runs, out)
    for line in [*written.notes, *(f"Wrote {path}" for path in written.files)]:
        note(escaped(line))
    if as_json:
        print(written.json)
