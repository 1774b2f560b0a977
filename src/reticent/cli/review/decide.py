"""`review approve`, `edit` and `reject`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from reticent.cli.batch import read_input
from reticent.cli.options import AsJson, ProfileFile
from reticent.cli.output import note, print_json
from reticent.cli.proxying import DatabaseUrl, PersonName
from reticent.cli.review.editor import in_editor
from reticent.cli.review.scope import HoldId, Scope, TheirPolicy, scope_of
from reticent.cli.review.text import checked, choices
from reticent.cli.terminal import print_safely
from reticent.errors import InputError
from reticent.review.wording import what_next

if TYPE_CHECKING:
    from reticent.review.hold import Hold, Sending

Revision = Annotated[int | None, Option("--revision", help="Only if it is still as `show` had it then.")]


def approve(
    hold_id: HoldId,
    safer: Annotated[bool, Option("--safer", help="Send the safer version in its place.")] = False,
    revision: Revision = None,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Let a held message go. Exits with 1 if a new check blocks it, or finds more."""
    with _refusals(as_json), scope_of(database, policy, profile, person) as scope:
        hold = _as_seen(scope, hold_id, revision)
        _report(scope.desk(hold).approve(hold, safer), as_json)


def edit(
    hold_id: HoldId,
    message: Annotated[str | None, Option(metavar="TEXT", help="The message's new text.")] = None,
    args: Annotated[str | None, Option(metavar="JSON", help="All of the call's new arguments.")] = None,
    file: Annotated[Path | None, Option(help="A file that holds either; - for standard input.")] = None,
    then_approve: Annotated[bool, Option("--approve", help="Approve it if nothing is found.")] = False,
    revision: Revision = None,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Change a held message, by default in $EDITOR, and check it again. Exits with 1 if anything is found."""
    from reticent.review.desk import open_case

    with _refusals(as_json), scope_of(database, policy, profile, person) as scope:
        hold = _as_seen(scope, hold_id, revision)
        sending, desk = open_case(hold).sending, scope.desk(hold)
        given = _given(sending, message, args, file)
        retry = scope.command("edit", hold)
        with in_editor(sending, retry) if given is None else nullcontext(given) as text:
            hold = desk.edit(hold, _content(sending, text))
        case = open_case(hold)
        if then_approve and not case.concerns:
            hold = desk.approve(hold)
    if as_json:
        print_json(hold.as_dict())
    elif hold.state == "approved":
        print_safely([f"{hold.id} is edited, and approved since nothing was found. {what_next(hold)}"])
    else:
        print_safely([f"{hold.id} is edited, and still held.", *checked(case), *choices(hold, scope)])
    sys.exit(1 if case.concerns else 0)


def reject(
    hold_id: HoldId,
    revision: Revision = None,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Refuse a held message, or take back an approval that has not been acted on."""
    with _refusals(as_json), scope_of(database, policy, profile, person) as scope:
        hold = _as_seen(scope, hold_id, revision)
        _report(scope.desk(hold).reject(hold), as_json)


def _as_seen(scope: Scope, typed: str, revision: int | None) -> "Hold":
    hold = scope.hold(typed)
    if revision not in (None, hold.revision):
        now = f"it is {hold.state} now, at revision {hold.revision}"
        raise InputError(f"{now}, so nothing was done: see `{scope.command('show', hold)}`")
    return hold


def _given(sending: "Sending", message: str | None, args: str | None, file: Path | None) -> str | None:
    if sum(given is not None for given in (message, args, file)) > 1:
        raise InputError("give only one of --message, --args and --file")
    if sending.tool is not None and message is not None:
        raise InputError("it is a tool call: give all of its arguments, with --args JSON or --file")
    if sending.tool is None and args is not None:
        raise InputError("it is a plain message: give its text, with --message or --file")
    return read_input(file) if file else args if message is None else message


def _content(sending: "Sending", text: str) -> Any:
    from reticent.policy.source import parse_json

    if sending.tool is not None:
        return parse_json(text, "the edit")
    # Line endings that an editor or `echo` brings are no part of the edit.
    old = sending.message or ""
    text = text if "\r" in old else text.replace("\r\n", "\n")
    return text if old.endswith("\n") else text.rstrip("\r\n")


def _report(hold: "Hold", as_json: bool) -> None:
    if as_json:
        print_json(hold.as_dict())
    else:
        print_safely([f"{hold.id} is {hold.state}. {what_next(hold)}"])


@contextmanager
def _refusals(as_json: bool) -> Iterator[None]:
    from reticent.review.desk import StoppedError

    try:
        yield
    except InputError as error:
        if as_json:
            print_json({"error": str(error)})
        if not isinstance(error, StoppedError):
            raise
        note(f"reticent: {error}")
        sys.exit(1)
