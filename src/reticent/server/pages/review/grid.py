"""Who may get what: each field's decision for each recipient that the policy names."""

from collections.abc import Sequence
from dataclasses import dataclass

from reticent.policy import Policy
from reticent.policy.decision import for_reader
from reticent.policy.editing import ANYONE, setting
from reticent.policy.names import match_key
from reticent.policy.recipients import GROUP
from reticent.policy.schema import Action

_WORDS = {"disclose": "allow", "ask": "ask"}
_SOMEBODY = str.maketrans(dict.fromkeys("*?", "\ue000"))  # one whom only the pattern matches


@dataclass(frozen=True)
class Cell:
    """`state` is what happens: allow, ask, deny or mixed. `setting` is what the file says of just this."""

    state: str
    reason: str
    setting: Action | None


def patterns(policy: Policy) -> list[str]:
    ruled = (pattern for rule in policy.rules for pattern in rule.to)
    return list(dict.fromkeys([*(GROUP + name for name in policy.groups), *ruled]))


def rows(policy: Policy, columns: Sequence[str]) -> dict[str, list[Cell]]:
    return {name: [_cell(policy, to, name) for to in columns] for name in policy.fields}


def _cell(policy: Policy, to: str, name: str) -> Cell:
    members = (policy.groups[to.removeprefix(GROUP)] or (ANYONE,)) if to.startswith(GROUP) else (to,)
    results = [for_reader(policy, match_key(name), member.translate(_SOMEBODY), None) for member in members]
    state, reason = results[0]
    if any(other != state for other, _ in results):
        return Cell("mixed", "its members differ: look one up", setting(policy, to, name))
    return Cell(_WORDS.get(state, "deny"), reason.partition(": ")[2], setting(policy, to, name))
