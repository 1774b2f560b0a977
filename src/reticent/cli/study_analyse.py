import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reticent.cli.options import AsJson
from reticent.cli.output import note, print_json, print_table
from reticent.errors import InputError, needs_extra
from reticent.files import prepare, write_private


def analyse(
    file: Annotated[Path, Argument(help="What `study export` wrote, or a CSV, TSV or .xlsx sheet like it.")],
    out: Annotated[
        Path | None, Option(help="The HTML report. By default NAME-report.html here, and none with --json.")
    ] = None,
    codebook: Annotated[Path | None, Option(help="A sheet with the columns code and theme.")] = None,
    min_minutes: Annotated[float, Option(min=0, help="Exclude those who took less. 0 keeps them.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Work out a study's leakage rates, clusters and tests, and write a report."""
    if not math.isfinite(min_minutes):
        raise InputError("--min-minutes is not a number: give one such as 5")
    if out is None and not as_json:
        out = Path(f"{file.stem}-report.html")
    if out:
        if out.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"the report would replace {out}: give --out a name that ends in .html")
        prepare(out)
    with needs_extra("study"):
        from reticent.study.analysis import core, tables

        analysis = core.analyse(file, codebook, min_minutes)
        if out:
            from reticent.study.analysis.report import report

            write_private(out, report(analysis, file.name).encode(errors="replace"))
    if as_json:
        print_json(asdict(analysis))
    else:
        for table in tables.summary(analysis):
            print(f"== {table.title}")
            print_table(table.headings, table.rows)
            print()
        if analysis.tests:
            print("Before and After are medians; for concern, the share who spoke of privacy.")
            print(f"Adjusted p: Bonferroni's, over all {len(analysis.tests)} tests in the report.")
        if any(label.automatic for label in analysis.labels):
            print(tables.LEGEND)
    for line in analysis.notes:
        note(line)
    if out:
        note(f"Wrote {out}")
