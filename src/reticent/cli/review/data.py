"""`review export` and `erase`: all that is stored about one person."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from reticent.cli.options import AsJson, ProfileFile
from reticent.cli.output import print_json
from reticent.cli.proxying import DatabaseUrl, PersonName
from reticent.cli.review.scope import TheirPolicy, Yes, scope_of
from reticent.cli.terminal import confirm, print_safely
from reticent.files import require_new, write_private


def export(
    out: Annotated[Path | None, Option(help="A new file, which only you can read.")] = None,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Write a person's holds, context, history, ratings and samples as JSON."""
    if out:
        require_new(out)
    with scope_of(database, policy, profile, person) as scope:
        exported = scope.store.export(scope.person)
    if out is None or str(out) == "-":
        print_json(exported)
        return
    write_private(out, json.dumps(exported, indent=1).encode() + b"\n")
    counts = {kind: len(exported[kind]) for kind in ("holds", "context", "history")}
    if as_json:
        print_json({"path": str(out)} | counts)
    else:
        print_safely([f"Wrote {out} ({_counted(counts)})."])


def erase(
    yes: Yes = False,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Delete a person's holds, context, history, ratings and samples. Their keys go on working."""
    with scope_of(database, policy, profile, person, sweep=False) as scope:
        someone = scope.person
        if not yes:
            confirm(f"Delete every hold of {someone.name}, even those that wait, with context and history?")
        counts = scope.store.erase(someone)
    if as_json:
        print_json(counts)
    else:
        print_safely([f"Erased the data of {someone.name} ({_counted(counts)})."])


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind}: {count:,}" for kind, count in counts.items())
