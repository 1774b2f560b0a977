"""The people whom a server serves, each with a policy and two keys. Only the keys' hashes are stored."""

import hashlib
import re
import secrets
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from sqlalchemy import ColumnElement, delete, select, update

from reticent.errors import InputError
from reticent.review.database import Database
from reticent.review.tables import people

Role = Literal["agent", "reviewer"]

_NAME = r"[\w.@+-]"
_COLUMNS = people.c.id, people.c.name, people.c.policy, people.c.profile


@dataclass(frozen=True)
class Person:
    id: str
    name: str = field(repr=False)
    policy: str = field(repr=False)  # an absolute path, or a built-in name
    profile: str | None = field(repr=False)


def new_key(role: Role) -> str:
    return f"rt-{role}-{secrets.token_urlsafe(32)}"


def hashed(key: str) -> str:
    """Keys are random and long, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Person]:
        return self._where()

    def get(self, person: str) -> Person | None:
        return next(iter(self._where(people.c.id == person)), None)

    def named(self, name: str) -> Person:
        if not (found := self._where(people.c.name == name.strip().lower())):
            raise InputError("there is no person of that name: see `reticent people list`")
        return found[0]

    def with_key(self, key: str) -> tuple[Person, Role] | None:
        digest = hashed(key)
        either = (people.c.agent_key == digest) | (people.c.reviewer_key == digest)
        with self._database.reading() as connection:
            row = connection.execute(select(people.c.agent_key, *_COLUMNS).where(either)).first()
        return None if row is None else (Person(*row[1:]), "agent" if row[0] == digest else "reviewer")

    def has_agent_key(self, person: Person) -> bool:
        return bool(self._where(people.c.id == person.id, people.c.agent_key.is_not(None)))

    def add(self, name: str, policy: str | Path, profile: Path | None = None) -> Person:
        if not re.fullmatch(f"{_NAME}{{1,100}}", name := name.strip().lower()):
            raise InputError("a person's name is one word of up to 100 letters, digits and . @ + - _")
        if not (person := self._added(name, policy, profile)):
            raise InputError("there is already a person of that name: choose another")
        return person

    def owner_of(self, policy: str | Path, profile: Path | None = None) -> Person:
        """Proxies that are given the same files serve one person, who is added at the first start."""
        stem = "-".join(re.findall(f"{_NAME}+", Path(profile or policy).stem.lower()))[:90] or "owner"
        for number in count(1):
            everyone = self.all()
            if found := with_files(everyone, policy, profile):
                break
            name = stem if number == 1 else f"{stem}-{number}"
            if all(p.name != name for p in everyone) and (person := self._added(name, policy, profile)):
                return person
        if len(found) > 1:
            raise InputError("several people have this policy: give --person NAME in its place")
        return found[0]

    def set_files(self, person: Person, policy: str | Path, profile: Path | None = None) -> None:
        self._update(person, _stored(policy, profile))

    def rekey(self, person: Person, role: Role) -> str:
        """A new key, which is never to be had again. The old one stops working at once."""
        self._update(person, {f"{role}_key": hashed(key := new_key(role))})
        return key

    def remove(self, person: Person) -> None:
        """With all their data."""
        with self._database.writing() as connection:
            connection.execute(delete(people).where(people.c.id == person.id))
        self._database.scrub()

    def _added(self, name: str, policy: str | Path, profile: Path | None) -> Person | None:
        row = {"id": f"p_{secrets.token_hex(8)}", "name": name, **_stored(policy, profile)}
        insert = self._database.insert(people).values(row).on_conflict_do_nothing()
        with self._database.writing() as connection:
            added = connection.execute(insert.returning(*_COLUMNS)).first()
        return None if added is None else Person(*added)

    def _update(self, person: Person, values: dict[str, str | None]) -> None:
        with self._database.writing() as connection:
            connection.execute(update(people).where(people.c.id == person.id).values(values))

    def _where(self, *conditions: ColumnElement[bool]) -> list[Person]:
        with self._database.reading() as connection:
            rows = connection.execute(select(*_COLUMNS).where(*conditions).order_by(people.c.name))
            return [Person(*row) for row in rows]


def with_files(everyone: list[Person], policy: str | Path, profile: Path | None) -> list[Person]:
    wanted = list(map(_resolved, _stored(policy, profile).values()))
    return [p for p in everyone if [_resolved(p.policy), _resolved(p.profile)] == wanted]


def _stored(policy: str | Path, profile: Path | None) -> dict[str, str | None]:
    # Links are kept, since a deployment may swap a file by pointing its link elsewhere.
    is_file = Path(policy).is_file()
    return {
        "policy": str(Path(policy).absolute()) if is_file else str(policy).lower().replace("_", "-"),
        "profile": str(profile.absolute()) if profile else None,
    }


def _resolved(stored: str | None) -> Path | str | None:
    return Path(stored).resolve() if stored and Path(stored).is_absolute() else stored
