"""`review list`, `show` and `log`: the commands that only look."""

from typing import Annotated, Any, get_args

from typer import Option

from reticent.cli.options import AsJson, ProfileFile
from reticent.cli.output import note, print_json
from reticent.cli.proxying import DatabaseUrl, PersonName
from reticent.cli.review.scope import HoldId, Scope, TheirPolicy, scope_of, why_broken
from reticent.cli.review.text import described, readers
from reticent.cli.terminal import columns, one_line, print_safely
from reticent.errors import InputError
from reticent.review.wording import in_words, when

Limit = Annotated[int | None, Option("--limit", min=1, max=10**9, help="Only this many, the newest.")]


def list_holds(
    everything: Annotated[bool, Option("--all", help="Also those that are over.")] = False,
    state: Annotated[list[str] | None, Option(help="Only in this state. Repeat for several.")] = None,
    limit: Limit = None,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """List what is held, approved, being sent, or unknown, the newest first."""
    from reticent.review.hold import State

    asked = {word for given in state or () for word in given.lower().replace(",", " ").split()}
    if asked - set(get_args(State)):
        raise InputError(f"--state must be one of: {', '.join(get_args(State))}")
    asked = asked or (set() if everything else {"held", "approved", "sending", "unknown"})
    with scope_of(database, policy, profile, person) as scope:
        states = [known for known in get_args(State) if known in asked]
        holds = scope.store.holds.find(scope.only, states, limit=limit, whole=as_json)
    if as_json:
        print_json([hold.as_dict() for hold in holds])
    elif holds:
        rows = [([h.id, h.state, when(h.created)], h.person, h.summary) for h in holds]
        _print_rows(["id", "state", "held"], rows, scope)
        note(f"To see one whole: {scope.command('show', holds[0])}")
    else:
        print("There are no such reviews." if state or everything else "Nothing awaits review.")
    for someone in scope.people.values():
        _note_if_broken(scope, someone.id)


def show(
    hold_id: HoldId,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Show one whole: who it is for, what it says, and why it was held."""
    with scope_of(database, policy, profile, person) as scope:
        hold = scope.hold(hold_id)
    if as_json:
        print_json(hold.as_dict())
    else:
        print_safely(described(hold, scope))
    _note_if_broken(scope, hold.person)


def log(
    limit: Limit = None,
    policy: TheirPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """List what passed and what was stopped, and what observe-only mode would have stopped."""
    with scope_of(database, policy, profile, person) as scope:
        events = scope.store.history.find(scope.only, limit)
    if as_json:
        print_json([event.as_dict() for event in events])
    elif events:
        rows = []
        for event in events:
            action = "would " * (event.observed and event.action != "pass") + event.action
            rows.append(([when(event.at), action, event.hold or ""], event.person, event.summary))
        _print_rows(["at", "action", "review"], rows, scope)
    else:
        print("Nothing has been recorded.")


def _print_rows(headings: list[str], rows: list[tuple[list[str], str, dict[str, Any]]], scope: Scope) -> None:
    """Each row has its own cells, its person's id, and its summary."""
    several = len(scope.people) > 1
    table = [[*headings, *["person"] * several, "what", "to", "why"]]
    for cells, person, summary in rows:
        to = ", ".join(readers(summary["to"][:2], 40)) + ", ..." * (len(summary["to"]) > 2)
        items = ", ".join(map(in_words, summary["items"]))
        why = one_line(items or "not checked" * bool(summary["reasons"]), 60)
        what = one_line(summary["tool"] or "a message", 30)
        table.append([*cells, *[scope.name(person)] * several, what, to, why])
    print_safely(columns(table))


def _note_if_broken(scope: Scope, person: str) -> None:
    if reason := why_broken(scope.people[person]):
        note(f"The policy of {scope.name(person)} is broken, so nothing is sent: {one_line(reason, 1000)}")
