"""What the `bench` commands share: their flags, and how a run is shown."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli.output import note, print_json, print_table
from reticent.errors import InputError

if TYPE_CHECKING:
    from reticent.bench.record import Line, Run

Data = Annotated[
    Path | None, Option(help="A folder with airgap_profiles.json. By default, simulated people.")
]
Out = Annotated[Path | None, Option(help="The run record. By default under RETICENT_HOME.")]


def chosen(what: str, given: list[str] | None, known: Collection[str]) -> list[str]:
    names = list(dict.fromkeys(name.strip().lower() for entry in given or known for name in entry.split(",")))
    for name in names:
        if name not in known:
            raise InputError(f"the benchmark has no {what} '{name}': choose from {', '.join(known)}")
    return names


def show(
    run: "Run",
    table: "list[Line]",
    as_json: bool,
    headings: Sequence[str] = (),
    rows: Sequence[Sequence[object]] = (),
    **more: object,
) -> None:
    if as_json:
        about = run.record.model_dump(mode="json", exclude={"units", "summary"})
        print_json({"record": str(run.path), **about, "summary": table, **more})
    elif rows:
        print_table(headings, rows)
    note(f"Run record: {run.path}")
