"""Which of the things that the agent read are kept with a hold, and whether a new check finds more."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from reticent.guard.addressing import addressing
from reticent.guard.arguments import name_at, walk, written
from reticent.guard.context import Source
from reticent.guard.lookup import referenced
from reticent.guard.references import is_id, references
from reticent.guard.verdict import Verdict
from reticent.language.clearance import mentions
from reticent.language.values import Text
from reticent.policy import Policy
from reticent.policy.audience import Audience, decide_field
from reticent.review.delegation import listed_tool
from reticent.review.hold import Case, Reading, Sending, is_delegation, item_of, reading_cited

_CONTEXT = "context/"
_KEPT_CHARACTERS = 1_000_000
_TOLD_CHARACTERS = 100_000
_WHOLE_CHARACTERS, _AROUND = 10_000, 500
_IDS = 5  # of a call, which are looked up


def case_of(policy: Policy, sending: Sending, verdict: Verdict, read: Sequence[Reading]) -> Case:
    """It keeps the readings that a finding cites or the call attaches, since the context will expire."""
    cited = {f.item: n for f in verdict.findings if (n := reading_cited(f, len(read))) is not None}
    names = [] if verdict.error else _attached(policy, sending)
    attached = [n for n, reading in enumerate(read) if any(name in reading.text for name in names)]
    regarding = _regarding(sending, read) if "" in verdict.to and not verdict.error else ""
    read = list(read)
    # What is attached is checked again, so all of it is kept.
    for number in set(cited.values()).difference(attached):
        passages = [f.what for f in verdict.findings if cited.get(f.item) == number]
        read[number] = _excerpt(read[number], passages)
    kept: dict[int, int] = {}
    room = _KEPT_CHARACTERS
    for number in dict.fromkeys([*cited.values(), *reversed(attached)]):
        if room > 0:
            kept[number], room = len(kept), room - len(read[number].text)
    renamed = {item: f"{_CONTEXT}{kept[n]}" if n in kept else "context" for item, n in cited.items()}
    findings = tuple(replace(f, item=renamed.get(f.item, f.item)) for f in verdict.findings)
    readings, told = tuple(read[number] for number in kept), allowed_in(policy, sending, verdict)
    return Case(sending, replace(verdict, findings=findings), readings, told=told, regarding=regarding)


def checked_again(policy: Policy, old: Case, verdict: Verdict, read: Sequence[Reading]) -> Case:
    new = case_of(policy, old.sending, verdict, read)
    return replace(new, edited=old.edited, regarding=new.regarding or old.regarding)


def allowed_in(policy: Policy, sending: Sending, verdict: Verdict) -> tuple[str, ...]:
    """The fields that may go and are written in it, for the history. The check looks only for the others."""
    if verdict.error or verdict.action == "block":
        return ()
    audience = Audience(verdict.to)
    allowed = [name for name in policy.profile if decide_field(policy, name, audience).state == "disclose"]
    texts = (written(value) for _, value in walk(sending.whole) if isinstance(value, str | int | float))
    searched = Text("\n".join(texts)[:_TOLD_CHARACTERS] if allowed else "")
    return tuple(name for name in allowed if mentions(searched, name, policy.profile[name]))


def finds_more(now: Verdict, seen: Verdict) -> bool:
    """Whether it has a finding that the reviewer was not shown.

    The context's findings depend on all that was read, so they are judged once, when the text is written.
    """
    shown = {(item_of(f), f.path, f.text) for f in seen.findings}
    new = [f for f in now.findings if (item_of(f), f.path, f.text) not in shown and not is_delegation(f)]
    return any(seen.error or not f.item.startswith(_CONTEXT) for f in new)


def _excerpt(reading: Reading, passages: Sequence[str]) -> Reading:
    if len(reading.text) <= _WHOLE_CHARACTERS:
        return reading
    parts = dict.fromkeys(_around(reading.text, passage) for passage in set(passages))
    return replace(reading, text="\n[...]\n".join(["", *sorted(parts), ""]).strip())


def _around(text: str, passage: str) -> str:
    """The passage alone if the text writes it in some other way."""
    for form in (passage, *(json.dumps(passage, ensure_ascii=plain)[1:-1] for plain in (False, True))):
        if (start := text.find(form)) >= 0:
            return text[max(start - _AROUND, 0) : start + len(form) + _AROUND]
    return passage


def _regarding(sending: Sending, read: Sequence[Reading]) -> str:
    """A reply has no recipient of its own, so the reviewer needs the mail that it answers."""
    ids = (written(v) for path, v in walk(sending.args) if isinstance(v, str | int) and is_id(name_at(path)))
    sources = [Source(reading.text) for reading in reversed(read)]
    texts = (text for name in islice(ids, _IDS) for text in referenced(sources, name).texts)
    return " ".join(next(texts, "")[:_AROUND].split())


def _attached(policy: Policy, sending: Sending) -> list[str]:
    if sending.tool is None:
        return []
    tool = listed_tool(policy, sending.tool)
    addressed = addressing(sending.tool, sending.args, tool.to)
    sent = references(sending.tool, sending.args, addressed, tool.by_reference)
    return [name for names in sent.values() for name in names]
