"""A policy's rules by recipient, so that a decision reads only those that concern it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from reticent.policy.names import match_key
from reticent.policy.recipients import GROUP, is_glob, is_same_number, loosely, matches, number_ending
from reticent.policy.schema import Action, Lists, Rule


class Taken(NamedTuple):
    """One way in which a rule takes in a reader."""

    position: int  # of the rule
    broad: bool  # by a group, a glob or another spelling
    sure: bool  # If not, it may close something, and never open it.


class _Member(NamedTuple):
    position: int
    in_group: bool
    pattern: str
    loose: str


class Rulebook:
    def __init__(self, rules: Sequence[Rule], groups: Mapping[str, Sequence[str]]) -> None:
        self.actions = list(map(_actions, rules))
        self._members: list[list[str]] = [[] for _ in rules]
        self._globs: list[_Member] = []
        self._filed: dict[str, list[_Member]] = defaultdict(list)
        for position, rule in enumerate(rules):
            for entry in rule.to:
                in_group = entry.startswith(GROUP)
                for pattern in groups[entry.removeprefix(GROUP)] if in_group else (entry,):
                    self._members[position].append(pattern)
                    member = _Member(position, in_group, pattern, loose := loosely(pattern))
                    shelf = self._globs if is_glob(pattern) else self._filed[number_ending(loose) or loose]
                    shelf.append(member)

    def named_for(self, key: str) -> list[str]:
        """The patterns of the rules that name a field."""
        naming = (members for members, said in zip(self._members, self.actions, strict=True) if key in said)
        return list(dict.fromkeys(member for members in naming for member in members))

    def taking_in(self, reader: str) -> list[Taken]:
        loose = loosely(reader)
        own = self._filed.get(number_ending(loose) or loose, ())
        alike = [m for m in own if m.loose == loose or is_same_number(m.loose, loose)]
        if "@" in loose:  # "@work.example" or "work.example" could be a handle, or the reader's domain.
            local, _, domain = loose.rpartition("@")
            alike += [*self._filed.get(domain, ()), *self._filed.get("@" + domain, ())]
            if "+" in local[1:]:  # Most servers deliver sam+news@ to sam@.
                alike += self._filed.get(f"{local[0]}{local[1:].partition('+')[0]}@{domain}", ())
        found = [Taken(m.position, m.in_group or m.pattern != reader, m.pattern == reader) for m in alike]
        for glob in self._globs:
            if (sure := matches(glob.pattern, reader)) or matches(glob.loose, loose):
                found.append(Taken(glob.position, True, sure))
        return found


def _actions(lists: Lists) -> dict[str, Action]:
    """By each field's `match_key`. Of two lists that name a field, the stricter counts."""
    return {match_key(name): action for action in get_args(Action) for name in getattr(lists, action)}
