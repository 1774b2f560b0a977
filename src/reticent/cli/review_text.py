"""A hold, in words for the person who decides."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from reticent.cli.review_scope import Scope
from reticent.cli.terminal import one_line, quoted

if TYPE_CHECKING:
    from reticent.review.hold import Case, Hold

_STATES = {
    "held": "It awaits your decision.",
    "sending": "It is being sent.",
    "sent": "It has been sent.",
    "unknown": "It was cut off while being sent. It will not be sent again, so check whether it arrived.",
    "rejected": "It will not be sent.",
    "expired": "Its time ran out, and it will not be sent.",
}
_ITEMS = {"context": "something that the agent read", "secrets": "a secret given with the request"}
_COLLECTED = "the agent's code collects it from `reticent serve`"
_DELIVERY = {
    "chat": "`reticent serve` returns it in that conversation's next reply, or the agent's code collects it",
    "check": _COLLECTED,
    "mcp": "the MCP proxy that held it runs the call: shortly if it is running, or else at its next start",
}


def when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")


def readers(to: Sequence[str], limit: int = 320) -> list[str]:
    return [one_line(reader, limit) or "someone not known" for reader in to]


def what_next(hold: "Hold") -> str:
    if hold.needs_client:
        return "It has not run yet: ask the agent to make the same call again."
    if hold.state != "approved":
        return _STATES[hold.state]
    return f"After a last check, {_DELIVERY.get(hold.via.partition(':')[0], _COLLECTED)}."


def described(hold: "Hold", scope: Scope) -> Iterator[str]:
    tool, case = hold.summary["tool"], hold.case
    yield f"{hold.id} is {hold.state} (revision {hold.revision}). {what_next(hold)}"
    yield ""
    facts = [
        ("Note", hold.note),
        ("Person", scope.people[hold.person].name),
        ("Held", f"{when(hold.created)}, by {one_line(hold.via)}"),
        ("Server", one_line(hold.summary.get("server", ""))),
        ("Tool", one_line(tool or "", 320)),
        *(("To", reader) for reader in readers(case.verdict.to if case else hold.summary["to"])),
        ("Task", one_line(case.sending.task or "") if case else ""),
        ("Text", f"will be deleted on {when(hold.expires)}" if hold.expires else "has been deleted"),
    ]
    yield from (f"{name + ':':8}{fact}" for name, fact in facts if fact)
    if case is None:
        items = ", ".join(map(_in_words, hold.summary["items"]))
        yield from ("", f"Why it was held: {items}".rstrip())
        yield from (f"  {one_line(reason, 1000)}" for reason in hold.summary["reasons"])
        return
    yield from _section("You asked", case.sending.instruction or None)
    yield from _section("Already sent", case.sending.before or None)
    name = "Message" if tool is None else "Arguments"
    yield from _section(name + ", as edited" * case.edited, case.sending.content)
    yield from checked(case)
    yield from _section("The tool returned", hold.result)
    yield from choices(hold, scope)


def checked(case: "Case") -> Iterator[str]:
    from reticent.review.hold import item_of, reading_cited

    verdict = case.verdict
    if verdict.error:
        yield from ("", f"It was held unchecked, since {one_line(verdict.error, 1000)}")
        return
    yield from ("", "Findings:" if verdict.findings else "The check found nothing.")
    for finding in verdict.findings:
        where = f" in {one_line(finding.path)}" if finding.path else ""
        yield f"- {_in_words(item_of(finding))}{where}: {one_line(finding.reason, 1000)}"
        yield from quoted(one_line(finding.text, 1000)) if finding.text else ()
        if (number := reading_cited(finding, len(case.readings))) is not None:
            reading = case.readings[number]
            place = f"a result of {one_line(reading.tool)}" if reading.tool else "a document"
            sender = f", from {one_line(reading.sender)}" if reading.sender else ""
            yield f"  The agent read this in {place}{sender}:"
            yield from quoted(one_line(finding.what or reading.text, 1000))
    if verdict.omitted:
        yield f"- and {verdict.omitted:,} more"
    yield from _section("A safer version", _safer(case))


def choices(hold: "Hold", scope: Scope) -> Iterator[str]:
    if hold.state not in ("held", "approved") or hold.case is None:
        return
    seen = f"--revision {hold.revision}"
    approvals = [seen, *[f"{seen} --safer"] * (_safer(hold.case) is not None)] * (hold.state == "held")
    yield from ("", "Next:", *(f"  {scope.command('approve', hold, flags)}" for flags in approvals))
    yield from (f"  {scope.command(verb, hold)}" for verb in ("edit", "reject"))


def _in_words(item: str) -> str:
    return _ITEMS.get(item) or one_line(item)


def _safer(case: "Case") -> Any:
    return None if case.verdict.redacted == case.sending.content else case.verdict.redacted


def _section(title: str, content: Any) -> Iterator[str]:
    if content is not None:
        yield from ("", f"{title}:", *quoted(_readable(content)))


def _readable(content: Any) -> str:
    """As JSON, the body of a mail would be one long line."""
    if isinstance(content, str):
        return content
    if not (isinstance(content, dict) and content):
        return json.dumps(content, indent=2, ensure_ascii=False)
    lines = []
    for key, value in content.items():
        text = _readable(value) if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        name = key if key.isidentifier() else json.dumps(key, ensure_ascii=False)
        lines.append(f"{name}:" + (f"\n{text}".replace("\n", "\n    ") if "\n" in text else f" {text}"))
    return "\n".join(lines)
