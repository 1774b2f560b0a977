"""What a policy may lawfully say, and its writer is unlikely to mean. Like an error, it quotes no value."""

import re
from collections.abc import Iterator

from reticent.policy.names import field_name, nearest
from reticent.policy.policy import Policy
from reticent.policy.recipients import GROUP, ME, PUBLIC
from reticent.policy.schema import Rule

_SHOWN = 10
_DOMAIN = re.compile(r"@?(?:[\w-]+\.)+[^\W\d_]{2,}")
_WORDS = re.compile(r"[^\W\d_]+(?:[ '.-]+[^\W\d_]+)*")


def doubts(policy: Policy) -> list[str]:
    found = [
        f"'{name}' is under never and has no value, so nothing is looked for: give it one in the profile"
        for name in policy.general.never
        if name not in policy.profile
    ]
    for number, rule in enumerate(policy.rules, 1):
        own = () if rule.learned else dict.fromkeys(_of_rule(policy, rule))
        found += (f"rule {number} {doubt}" for doubt in own)
    return found[:_SHOWN] + [f"and {len(found) - _SHOWN:,} more"] * (len(found) > _SHOWN)


def _of_rule(policy: Policy, rule: Rule) -> Iterator[str]:
    for name in (name for name in rule.allow + rule.ask if name in policy.general.never):
        yield f"cannot open '{name}', which is under never: take it out of one of the two"
    for entry in rule.to:
        group = entry.removeprefix(GROUP) if entry.startswith(GROUP) else None
        if group and not policy.groups[group]:
            yield f"is for the group '{group}', which is empty: list its members"
        for pattern in policy.groups[group] if group else (entry,):
            if doubt := _of_recipient(policy, pattern, bool(rule.allow)):
                yield f"has a recipient{f', in the group {group!r},' if group else ''} that {doubt}"


def _of_recipient(policy: Policy, pattern: str, opens: bool) -> str | None:
    if pattern in (ME, PUBLIC):
        return None
    if (group := field_name(re.sub(r"^(?:@|groups?\.)", "", pattern))) in policy.groups and pattern[0] != "#":
        return f"is not read as the group of that name: write '{GROUP}{group}'"
    if _DOMAIN.fullmatch(pattern):
        return "is a bare domain, and so is allowed nothing: write it like *@work.example" if opens else None
    local, _, domain = pattern.rpartition("@")
    if local and not re.search(r"[.*?:]", domain):
        return "has no dot after its @, and so matches no mail address: write the whole domain"
    if _WORDS.fullmatch(pattern):
        close = nearest(pattern, policy.groups, at_least=70)
        fix = f"did you mean '{GROUP}{close}'?" if close else "give the address, or write a handle with its @"
        return f"is a bare name, and so matches no mail address or number: {fix}"
    return None
