"""What `serve`, `mcp`, `review` and `people` share: the database, the person, and the keys."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli.options import POLICY_HELP
from reticent.cli.output import note_doubts
from reticent.errors import InputError

if TYPE_CHECKING:
    from reticent.review.people import Person, Role
    from reticent.review.store import Store
    from reticent.server.access import OnePerson

DatabaseUrl = Annotated[
    str | None,
    Option(
        "--database",
        envvar="RETICENT_DATABASE",
        help="An SQLite file, or a postgresql:// URL. By default under RETICENT_HOME.",
    ),
]
OwnPolicy = Annotated[str | None, Option("--policy", help=POLICY_HELP)]
PersonName = Annotated[str | None, Option("--person", help="A name from `reticent people list`.")]
Observe = Annotated[bool, Option("--observe", help="Record what would be stopped, and stop nothing.")]
Host = Annotated[str, Option("--host", help="The address to listen on.")]
AllowedHosts = Annotated[
    list[str] | None, Option("--allow-host", help="A name that clients use for this server. Repeat.")
]
RateLimit = Annotated[int, Option("--rate-limit", min=1, help="Requests a minute, for each key.")]

_SHORTEST_REMOTE_KEY = 16


def open_store(database: str | None) -> "Store":
    from reticent.review.store import Store

    return Store(database)


def check_whose(policy: str | None, profile: Path | None, name: str | None) -> None:
    if name and (policy or profile):
        raise InputError("give --person or --policy, not both: a person has a policy already")
    if profile and not policy:
        raise InputError("--profile needs a policy to say what may go: add --policy, such as privacy-max")


def person_served(
    store: "Store", policy: str | None, profile: Path | None, name: str | None
) -> "Person | None":
    """The person whom the flags name. One given by a policy is added at the first start."""
    from reticent.policy.policy import load_written

    check_whose(policy, profile, name)
    if policy:
        note_doubts(load_written(policy, profile))  # Nobody is added for a file that does not load.
        return store.people.owner_of(policy, profile)
    return store.people.named(name) if name else None


def one_person(store: "Store", person: "Person", host: str, may_be_keyless: bool = False) -> "OnePerson":
    """With no agent key set or stored, one is made for this run, and printed."""
    from reticent.review.people import hashed, new_key
    from reticent.server.access import OnePerson
    from reticent.server.border import is_loopback

    keys = keys_set(host)
    lacks_key = "agent" not in keys and not store.people.has_agent_key(person)
    keyless = lacks_key and may_be_keyless and is_loopback(host)
    if lacks_key and not keyless:
        keys["agent"] = new_key("agent")
        print(f"Agent key for this run (or set RETICENT_AGENT_KEY): {keys['agent']}", flush=True)
    return OnePerson(person, {role: hashed(key) for role, key in keys.items()}, keyless)


def keys_set(host: str) -> dict["Role", str]:
    """Those in the environment."""
    from reticent.server.border import is_loopback

    roles: tuple[Role, ...] = ("agent", "reviewer")
    keys = {r: key for r in roles if (key := os.environ.get(f"RETICENT_{r.upper()}_KEY", "").strip())}
    if len(set(keys.values())) < len(keys):
        raise InputError("RETICENT_AGENT_KEY and RETICENT_REVIEWER_KEY are the same: give each its own")
    if not is_loopback(host) and any(len(key) < _SHORTEST_REMOTE_KEY for key in keys.values()):
        raise InputError(f"beyond loopback a key needs {_SHORTEST_REMOTE_KEY} characters: set a longer one")
    return keys


def with_page(store: "Store", only: "OnePerson | None", url: str) -> "tuple[OnePerson | None, str]":
    """Also returns a line that says where the review page is. With no reviewer's key, it has a new one."""
    from reticent.review.people import hashed, new_key

    url = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    if only is None or "reviewer" in (*only.keys, *store.people.keys(only.person)):
        return only, f"Review at {url}/review, with a reviewer key."
    key = new_key("reviewer")
    keys: dict[Role, str] = {**only.keys, "reviewer": hashed(key)}
    # A browser does not send what follows the #.
    return replace(only, keys=keys), f"Review at {url}/review#{key} (the link is your key for this run)"
