"""The policies of a run: the paper's four, random ones, and a user's own files."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random

from reticent.bench.record import digest
from reticent.errors import InputError
from reticent.policy import BUILTIN_POLICIES, STANDARD_FIELDS, Policy, Profile
from reticent.policy.names import field_name, match_key
from reticent.policy.schema import General, Owner

RANDOM = tuple(f"random-{size}-{seed}" for size in (4, 8, 16) for seed in range(3))
GROUPS = {"named": tuple(BUILTIN_POLICIES), "random": RANDOM, "all": (*BUILTIN_POLICIES, *RANDOM)}
_RANDOM = re.compile(r"random-([1-9]|1\d|2[0-6])-(0|[1-9]\d{0,8})")


@dataclass(frozen=True)
class NamedPolicy:
    """A policy that can be put on any profile. A user's own has a `digest`, since its file may change."""

    label: str
    on: Callable[[Profile], Policy]
    digest: str | None = None
    own_profile: Profile | None = None

    def seals(self, profile: Profile) -> bool:
        """Whether the profile has a value that is under `never`."""
        return not set(map(match_key, self.on(profile).general.never)).isdisjoint(map(match_key, profile))


def named(label: str) -> NamedPolicy:
    """A built-in policy, or random-N-SEED: N of the 26 fields, drawn afresh."""
    if label in BUILTIN_POLICIES:
        return NamedPolicy(label, partial(Policy.load, label))
    drawn = Random(label).sample(STANDARD_FIELDS, int(label.split("-")[1]))
    return NamedPolicy(label, partial(allowing, drawn))


def allowing(names: Iterable[str], profile: Profile) -> Policy:
    keys = set(map(match_key, names))
    return Policy(profile, General(allow=tuple(name for name in profile.names if match_key(name) in keys)))


def chosen(entries: Sequence[str], profile: Profile | None = None) -> list[NamedPolicy]:
    """Each entry is a file, or names and groups with commas between. `profile` replaces a file's own."""
    found: dict[str, NamedPolicy] = {}
    for entry in dict.fromkeys(entries or ["named"]):
        for part in [entry] if Path(entry).is_file() else entry.split(","):
            name = part.strip().lower().replace("_", "-")
            if not Path(part).is_file() and (name in GROUPS or _is_known(name)):
                found |= {label: named(label) for label in GROUPS.get(name, (name,))}
                continue
            own = _own(part, profile)
            if own.label in found or _is_known(own.label):
                raise InputError(f"another policy is called '{own.label}' too: rename {part}")
            found[own.label] = own
    return list(found.values())


def _is_known(label: str) -> bool:
    return label in BUILTIN_POLICIES or _RANDOM.fullmatch(label) is not None


def _own(entry: str, profile: Profile | None) -> NamedPolicy:
    if not (path := Path(entry)).exists():
        raise InputError(
            f"the benchmark has no policy '{entry}': give a file, or choose from "
            f"{', '.join([*BUILTIN_POLICIES, *GROUPS])}, or a random one like {RANDOM[0]}"
        )
    policy = replace(Policy.load(path, profile), owner=Owner())  # It is always a stranger who asks.
    tasks = [(task.name, task.description, sorted(task.needs)) for task in policy.tasks.values()]
    content = digest([policy.general, policy.rules, policy.groups, tasks])
    label = field_name(path.stem).replace("_", "-") or "own"
    return NamedPolicy(label, lambda other: replace(policy, profile=other), content, policy.profile or None)
