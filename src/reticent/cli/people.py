"""`reticent people`: whom a server serves, and their keys."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from typer import Argument, Option, Typer

from reticent.cli.options import AsJson, PolicyName, ProfileFile
from reticent.cli.output import note, print_json
from reticent.cli.proxying import DatabaseUrl, open_store
from reticent.cli.review.scope import Yes, why_broken
from reticent.cli.terminal import columns, confirm, one_line, print_safely
from reticent.errors import InputError

if TYPE_CHECKING:
    from reticent.review.people import People, Person

Name = Annotated[str, Argument(help="One word, such as ada.")]
Separate = Annotated[bool, Option("--separate", help="Another person has the same files, and that is meant.")]

app = Typer(
    help="Manage the people on a server, and their keys.", no_args_is_help=True, rich_markup_mode=None
)

_USES = {"agent": "give it to the agent", "reviewer": "keep it from the agent"}


@app.command()
def add(
    name: Name,
    policy: PolicyName,
    profile: ProfileFile = None,
    separate: Separate = False,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Add a person, and print their two keys."""
    from reticent.policy.policy import load_written
    from reticent.review.people import with_files

    whole = load_written(policy, profile)
    with closing(open_store(database)) as store:
        people = store.people
        twins = [] if separate else with_files(people.all(), policy, profile)
        # Files with no profile say nothing of whose they are, and one person must not get another's holds.
        if len(twins) == 1 and whole.profile and not people.keys(twins[0]):
            person = people.rename(twins[0], name)
            note("A proxy had already added the owner of these files, who keeps their holds under this name.")
        elif twins:
            raise InputError(
                "someone in `reticent people list` has these files already: if it is the same person, "
                "`reticent people rekey` gives new keys; if not, add --separate"
            )
        else:
            person = people.add(name, policy, profile)
        _print_new_keys(people, person, None, as_json)


@app.command("list")
def list_people(database: DatabaseUrl = None, as_json: AsJson = False) -> None:
    """List the people, with their files, and which keys they have."""
    with closing(open_store(database)) as store:
        found = [(person, store.people.keys(person), why_broken(person)) for person in store.people.all()]
    if as_json:
        print_json([asdict(person) | {"keys": keys, "broken": broken} for person, keys, broken in found])
    elif found:
        rows = [[p.name, p.id, ", ".join(keys) or "none", p.policy, p.profile or ""] for p, keys, _ in found]
        print_safely(columns([["name", "id", "keys", "policy", "profile"], *rows]))
        for person, _, broken in found:
            if broken:
                note(f"The policy of {person.name} is broken, so nothing is sent: {one_line(broken, 1000)}")
    else:
        print("There is nobody yet. To add someone: reticent people add NAME --policy FILE")


@app.command()
def rekey(
    name: Name,
    only: Annotated[str | None, Option(help="agent or reviewer. By default, both.")] = None,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Make new keys. The old ones stop working at once."""
    if only is not None and (only := only.strip().lower()) not in _USES:
        raise InputError(f"--only must be one of: {', '.join(_USES)}")
    with closing(open_store(database)) as store:
        _print_new_keys(store.people, store.people.named(name), only, as_json)


@app.command()
def move(
    name: Name,
    policy: PolicyName,
    profile: ProfileFile = None,
    separate: Separate = False,
    database: DatabaseUrl = None,
    as_json: AsJson = False,
) -> None:
    """Say where a person's files are now. Their holds and keys stay."""
    from reticent.policy.policy import load_written
    from reticent.review.people import with_files

    with closing(open_store(database)) as store:
        people = store.people
        person = people.named(name)
        # To drop the profile unasked would leave nothing to protect.
        profile = profile or (Path(person.profile) if person.profile else None)
        load_written(policy, profile)
        if not separate and any(twin.id != person.id for twin in with_files(people.all(), policy, profile)):
            raise InputError(
                "someone else in `reticent people list` has these files: if a proxy added the same person "
                "again, `reticent people remove` that one first; if not, add --separate"
            )
        people.set_files(person, policy, profile)
        person = people.named(name)
    if as_json:
        print_json(asdict(person))
    else:
        files = " and ".join(filter(None, [person.policy, person.profile]))
        print_safely([f"{person.name} now has {files}. Restart any proxy that serves this person alone."])


@app.command()
def remove(name: Name, yes: Yes = False, database: DatabaseUrl = None, as_json: AsJson = False) -> None:
    """Remove a person, with their keys, holds, context and history. Their files are left."""
    with closing(open_store(database)) as store:
        person = store.people.named(name)
        if not yes:
            confirm(f"Remove {person.name}, with their keys, holds, context and history?")
        store.people.remove(person)
    if as_json:
        print_json(asdict(person))
    else:
        print_safely([f"Removed {person.name}."])


def _print_new_keys(people: "People", person: "Person", only: str | None, as_json: bool) -> None:
    from reticent.review.people import Role

    keys = {role: people.rekey(person, role) for role in get_args(Role) if only in (None, role)}
    if as_json:
        print_json(asdict(person) | {f"{role}_key": key for role, key in keys.items()})
    else:
        rows = [[f"  {role} key:", key, f"({_USES[role]})"] for role, key in keys.items()]
        print_safely([f"For {person.name}, shown only this once:", *columns(rows)])
