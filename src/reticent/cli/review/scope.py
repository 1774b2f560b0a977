"""What the flags of `review` point at: a store, the people in view, and a hold."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reticent.cli.output import note
from reticent.cli.proxying import check_whose, open_store
from reticent.errors import InputError

if TYPE_CHECKING:
    from reticent.review.desk import Desk
    from reticent.review.hold import Hold
    from reticent.review.people import Person
    from reticent.review.store import Store

HoldId = Annotated[str, Argument(metavar="ID", help="A review's id, or the start of it.")]
TheirPolicy = Annotated[str | None, Option("--policy", help="Only the person who has this policy.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]


@dataclass(frozen=True, repr=False)
class Scope:
    """`only` is the id of the person whom the flags name. `flag` is for the commands that we suggest."""

    store: "Store"
    people: dict[str, "Person"]
    only: str | None
    flag: str

    @property
    def person(self) -> "Person":
        if not self.people:
            raise InputError("there is nobody in this database: check --database")
        if len(self.people) > 1:
            raise InputError("there are several people: add --person NAME, from `reticent people list`")
        return next(iter(self.people.values()))

    def name(self, person: str) -> str:
        """Someone who was added just now is known only by id."""
        return self.people[person].name if person in self.people else person

    def hold(self, typed: str) -> "Hold":
        digits = re.fullmatch(r"(?:rv_)?([0-9a-f]+)\.?", typed.strip().lower())
        found = self.store.holds.starting(f"rv_{digits[1]}", self.only) if digits else []
        if not found:
            raise InputError("there is no review with that id: see `reticent review list --all`")
        if len(found) > 1:
            raise InputError("several reviews have an id that starts so: type more of it")
        return found[0]

    def desk(self, hold: "Hold") -> "Desk":
        from reticent.review.desk import Desk
        from reticent.review.gate import Gate

        return Desk(Gate(self.store, self.people[hold.person]))

    def command(self, verb: str, hold: "Hold", flags: str = "") -> str:
        return " ".join(filter(None, ["reticent review", verb, hold.id, flags, self.flag]))


@contextmanager
def scope_of(
    database: str | None, policy: str | None, profile: Path | None, name: str | None, sweep: bool = True
) -> Iterator[Scope]:
    check_whose(policy, profile, name)
    is_file = database is not None and ":" not in database and "=" not in database
    if is_file and not Path(database or "").expanduser().exists():
        note("There was no database at that path, so an empty one is made.")
    flag = ""
    if database and database != os.environ.get("RETICENT_DATABASE"):
        flag = f"--database {shlex.quote(database) if is_file else 'URL'}"  # A URL may hold a password.
    with closing(open_store(database)) as store:
        if sweep:
            store.sweep()
        people = [store.people.named(name)] if name else _having(store, policy, profile)
        only = people[0].id if name or policy else None
        yield Scope(store, {person.id: person for person in people}, only, flag)


def _having(store: "Store", policy: str | None, profile: Path | None) -> list["Person"]:
    """The files are not read, since a broken one must not keep its owner from the queue."""
    from reticent.review.people import only_one_with

    if not policy:
        return store.people.all()
    if not (found := only_one_with(store.people.all(), policy, profile)):
        raise InputError("no proxy has run with that policy and profile: see `reticent people list`")
    return [found]


def why_broken(person: "Person") -> str | None:
    try:
        person.load_policy()
    except InputError as error:
        return str(error)
    return None
