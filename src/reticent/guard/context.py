"""What the agent has read, taken apart into records: one mail, chat message, note or search result each."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reticent.policy.names import field_name
from reticent.policy.recipients import MAX_RECIPIENT_LENGTH, addresses

_SENDER = re.compile(r"(?:from|sender|author|organi[sz]er)(?:_id|_email|_address)?")
_AUDIENCE = re.compile(
    r"(?:to|b?cc|recipients?|attendees|participants|channel)(?:_ids?|_recipients|_emails?)?"
)
_IDENTITY = re.compile(r"(?:\w+_)?(?:id|uid|uri|url|path|file|filename)|name")
_BOOKKEEPING = re.compile(r"(?:\w+_)?(?:ids?|uid|time|timestamp|ts|at|type|success|etag|cursor|labels)")
_HEADLINE = re.compile(r"subject|title|snippet|preview|(?:\w+_)?name")
_TEXT = re.compile(r"(?:\w+_)?(?:body|text|content|message|transcript|description|notes?|results?)")
# JSON that starts a line or follows a label, as in an agent's log of tool results.
_JSON_START = re.compile(r"(?:^|:)[ \t]*+(?=\{\s*+\"|\[\s*+[{\"])", re.MULTILINE)
_MAX_BROKEN = 50  # Each failed parse costs a pass over the text.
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
    ids: frozenset[str] = frozenset()
    headline_only: bool = False  # as in a list of search results


def records(source: Source) -> list[Record]:
    return list(_in_text(source.text, Record(sender=_people(source.sender), audience=_people(source.to))))


def referenced(sources: Sequence[Source], identifier: str) -> list[Source]:
    """The text of the records that have this id or file name. None, if their content was never read."""
    # In plain text the id must be given as one: any "7" in a mail is not mail number 7.
    labelled = re.compile(
        rf"(?:\b(?:id|file|filename|path|attachment)\W{{1,4}}|\A\W*){re.escape(identifier)}(?![\w-]|\.\w)",
        re.IGNORECASE,
    )
    found = []
    for source in sources:
        if identifier.strip() and identifier in source.text:
            found += [
                replace(source, text=record.text)
                for record in records(source)
                if not record.headline_only and (identifier in record.ids or labelled.search(record.text))
            ]
    return found


def _in_text(text: str, outer: Record) -> Iterator[Record]:
    done = broken = 0
    for found in _JSON_START.finditer(text):
        if found.end() < done or broken > _MAX_BROKEN:
            continue
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, found.end())
            inner = list(_in_json(value, outer))
        except (ValueError, RecursionError):
            broken += 1  # It is read as plain text.
            continue
        yield from _in_mail(text[done : found.end()], outer)
        yield from inner
        done = end
    yield from _in_mail(text[done:], outer)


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
    ids = {str(v) for key, v in members.items() if _IDENTITY.fullmatch(key) and isinstance(v, str | int)}
    record = replace(_with_people(outer, members), ids=outer.ids | ids)
    lines, has_body = [], False
    for key, value in members.items():
        if _SENDER.fullmatch(key) or _AUDIENCE.fullmatch(key) or value in (None, "", []):
            continue
        if isinstance(value, list) and not _TEXT.fullmatch(key) and all(isinstance(v, str) for v in value):
            value = ", ".join(value)
        if isinstance(value, dict | list) or (isinstance(value, str) and _is_document(value)):
            yield from _in_json(value, record)
        elif _HEADLINE.fullmatch(key):
            lines.append(str(value))
        elif _TEXT.fullmatch(key):
            lines.append(str(value))
            has_body = True
        elif not (_BOOKKEEPING.fullmatch(key) and _is_plain_id(key, value)):
            lines.append(f"{key.replace('_', ' ')}: {value}")  # The key says what a bare value is.
    if lines:
        yield replace(record, text="\n\n".join(lines), headline_only=not has_body)


def _is_document(text: str) -> bool:
    return bool(_JSON_START.match(text))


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
