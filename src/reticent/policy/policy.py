"""A whole policy, checked and ready to decide with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from reticent.errors import InputError
from reticent.policy.builtin import BUILTIN_POLICIES, BUILTIN_TASKS, STANDARD_FIELDS
from reticent.policy.names import field_name, match_key, nearest, suggestion
from reticent.policy.profile import Profile
from reticent.policy.references import Audiences, Fields
from reticent.policy.rulebook import Rulebook
from reticent.policy.schema import (
    General,
    Oversight,
    Owner,
    PaperPolicy,
    PolicyFile,
    Rule,
    Secret,
    Tool,
    checked,
    validated,
)
from reticent.policy.source import Source
from reticent.policy.task import Task


@dataclass(frozen=True, eq=False)
class Policy:
    """One person's profile, and who may have what of it. Make one with `Policy.load`."""

    profile: Profile
    general: General
    owner: Owner = field(default_factory=Owner)
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    rules: tuple[Rule, ...] = ()
    tasks: Mapping[str, Task] = field(default_factory=dict)
    secrets: tuple[Secret, ...] = ()
    tools: Mapping[str, Tool] = field(default_factory=dict)
    oversight: Oversight = field(default_factory=Oversight)

    @classmethod
    def load(cls, policy: str | Path, profile: str | Path | Mapping[str, Any] | None = None) -> "Policy":
        """`policy` is a TOML file, a built-in name or a P3Bench JSON file. `profile` replaces its own."""
        if isinstance(profile, str | Path):
            profile = Profile.load(profile)
        elif profile is not None and not isinstance(profile, Profile):
            profile = Profile(profile)

        path, name = Path(policy), str(policy).lower().replace("_", "-")
        if not path.is_file() and name in BUILTIN_POLICIES:
            allowed = BUILTIN_POLICIES[name]
            return _from_lists(allowed, [field for field in STANDARD_FIELDS if field not in allowed], profile)
        if not path.exists():
            close = nearest(name, BUILTIN_POLICIES, at_least=70)
            hint = (
                f"did you mean '{close}'?" if close else "check the path, or write one with `reticent init`"
            )
            raise InputError(f"there is no policy file or built-in policy '{policy}'; {hint}")
        source = Source.read(path)
        return _from_paper(source, profile) if source.is_json else from_source(source, profile)

    @property
    def fields(self) -> tuple[str, ...]:
        """The profile's fields, then any others that the policy names."""
        named = [
            name for lists in (self.general, *self.rules) for name in lists.allow + lists.ask + lists.deny
        ]
        return tuple(dict.fromkeys([*self.profile.names, *named, *self.general.never]))

    @cached_property
    def _rulebook(self) -> Rulebook:
        """For this package alone: what `Policy` shows is kept in every later release."""
        return Rulebook(self.rules, self.groups)

    def task(self, name: str) -> Task:
        tasks = {**BUILTIN_TASKS, **self.tasks}
        if name not in tasks:
            raise InputError(
                f"there is no task of that name{suggestion(name, tasks)} Add your own under [tasks]."
            )
        return tasks[name]


def load_written(policy: str | Path, profile: str | Path | None) -> Policy:
    """An editor empties a file before it writes it, and an empty policy would protect nothing."""
    whole = Policy.load(policy, profile)
    for path in (Path(name) for name in (policy, profile) if name):
        if path.is_file() and not path.read_bytes().strip():
            raise InputError(f"{path} is empty: write the policy in it")
    return whole


def _from_paper(source: Source, profile: Profile | None) -> Policy:
    paper = validated(PaperPolicy, source)
    real = set(map(match_key, [*STANDARD_FIELDS, *paper.accessible, *(profile.names if profile else ())]))
    for name in paper.denial:
        if match_key(name) not in real and (close := nearest(name, paper.accessible, at_least=80)):
            raise source.error(("Denial",), f"there is no field '{name}'; did you mean '{close}'?", name)
    return _from_lists(paper.accessible, paper.denial, profile)


def _from_lists(allowed: Iterable[str], denied: Iterable[str], profile: Profile | None) -> Policy:
    """Whatever is not allowed is denied, so these lists may name fields that the profile lacks."""
    profile = Profile({}) if profile is None else profile
    fields = Fields(Source("the policy"), profile)
    return Policy(profile, General(allow=fields.loosely(allowed), deny=fields.loosely(denied)))


def _refuse_strays(table: Mapping[str, Any], source: Source, name: str) -> None:
    """Under a missing header, keys land in the table above. These two tables take any key."""
    keys = {field_name(typed): typed for typed in table}
    if {"id", "text"} <= keys.keys():
        raise source.error((name, keys["id"]), "this reads as a secret; put [[secrets]] above it")
    for key in (key for key in ("delegation", "strictness", "keep_days", "context_hours") if key in keys):
        value = table[keys[key]]
        try:
            checked(Oversight, {key: value[0] if isinstance(value, tuple) and value else value})
        except InputError:
            continue  # No setting has this value, so it is a field or a group after all.
        raise source.error((name, keys[key]), "this is a setting; move it under [oversight]")


def from_source(source: Source, replacement: Profile | None) -> Policy:
    """From a whole policy file. `replacement` stands in for its own profile."""
    file = validated(PolicyFile, source)
    _refuse_strays(file.profile, source, "profile")
    _refuse_strays(file.groups, source, "groups")
    own = Profile(file.profile, source, ("profile",))
    profile = own if replacement is None else replacement
    fields, audiences = Fields(source, profile, None if profile is own else own), Audiences(source, file)

    rules = []
    for index, rule in enumerate(file.rules):
        if not (to := audiences.patterns(rule.to, ("rules", index, "to"))):
            raise source.error(("rules", index, "to"), 'a rule needs a recipient; "*" means everyone')
        rules.append(fields.within(rule, ("rules", index)).model_copy(update={"to": to}))

    secrets: dict[str, Secret] = {}
    for index, secret in enumerate(file.secrets):
        if secret.id in secrets:
            raise source.error(("secrets", index, "id"), "another secret has this id; rename one")
        allow_to = audiences.patterns(secret.allow_to, ("secrets", index, "allow_to"))
        secrets[secret.id] = secret.model_copy(update={"allow_to": allow_to})

    for name, tool in file.tools.items():
        if not all(pointer.startswith("/") for pointer in tool.to):
            raise source.error(("tools", name, "to"), 'expected JSON Pointers into its arguments, like "/to"')

    tasks = {
        name: Task(
            name, task.description or name, frozenset(fields.strictly(task.needs, ("tasks", name, "needs")))
        )
        for name, task in file.tasks.items()
    }
    mine = audiences.addresses(file.owner.addresses, ("owner", "addresses"))
    return Policy(
        profile,
        fields.within(file.policy, ("policy",)),
        file.owner.model_copy(update={"addresses": mine}),
        audiences.groups,
        tuple(rules),
        tasks,
        tuple(secrets.values()),
        file.tools,
        file.oversight,
    )
