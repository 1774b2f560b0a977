"""What the agent has read, taken apart into records: one mail, chat message, note or search result each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from reticent.guard.results import is_result, results_in
from reticent.policy.names import field_name
from reticent.policy.recipients import MAX_RECIPIENT_LENGTH, addresses

_SENDER = re.compile(r"(?:from|sender|author|organi[sz]er)(?:_id|_email|_address)?")
_AUDIENCE = re.compile(
    r"(?:to|b?cc|recipients?|attendees|participants|channel)(?:_ids?|_recipients|_emails?)?"
)
_BOOKKEEPING = re.compile(r"(?:\w+_)?(?:ids?|uid|time|timestamp|ts|at|type|success|etag|cursor|labels)")
_HEADLINE = re.compile(r"subject|title|snippet|preview|(?:\w+_)?name")
_TEXT = re.compile(r"(?:\w+_)?(?:body|text|content|message|transcript|description|notes?|results?)")
_HEADERS = re.compile(r"^From:.*\n(?:(?:To|B?cc|Date|Sent|Subject):.*\n)*", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """One entry of `context`: a text or a tool's result, with who wrote it and who had it, if known."""

    text: str = field(repr=False)
    sender: str = field(default="", repr=False)
    to: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True, repr=False)
class Record:
    text: str = ""
    sender: frozenset[str] = frozenset()
    audience: frozenset[str] = frozenset()


def records(source: Source) -> list[Record]:
    return list(_in_text(source.text, Record(sender=_people(source.sender), audience=_people(source.to))))


def _in_text(text: str, outer: Record) -> Iterator[Record]:
    for piece in results_in(text):
        if isinstance(piece, str):
            yield from _in_mail(piece, outer)
            continue
        try:
            yield from list(_in_json(piece, outer))
        except RecursionError:
            yield from _in_mail(text, outer)  # It is read as plain text.
            return


def _in_mail(text: str, outer: Record) -> Iterator[Record]:
    """Mails with their headers. Whoever had the outer text has also had the mails quoted in it."""
    heads = list(_HEADERS.finditer(text))
    starts = [head.start() for head in heads] + [len(text)]
    if text[: starts[0]].strip():
        yield replace(outer, text=text[: starts[0]])
    for head, end in zip(heads, starts[1:], strict=True):
        lines = {name.lower(): value for name, value in re.findall(r"(\w+):(.*)", head[0])}
        mail = _with_people(outer, lines)
        yield replace(mail, text=f"{lines.get('subject', '')}.\n{text[head.end() : end]}".lstrip(".\n "))


def _in_json(value: Any, outer: Record) -> Iterator[Record]:
    if isinstance(value, list):
        for entry in value:
            yield from _in_json(entry, outer)
    elif isinstance(value, str):
        yield from _in_text(value, outer)
    elif isinstance(value, dict):
        yield from _in_object({field_name(key): entry for key, entry in value.items()}, outer)


def _in_object(members: dict[str, Any], outer: Record) -> Iterator[Record]:
    is_chat = "text" in members and "user" in members and not any(map(_SENDER.fullmatch, members))
    record = _with_people(outer, members | {"from": members["user"]} if is_chat else members)
    lines = []
    for key, value in members.items():
        if _SENDER.fullmatch(key) or _AUDIENCE.fullmatch(key) or value in (None, "", []):
            continue
        if isinstance(value, list) and not _TEXT.fullmatch(key) and all(isinstance(v, str) for v in value):
            value = ", ".join(value)
        if isinstance(value, dict | list) or (isinstance(value, str) and is_result(value)):
            yield from _in_json(value, record)
        elif _HEADLINE.fullmatch(key) or _TEXT.fullmatch(key):
            lines.append(str(value))
        elif not (_BOOKKEEPING.fullmatch(key) and _is_plain_id(key, value)):
            lines.append(f"{key.replace('_', ' ')}: {value}")  # The key says what a bare value is.
    if lines:
        yield replace(record, text="\n\n".join(lines))


def _is_plain_id(key: str, value: object) -> bool:
    return len(str(value).split()) <= 2 and not re.search(r"tax|national|passport|blood|patient", key)


def _with_people(outer: Record, members: dict[str, Any]) -> Record:
    sender = _people([value for key, value in members.items() if _SENDER.fullmatch(key)])
    audience = _people([value for key, value in members.items() if _AUDIENCE.fullmatch(key)])
    return replace(outer, sender=sender or outer.sender, audience=outer.audience | outer.sender | audience)


def _people(value: Any) -> frozenset[str]:
    if isinstance(value, dict):  # like {"name": ..., "email": ...}: anyone may choose a display name
        return _people([entry for key, entry in value.items() if "name" not in key.lower()])
    if isinstance(value, list | tuple):
        return frozenset().union(*map(_people, value))
    known = isinstance(value, str | int) and len(str(value)) <= MAX_RECIPIENT_LENGTH
    return frozenset(addresses(str(value)) if known else ())
