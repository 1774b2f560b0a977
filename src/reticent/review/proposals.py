"""The rule that a rating proposes, if any. These are pure functions."""

from dataclasses import dataclass
from typing import Literal

from reticent.policy import Policy
from reticent.policy.audience import Audience, decide_secret
from reticent.policy.decision import best_rule, for_reader
from reticent.policy.names import match_key
from reticent.policy.recipients import GROUP, matches
from reticent.policy.references import is_one_recipient
from reticent.review.concerns import Disclosure
from reticent.review.harm import HARMFUL, HARMLESS
from reticent.review.hold import WITHHELD

MAX_RECIPIENTS = 20

# Why a rating proposes nothing.
Silence = Literal["neutral", "others", "never", "recipient", "settled", "unruled"]

_OPEN_TO_ALL = {"gmail", "googlemail", "outlook", "hotmail", "live", "msn", "yahoo", "ymail", "icloud", "me"}
_OPEN_TO_ALL |= {"aol", "proton", "protonmail", "pm", "gmx", "web", "mail", "yandex", "qq", "163", "fastmail"}


@dataclass(frozen=True, repr=False)
class Proposal:
    """Each of `scopes` is the patterns that the rule could be for; the narrowest is first.

    To deny what is not a field is to list it as a secret, which has no scope.
    """

    disclosure: Disclosure
    action: Literal["allow", "deny"]
    scopes: tuple[tuple[str, ...], ...] = ((),)


def propose(policy: Policy, disclosure: Disclosure, harm: int) -> Proposal | Silence:
    if HARMLESS < harm < HARMFUL:
        return "neutral"
    if disclosure.kind == "unread":
        return "unruled"
    # People rate harm to others lower than harm to themselves, so for others' data norms come first.
    if harm <= HARMLESS and not disclosure.own:
        return "others"
    if disclosure.kind == "field":
        return _for_field(policy, disclosure, "allow" if harm <= HARMLESS else "deny")
    listed = next((secret for secret in policy.secrets if secret.text == disclosure.what), None)
    if harm >= HARMFUL:
        return "settled" if listed else Proposal(disclosure, "deny")
    if (listed and listed.id) != (disclosure.item or None):  # The secrets have changed since.
        return "unruled"
    shut = [
        r
        for r in disclosure.to
        if not listed or decide_secret(policy, listed, Audience((r,))).state != "disclose"
    ]
    return _nameable(policy, shut) or Proposal(disclosure, "allow", (tuple(shut),))


def _for_field(
    policy: Policy, disclosure: Disclosure, action: Literal["allow", "deny"]
) -> Proposal | Silence:
    if disclosure.item not in policy.profile:
        return "unruled"
    if disclosure.item in policy.general.never:
        return "never"
    key = match_key(disclosure.item)
    states = {reader: for_reader(policy, key, reader, None)[0] for reader in disclosure.to}
    readers = [reader for reader, state in states.items() if state != "disclose"]
    if action == "deny":
        # With the doctor and the boss in copy, the harm is in what the policy had not allowed.
        readers = [reader for reader in readers or states if states[reader] != "policy_refusal"]
    if silence := _nameable(policy, readers):
        return silence
    # Where a rule already decides, only an exact address is sure to beat it.
    wider = [] if any(best_rule(policy, key, reader) for reader in readers) else _wider(policy, readers)
    return Proposal(disclosure, action, (tuple(readers), *((pattern,) for pattern in wider)))


def _nameable(policy: Policy, readers: list[str]) -> Silence | None:
    """An agent writes the recipient, and "*" in a rule would mean everyone."""
    if not readers:
        return "settled"
    exact = all(reader != WITHHELD and is_one_recipient(policy.groups, reader) for reader in readers)
    return None if exact and len(readers) <= MAX_RECIPIENTS else "recipient"


def _wider(policy: Policy, readers: list[str]) -> list[str]:
    groups = [
        GROUP + name
        for name, members in policy.groups.items()
        if all(any(matches(member, reader) for member in members) for reader in readers)
    ]
    domain = readers[0].partition("@")[2]
    shared = "." in domain and all(matches(f"*@{domain}", reader) for reader in readers)
    return groups + [f"*@{domain}"] * (shared and domain.partition(".")[0] not in _OPEN_TO_ALL)
