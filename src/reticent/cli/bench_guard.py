"""The tables that `reticent bench guard` prints."""

from typing import Any

from reticent.cli.output import print_table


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
