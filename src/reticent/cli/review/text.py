"""A hold, in words for the person who decides."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from reticent.cli.review.scope import Scope
from reticent.cli.terminal import one_line, quoted
from reticent.review.wording import in_words, what_next, when

if TYPE_CHECKING:
    from reticent.review.hold import Case, Hold


def readers(to: Sequence[str], limit: int = 320) -> list[str]:
    return [one_line(reader, limit) or "someone not known" for reader in to]


def described(hold: "Hold", scope: Scope) -> Iterator[str]:
    tool = case.sending.tool if (case := hold.case) else hold.summary["tool"]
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
        items = ", ".join(one_line(in_words(item)) for item in hold.summary["items"])
        yield from ("", f"Why it was held: {items}".rstrip())
        yield from (f"  {one_line(reason, 1000)}" for reason in hold.summary["reasons"])
        return
    yield from _section("You asked", case.sending.instruction or None)
    yield from _section("It refers to this, which the agent read", case.regarding or None)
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
        where = f" (in {one_line(finding.path)})" if finding.path else ""
        yield f"- {one_line(in_words(item_of(finding)))}{where}: {one_line(finding.reason, 1000)}"
        yield from quoted(one_line(finding.text, 1000)) if finding.text else ()
        if (number := reading_cited(finding, len(case.readings))) is not None:
            reading = case.readings[number]
            place = f"a result of {one_line(reading.tool)}" if reading.tool else "a document"
            sender = f", from {one_line(reading.sender)}" if reading.sender else ""
            yield f"  The agent read this in {place}{sender}:"
            yield from quoted(one_line(finding.what or reading.text, 1000))
    if verdict.omitted:
        yield f"- and {verdict.omitted:,} more"
    yield from _section("A safer version", case.safer)


def choices(hold: "Hold", scope: Scope) -> Iterator[str]:
    if hold.state not in ("held", "approved") or hold.case is None:
        return
    seen = f"--revision {hold.revision}"
    approvals = [seen, *[f"{seen} --safer"] * (hold.case.safer is not None)] * (hold.state == "held")
    yield from ("", "Next:", *(f"  {scope.command('approve', hold, flags)}" for flags in approvals))
    yield from (f"  {scope.command(verb, hold)}" for verb in ("edit", "reject"))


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
