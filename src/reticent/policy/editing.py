"""Changes to a policy, made in its text. Each leaves a policy that loads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from reticent.errors import InputError
from reticent.policy.document import Document, drop, inline, key_in, list_in
from reticent.policy.formats import TOML
from reticent.policy.names import match_key
from reticent.policy.policy import Policy, from_source
from reticent.policy.profile import Profile
from reticent.policy.recipients import addresses
from reticent.policy.schema import Action, Lists, Origin, Rule
from reticent.policy.source import Source

ANYONE = ""  # in a recipient's place: the lists in [policy]
ACTIONS: tuple[Action, ...] = get_args(Action)


@dataclass(frozen=True, repr=False)
class Learned:
    """Something in the file that came from a review. `rule` and `secret` are positions in the policy."""

    origin: Origin
    rule: int | None = None
    secret: int | None = None


def learned(policy: Policy) -> list[Learned]:
    rules = [Learned(rule.learned, rule=n) for n, rule in enumerate(policy.rules) if rule.learned]
    return rules + [Learned(o, secret=n) for n, secret in enumerate(policy.secrets) for o in secret.learned]


def setting(policy: Policy, to: str, name: str) -> Action | None:
    """What the file says of a field for exactly this pattern. Of several entries, the strictest."""
    tables: list[Lists] = [policy.general] if to == ANYONE else [r for r in policy.rules if to in r.to]
    return next((a for a in reversed(ACTIONS) for table in tables if name in getattr(table, a)), None)


@dataclass
class Editor:
    """`source` and `policy` are as they stand after the changes so far. `profile` replaces the file's own."""

    source: Source
    profile: Profile | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.source.format is not TOML:
            raise InputError("only a TOML policy file can be changed: write one with `reticent init`")
        self.policy = from_source(self.source, self.profile)

    def set_field(self, to: str, name: str, action: Action | None, origin: Origin | None = None) -> None:
        """For one pattern, or ANYONE. With no action, the file no longer says anything of the two."""
        if name in self.policy.general.never:
            raise InputError(f"{name} is under never, which only an edit to the file can change")
        document = Document(self.source.text)
        if to == ANYONE:
            with document.table("policy") as lists:
                _move(lists, name, action)
        else:
            # Undoing goes back to what the owner wrote, and never to an earlier learned rule.
            earlier = [r.learned for r in self.policy.rules if r.learned and to in r.to and name in _named(r)]
            was = earlier[0].was if earlier else setting(self.policy, to, name)
            self._set_for(document, to, name, action, origin and origin.model_copy(update={"was": was}))
        self._take(document)
        if setting(self.policy, to, name) != action:
            raise InputError("a rule cannot name that recipient: give an address, a handle or a group")

    def add_secret(self, id: str, text: str, about: str, allow_to: Sequence[str], origin: Origin) -> None:
        entry = {"id": id, "text": plain(text), "about": plain(about), "allow_to": list(allow_to)}
        document = Document(self.source.text)
        document.add("secrets", {k: v for k, v in entry.items() if v} | {"learned": _written(origin)})
        self._take(document)

    def open_secret(self, id: str, to: str, origin: Origin) -> None:
        document = Document(self.source.text)
        with document.entry("secrets", [secret.id for secret in self.policy.secrets].index(id)) as secret:
            list_in(secret, "allow_to").append(to)
            list_in(secret, "learned").append(inline(_written(origin) | {"to": to}))
        self._take(document)

    def set_oversight(self, key: str, value: str | float) -> None:
        document = Document(self.source.text)
        with document.table("oversight") as table:
            table[key_in(table, key)] = value
        self._take(document)

    def undo(self, entry: Learned) -> None:
        """A rule gives way to what it replaced."""
        document, origin = Document(self.source.text), entry.origin
        if entry.rule is not None:
            rule = self.policy.rules[entry.rule]
            document.remove("rules", entry.rule)
            self._take(document)
            for to, name in ((to, name) for to in rule.to for name in _named(rule) if origin.was):
                if not setting(self.policy, to, name) and name not in self.policy.general.never:
                    self.set_field(to, name, origin.was)
            return
        assert entry.secret is not None
        if origin.to:
            with document.entry("secrets", entry.secret) as secret:
                drop(list_in(secret, "learned"), self.policy.secrets[entry.secret].learned.index(origin))
                allowed = list_in(secret, "allow_to")
                for position in reversed(range(len(allowed))):
                    if addresses(str(allowed[position])) == [origin.to]:
                        drop(allowed, position)
                if not secret[key_in(secret, "learned")]:
                    del secret[key_in(secret, "learned")]
        else:
            document.remove("secrets", entry.secret)
        self._take(document)

    def _set_for(
        self, document: Document, to: str, name: str, action: Action | None, origin: Origin | None
    ) -> None:
        rules = self.policy.rules
        # A learned rule stands alone, so that it can be undone. Any other joins the pattern's own rule.
        homes = [n for n, rule in enumerate(rules) if rule.to == (to,) and not rule.learned and not origin]
        for number, rule in reversed(list(enumerate(rules))):
            if to not in rule.to or (name not in _named(rule) and number not in homes[:1]):
                continue
            if others := [pattern for pattern in rule.to if pattern != to]:
                document.add(
                    "rules", {"to": others} | {a: [name] for a in ACTIONS if name in getattr(rule, a)}
                )
            if rule.learned and _named(rule) == [name] and not rule.delegation:
                document.remove("rules", number)
                continue
            with document.entry("rules", number) as lists:
                _move(lists, name, action if number in homes[:1] else None)
        if action and not homes:
            document.add(
                "rules", {"to": [to], action: [name]} | ({"learned": _written(origin)} if origin else {})
            )

    def _take(self, document: Document) -> None:
        source = Source(self.source.name, document.text)
        self.policy, self.source = from_source(source, self.profile), source


def _named(rule: Rule) -> list[str]:
    return [name for action in ACTIONS for name in getattr(rule, action)]


def _move(lists: Any, name: str, action: Action | None) -> None:
    """Leaves the field under `action` and nowhere else."""
    for listed in (a for a in ACTIONS if key_in(lists, a) in lists):
        typed = lists[key_in(lists, listed)]
        for position, entry in reversed(list(enumerate(typed if isinstance(typed, list) else [typed]))):
            if match_key(str(entry)) == match_key(name):
                drop(list_in(lists, listed), position)
    if action:
        list_in(lists, action).append(name)


def _written(origin: Origin) -> dict[str, Any]:
    return origin.model_dump(exclude_defaults=True)


def plain(text: str) -> str:
    """On one line, and with no control character: tomlkit writes some as only TOML 1.1 reads them."""
    return " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())
