"""The people whom a server serves, each with a policy and two keys. Only the keys' hashes are stored."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Literal, get_args

from sqlalchemy import ColumnElement, delete, select, update

from reticent.errors import InputError
from reticent.policy import Policy
from reticent.policy.builtin import BUILTIN_POLICIES
from reticent.policy.policy import load_written
from reticent.review.database import Database
from reticent.review.tables import people

Role = Literal["agent", "reviewer"]

_NAME = r"[\w.@+-]"
_NAME_TAKEN = "there is already a person of that name: choose another"
_COLUMNS = people.c.id, people.c.name, people.c.policy, people.c.profile


@dataclass(frozen=True)
class Person:
    id: str
    name: str = field(repr=False)
    policy: str = field(repr=False)  # an absolute path, or a built-in name
    profile: str | None = field(repr=False)

    @property
    def files(self) -> list[Path]:
        return [Path(name) for name in (self.policy, self.profile) if name and Path(name).is_absolute()]

    def load_policy(self) -> Policy:
        return load_written(self.policy, self.profile)


def new_key(role: Role) -> str:
    return f"rt-{role}-{secrets.token_urlsafe(32)}"


def hashed(key: str) -> str:
    """Keys are random and long, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self, limit: int | None = None) -> list[Person]:
        return self._where(limit=limit)

    def named(self, name: str) -> Person:
        if not (found := [person for person in self.all() if person.name == name.strip().lower()]):
            raise InputError("there is no person of that name: see `reticent people list`")
        return found[0]

    def with_key(self, key: str) -> tuple[Person, Role] | None:
        return self.with_digest(hashed(key))

    def with_digest(self, digest: str) -> tuple[Person, Role] | None:
        either = (people.c.agent_key == digest) | (people.c.reviewer_key == digest)
        with self._database.reading() as connection:
            row = connection.execute(select(people.c.agent_key, *_COLUMNS).where(either)).first()
        return None if row is None else (Person(*row[1:]), "agent" if row[0] == digest else "reviewer")

    def has(self, person: Person) -> bool:
        return bool(self._where(people.c.id == person.id))

    def has_agent_key(self, person: Person) -> bool:
        return "agent" in self.keys(person)

    def keys(self, person: Person) -> list[Role]:
        """The roles for which a key is stored."""
        with self._database.reading() as connection:
            row = connection.execute(select(people).where(people.c.id == person.id)).mappings().first()
        return [role for role in get_args(Role) if row and row[f"{role}_key"] is not None]

    def add(self, name: str, policy: str | Path, profile: Path | None = None) -> Person:
        if not (person := self._added(_checked_name(name), policy, profile)):
            raise InputError(_NAME_TAKEN)
        return person

    def rename(self, person: Person, name: str) -> Person:
        name = _checked_name(name)
        if self._where(people.c.name == name, people.c.id != person.id):
            raise InputError(_NAME_TAKEN)
        self._update(person, {"name": name})
        return replace(person, name=name)

    def owner_of(self, policy: str | Path, profile: Path | None = None) -> Person:
        """Proxies that are given the same files serve one person, who is added at the first start."""
        stem = "-".join(re.findall(f"{_NAME}+", Path(profile or policy).stem.lower()))[:90] or "owner"
        numbers = count(1)
        while True:
            everyone = self.all()
            if found := only_one_with(everyone, policy, profile):
                return found
            name = stem if (number := next(numbers)) == 1 else f"{stem}-{number}"
            if all(p.name != name for p in everyone) and (person := self._added(name, policy, profile)):
                return person

    def set_files(self, person: Person, policy: str | Path, profile: Path | None = None) -> None:
        self._update(person, _stored(policy, profile))

    def rekey(self, person: Person, role: Role) -> str:
        """A new key, which is never to be had again. The old one stops working at once."""
        self._update(person, {f"{role}_key": hashed(key := new_key(role))})
        return key

    @contextmanager
    def locked(self, person: Person) -> Iterator[None]:
        """Others who ask wait for the block, on whatever machine. On SQLite it does nothing."""
        row = select(people.c.id).where(people.c.id == person.id).with_for_update(key_share=True)
        with self._database.reading() as connection:
            connection.execute(row).all()
            yield

    def remove(self, person: Person) -> None:
        """With all their data."""
        with self._database.writing() as connection:
            connection.execute(delete(people).where(people.c.id == person.id))
        self._database.rewrite()

    def _added(self, name: str, policy: str | Path, profile: Path | None) -> Person | None:
        row = {"id": f"p_{secrets.token_hex(8)}", "name": name, **_stored(policy, profile)}
        insert = self._database.insert(people).values(row).on_conflict_do_nothing()
        with self._database.writing() as connection:
            added = connection.execute(insert.returning(*_COLUMNS)).first()
        return None if added is None else Person(*added)

    def _update(self, person: Person, values: dict[str, str | None]) -> None:
        with self._database.writing() as connection:
            connection.execute(update(people).where(people.c.id == person.id).values(values))

    def _where(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Person]:
        with self._database.reading() as connection:
            rows = connection.execute(
                select(*_COLUMNS).where(*conditions).order_by(people.c.name).limit(limit)
            )
            return [Person(*row) for row in rows]


def with_files(everyone: list[Person], policy: str | Path, profile: Path | None) -> list[Person]:
    wanted = list(map(_resolved, _stored(policy, profile).values()))
    return [p for p in everyone if [_resolved(p.policy), _resolved(p.profile)] == wanted]


def only_one_with(everyone: list[Person], policy: str | Path, profile: Path | None) -> Person | None:
    if len(found := with_files(everyone, policy, profile)) > 1:
        raise InputError("several people have this policy: give --person NAME in its place")
    return found[0] if found else None


def _checked_name(name: str) -> str:
    if not re.fullmatch(f"{_NAME}{{1,100}}", name := name.strip().lower()):
        raise InputError("a person's name is one word of up to 100 letters, digits and . @ + - _")
    return name


def _stored(policy: str | Path, profile: Path | None) -> dict[str, str | None]:
    # Links are kept, since a deployment may swap a file by pointing its link elsewhere.
    name = str(policy).lower().replace("_", "-")
    is_built_in = name in BUILTIN_POLICIES and not Path(policy).is_file()
    return {
        "policy": name if is_built_in else str(Path(policy).absolute()),
        "profile": str(profile.absolute()) if profile else None,
    }


def _resolved(stored: str | None) -> Path | str | None:
    return Path(stored).resolve() if stored and Path(stored).is_absolute() else stored
