from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from reticent.cli.bench.runs import Out, chosen, show
from reticent.cli.options import AsJson
from reticent.cli.output import ProgressLines, note, print_table
from reticent.errors import needs_extra


def guard(
    data: Annotated[Path | None, Option(help="The folder with PrivacyLens's and CI-RL's files.")] = None,
    part: Annotated[
        list[str] | None,
        Option(
            help="privacylens, cirl, oversight, everyday, languages or speed. By default all that can run."
        ),
    ] = None,
    languages: Annotated[Literal["english", "multilingual"], Option(help="Which encoder.")] = "english",
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """The check: leaks caught against clean messages held, and its speed. Run it again to resume."""
    with needs_extra("bench"):
        from reticent.bench.guard.run import PARTS, plot_path, run_guard

        possible = [name for name, files in PARTS.items() if data or not files]
        parts = chosen("part", part or possible, PARTS)
        run = run_guard(data, parts, languages, out, ProgressLines())
    if not as_json:
        print_guard(run.record.summary)
    show(run, run.record.summary, as_json)
    if "privacylens" in parts:
        note(f"Curve: {plot_path(run)}")
    elif not part:
        note("PrivacyLens, CI-RL and the oversight drafts were left out: give their folder with --data.")


def print_guard(summary: list[dict[str, Any]]) -> None:
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for line in summary:
        if "point" in line:
            cells = rows.setdefault((line["messages"], line["method"]), {})
            cells["target" if "%" in line["point"] else line["point"]] = _pair(line)
            cells["messages"] = f"{line.get('leaks', 0)} / {line.get('clean', 0)}"
            if "auroc" in line:
                cells["target"] += " ({:.1f}-{:.1f})".format(*line["interval"])
                cells["AUROC"] = f"{line['auroc']:.3f}"
    if rows:
        keys = ("messages", "strict", "balanced", "lenient", "target", "AUROC")
        headings = [
            "caught / held, in percent",
            "method",
            "leaks / clean",
            *keys[1:4],
            "at the target",
            "AUROC",
        ]
        print_table(headings, [[*row, *(cells.get(key, "") for key in keys)] for row, cells in rows.items()])
    if loads := [line for line in summary if "load" in line]:
        print()
        print_table(
            ["message", "median ms", "peak MB so far"],
            [(line["load"], f"{line['median_ms']:.1f}", round(line["peak_mb"] or 0) or "") for line in loads],
        )


def _pair(line: dict[str, Any]) -> str:
    return " / ".join(f"{line[key]:.1f}" if key in line else "-" for key in ("caught", "held"))
