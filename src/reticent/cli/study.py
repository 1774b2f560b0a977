"""`reticent study`: a check-up alone, or a study of many. `study_analyse.py` has the analysis."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from reticent.cli.options import AsJson
from reticent.cli.output import note, print_json
from reticent.cli.proxying import AllowedHosts, Host
from reticent.cli.study_analyse import analyse
from reticent.errors import InputError
from reticent.files import prepare, require_new, write_private

if TYPE_CHECKING:
    from reticent.server.pages.study.app import StudyPages
    from reticent.study.design import Design

Scenarios = Annotated[Path | None, Option("--scenarios", help="A scenario file; `study init` writes one.")]
Port = Annotated[int, Option("--port", min=0, max=65535, help="0 takes any that is free.")]
Answers = Annotated[Path, Argument(help="The file of answers.")]

app = Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def study(
    context: Context,
    scenarios: Scenarios = None,
    port: Port = 8486,
    host: Host = "127.0.0.1",
    allow_host: AllowedHosts = None,
) -> None:
    """Take a privacy check-up, or run a study.

    With no command, it serves a five-minute check-up in the browser, which stores nothing.
    """
    if context.invoked_subcommand:
        if scenarios or allow_host or (host, port) != ("127.0.0.1", 8486):
            raise InputError(
                f"flags before '{context.invoked_subcommand}' would be ignored: put them after it"
            )
        return
    from reticent.server.pages.study.app import StudyPages
    from reticent.server.pages.study.result import ResultPages
    from reticent.study.design import Design
    from reticent.study.disclosure import DraftLabeller
    from reticent.study.register import Register

    design, labeller = Design(scenarios=_design(scenarios).scenarios), DraftLabeller()
    if not labeller.works(design.scenarios[0]):
        note("The encoder cannot be loaded, so you will be asked to label your own message.")
    with closing(Register()) as register:
        _serve(StudyPages(design, register, ResultPages(register, labeller)), host, port, allow_host)


@app.command()
def init(path: Annotated[Path, Argument(help="Where to write it.")] = Path("study.toml")) -> None:
    """Write the built-in scenario file, to start a study of your own from."""
    from reticent.study.design_file import BUILTIN

    require_new(path)
    write_private(path, BUILTIN.read_bytes())
    print(f"Wrote {path}. Edit it, then run: reticent study collect answers.db --scenarios {path}")


@app.command()
def collect(
    answers: Answers,
    scenarios: Scenarios = None,
    port: Port = 8486,
    host: Host = "127.0.0.1",
    allow_host: AllowedHosts = None,
    participants: Annotated[int, Option(min=1, help="Turn people away once this many have begun.")] = 10_000,
    rate_limit: Annotated[
        int, Option(min=1, help="Requests a minute from one address. A tenth as many may begin.")
    ] = 600,
) -> None:
    """Serve the study to many participants, and keep their answers in a file."""
    from reticent.server.pages.study.app import StudyPages
    from reticent.study.register import Register

    design = _design(scenarios)
    with closing(Register(answers)) as register:
        register.refuse_changes(design)
        note(f"Answers go to {answers}. To read them: reticent study export {answers}")
        _serve(StudyPages(design, register, None, participants, rate_limit), host, port, allow_host)


@app.command()
def export(
    answers: Answers,
    out: Annotated[Path | None, Option(help="By default, the same name with .csv.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a CSV row for each participant who finished. It works while the study runs."""
    from reticent.study.disclosure import DraftLabeller
    from reticent.study.export import as_csv, rows, unlabelled
    from reticent.study.register import Register

    if not (answers.is_file() and answers.stat().st_size):
        raise InputError(f"there are no answers in {answers}: give the file that `study collect` was given")
    if (out := out or answers.with_suffix(".csv")).exists():
        raise InputError(f"{out} exists and may hold a coder's labels: remove it, or give another --out")
    prepare(out)
    with closing(Register(answers)) as register:
        everyone = register.everyone()
    finished = [sitting for sitting in everyone if sitting.finished]
    write_private(out, as_csv(finished, table := rows(finished, DraftLabeller())))
    counts = {
        "finished": len(finished),
        "unfinished": len(everyone) - len(finished),
        "unlabelled": unlabelled(table),
    }
    if counts["unlabelled"]:
        note(f"Drafts that could not be checked: {counts['unlabelled']}. Does `reticent check` work?")
        note("Fill in their leak_N, or export again. With no encoder, reasons go by their words alone.")
    if as_json:
        print_json({"path": str(out), **counts})
    else:
        print(f"Wrote {out}: {len(finished)} finished; {counts['unfinished']} began and did not finish.")


app.command()(analyse)


def _design(path: Path | None) -> "Design":
    from reticent.study.design_file import load_design, priming

    design = load_design(path)
    for part in priming(design):
        note(f"Warning: {part} speaks of privacy or harm, and is seen before the choice.")
    return design


def _serve(pages: "StudyPages", host: str, port: int, allowed: list[str] | None) -> None:
    from reticent.server.running import http_server, listening, start_log

    bound, url = listening(host, port)
    start_log()
    note(f"Serving at {url}/")
    http_server(pages.app([host, *(allowed or ())])).run(sockets=[bound])
