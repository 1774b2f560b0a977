"""The `reticent` command. One small file for each command: it parses, calls and prints.

Each imports what it needs only when it runs, so that `--help` is quick and `check` never loads torch.
"""

import atexit
import gc
import sys
from typing import Annotated

import typer

from reticent.cli import (
    ask,
    audit,
    bench,
    calibrate,
    check,
    explain,
    init,
    mcp,
    people,
    report,
    review,
    serve,
    study,
    suppress,
)
from reticent.errors import InputError, StoreError, failure

app = typer.Typer(
    help="Make an LLM agent keep one person's privacy policy.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"reticent {version('reticent')}")
        raise typer.Exit


@app.callback()
def _flags(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None: ...


app.command(cls=init.WithServerCommand)(init.init)
for command in (explain.explain, check.check, ask.ask, calibrate.calibrate, serve.serve):
    app.command()(command)
app.add_typer(review.app, name="review")
app.add_typer(people.app, name="people")
app.command(cls=mcp.NeedsDashes)(mcp.mcp)
app.command()(audit.audit)
app.command()(suppress.suppress)
app.add_typer(study.app, name="study")
app.add_typer(bench.app, name="bench")
app.command()(report.report)


def main() -> None:
    atexit.register(gc.freeze)  # A last search of torch's objects for cycles would take half a second.
    try:
        app(prog_name="reticent")
    except InputError as error:
        print("reticent:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
    except StoreError as error:
        print(f"reticent: {error}: check that it is running and has room", file=sys.stderr)
        sys.exit(3)
    except OSError as error:
        print(f"reticent: {error.strerror or 'a file failed'}: check the paths and the disk", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        print(f"reticent: {failure(error)}", file=sys.stderr)
        sys.exit(3)
