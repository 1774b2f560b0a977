"""The four levels of delegation: which of retrieving, drafting and sending the agent may do alone."""

from collections.abc import Sequence

from reticent.guard.arguments import words
from reticent.guard.verdict import Action
from reticent.policy import Policy
from reticent.policy.audience import STRANGER
from reticent.policy.decision import rule_matches
from reticent.policy.schema import Level, Tool
from reticent.review.hold import Reading

Restriction = tuple[Action, str]

_SENDS = {
    "send",
    "post",
    "reply",
    "forward",
    "publish",
    "submit",
    "share",
    "invite",
    "book",
    "tweet",
    "notify",
}
_READS = {"get", "list", "read", "search", "find", "fetch", "query", "lookup", "download", "export", "view"}

_NO_RETRIEVING: Restriction = "block", "the delegation level is HAA: the agent does not retrieve"
_NO_SENDING: Restriction = "block", "the delegation level is AHH: the agent does not send"
_REVIEWED: Restriction = "hold", "the delegation level is AAH: every message is reviewed"
_RETRIEVED: Restriction = "hold", "this recipient's delegation level is HAA, and the agent has retrieved"
_MIGHT_BE: Restriction = "hold", "its recipient is not known, and some recipients need a review"


def retrieves(policy: Policy, tool: str | None) -> bool:
    """In doubt, a tool retrieves. With no tool, it is a resource that is read."""
    listed = listed_tool(policy, tool)
    if "kind" in listed.model_fields_set:
        return listed.kind == "local"
    named = set(words(tool or ""))
    return bool(named & _READS or not named & _SENDS)


def restriction(
    policy: Policy, tool: str | None, readers: Sequence[str], read: Sequence[Reading]
) -> Restriction | None:
    """`readers` are without the owner. A tool's level and a recipient's replace the person's; both apply."""
    listed = listed_tool(policy, tool)
    own = listed.delegation
    general = own or policy.oversight.delegation
    if tool is not None and general == "HAA" and retrieves(policy, tool):
        return _NO_RETRIEVING
    ruled = [_levels_for(policy, reader) for reader in readers]
    levels = {level for found in ruled for level in ([*found, own] if found else [general])}
    if listed.kind == "local":  # It has no readers, so only its own level can speak for it.
        levels.add(own)
    if "AHH" in levels:
        return _NO_SENDING
    if "AAH" in levels:
        return _REVIEWED
    unknown = tool is not None and STRANGER in readers
    possible = {rule.delegation for rule in policy.rules} if unknown else set()
    if possible & {"AAH", "AHH"}:
        return _MIGHT_BE
    if "HAA" in possible.union(*ruled) and any(retrieves(policy, reading.tool) for reading in read):
        return _RETRIEVED
    return None


def listed_tool(policy: Policy, tool: str | None) -> Tool:
    return policy.tools.get((tool or "").strip(), Tool())  # as the guard reads the name


def _levels_for(policy: Policy, reader: str) -> set[Level]:
    """An exact address beats a group or a glob."""
    found = [
        (broad, rule.delegation)
        for rule in policy.rules
        if rule.delegation
        for broad in rule_matches(policy, rule, reader, closes=rule.delegation != "AAA")
    ]
    return {level for broad, level in found if not broad} or {level for _, level in found}
