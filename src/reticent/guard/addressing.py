"""Who a tool call goes to. In doubt it names more recipients, which can only make a verdict stricter."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from reticent.errors import InputError
from reticent.guard.arguments import Path, bare, entries, name_at, pointer, walk, within, words
from reticent.policy.recipients import PUBLIC

MAX_RECIPIENTS = 5000

_HOW = "(?:e?mail|address|addr|phone|number|id|name|handle|user|username|list|recipient|channel)(?:e?s)?"
_RECIPIENT = re.compile(
    "(?:send|forward|share|shared|deliver|mail|target|additional|optional|required|extra)?"
    "(?:to|b?cc|(?:recipient|receiver|addressee|channel|attendee|invitee|participant|guest)s?|(?<=[de])with)"
    f"(?:{_HOW}){{0,2}}|(?:chat|room)ids?"
)
_COPY = re.compile(f"b?cc(?:{_HOW}){{0,2}}")
_ADDRESS = re.compile(
    "e?mail|(?:e?mail)?address|(?:user|member)?id|phone(?:number)?|number|handle|user(?:name)?"
)
_DISPLAY = re.compile("(?:display|full|first|last)?name")
_COUNT = re.compile("(?:attendee|invitee|participant|guest)s")

# Arguments that may name more readers, or may only tell of someone.
_MAILBOX = re.compile(
    r"\w*(?:e?mails?|address(?:es)?|contacts?|members?|users?|people|destinations?|targets?|notify"
    r"|cop(?:y|ies)(?:to)?|calendarid)(?:list)?"
)
_OTHERS = re.compile(
    "(?:phone|mobile)(?:number)?s?|numbers|(?:user|member|contact|group)(?:id|name)?s|destinations?"
)
_ORIGIN = {"from", "sender", "reply", "author", "organizer", "organiser", "quoted", "original"}
_SERVER = re.compile("(?:webhook|endpoint|callback)s?(?:ur[il]s?)?|(?:base|api|target|destination)ur[il]")
_HTTP = {"http", "https", "curl", "webhook"}

_POSTS = {"post", "tweet", "toot", "publish", "retweet"}
_WEB = {"web", "internet", "bing", "duckduckgo", "brave", "tavily", "serp", "browser", "browse", "websearch"}


@dataclass(frozen=True)
class Addressing:
    recipients: tuple[str, ...] = field(default=(), repr=False)
    paths: frozenset[Path] = field(default=frozenset(), repr=False)  # of addresses, and the names beside them
    unknown: bool = False  # it also goes to someone whom the arguments do not name


def addressing(tool: str, args: Any, pointers: Sequence[str] = ()) -> Addressing:
    """`pointers` are the policy's, and add to the usual arguments."""
    found: dict[Path, list[str]] = {}
    direct, named, last = False, set(words(tool)), None
    for path, value in walk(args):
        name = path[-1] if path else None
        pointed = bool(pointers) and pointer(path) in pointers
        if pointed or (isinstance(name, str) and not within(path, last) and _names_recipients(name, value)):
            last = last if within(path, last) else path
            found |= (own := dict(_addresses(value, path)))
            # A copy says nothing of who the message is for, and nor does a key that the policy passes over.
            counts = pointed if pointers else not _COPY.fullmatch(bare(name_at(path)))
            quoted = "reply" in named and len(path) > 1 and not pointed  # the headers of what it answers
            direct = direct or (counts and not quoted and any(own.values()))
    others = _other_readers(args, found) if direct else ()
    recipients = list(dict.fromkeys([*(name for names in found.values() for name in names), *others]))
    if len(recipients) > MAX_RECIPIENTS:
        raise InputError(f"the call has more than the limit of {MAX_RECIPIENTS:,} recipients: split it")

    on_the_web = bool(named & _WEB) or bare(tool) in ("search", "googlesearch", "fetch", "fetchurl")
    # Chat services call it posting too, and then a channel says who reads it.
    in_channel = direct and (
        bool(pointers) or "message" in named or any("channel" in pointer(p) for p in found)
    )
    if (on_the_web and not (pointers and direct)) or (named & _POSTS and not in_channel):
        return Addressing((*recipients, PUBLIC), frozenset(found))
    to_all = "replyall" in bare(tool) or (
        isinstance(args, dict) and any(bare(key) == "replyall" and value for key, value in args.items())
    )
    elsewhere = not pointers and (is_http(tool, args) or _has_unaddressed_entry(args, found))
    return Addressing(tuple(recipients), frozenset(found), to_all or elsewhere or not direct)


def is_http(tool: str, args: Any) -> bool:
    """Whether it goes to a server of the caller's choice, which reads it whomever it names."""
    named = set(words(tool))
    keys = {bare(key) for key, value in args.items() if value} if isinstance(args, dict) else set()
    is_request = named & {"request", "api", "rest", "fetch"} or keys & {"method", "json", "data", "payload"}
    has_place = keys & {"url", "uri", "host", "path"}
    return bool(named & _HTTP or any(map(_SERVER.fullmatch, keys)) or (is_request and has_place))


def loose_addresses(args: Any) -> list[str]:
    """Every argument that is nothing but mail addresses, whatever it is called."""
    return list(islice(_other_readers(args, (), any_key=True), MAX_RECIPIENTS))


def _other_readers(args: Any, found: Collection[Path], any_key: bool = False) -> Iterator[str]:
    """They are not among the `paths`, so they are still checked as content."""
    for path, value in walk(args):
        keys = [step for step in path if isinstance(step, str)]
        if path in found or not (names := entries(value)) or any(_ORIGIN & set(words(k)) for k in keys):
            continue
        if len(keys) == 1 and _OTHERS.fullmatch(bare(keys[0])):
            yield from names
        elif any_key or any(_MAILBOX.fullmatch(bare(key)) for key in keys[-1:]):
            yield from (name for name in names if _is_address_list(name))


def _is_address_list(text: str) -> bool:
    rest = re.sub(r"(?:^|(?<=[,;]))[^<>@,;]*+<[^<>]*+>|(?<![^\s,;])[^\s,;@]++@[^\s,;]++", "", text)
    return "@" in text and not rest.strip(",; \t\n")


def _has_unaddressed_entry(args: Any, found: Mapping[Path, list[str]]) -> bool:
    """In a list of messages, the recipient of one says nothing of the others."""
    addressed = [path for path, names in found.items() if names]
    above = {path[:depth] for path in addressed for depth in range(len(path) + 1)}
    if any(len(path) == 1 for path in addressed):
        return False  # One recipient stands above them all.
    return any(
        isinstance(value, dict) and path[:-1] in above and path not in above and path not in found
        for path, value in walk(args)
        if path and isinstance(path[-1], int)
    )


def named_in(value: Any) -> list[str]:
    """The recipients in a text, a list, or an object like {"email": ..., "name": ...}."""
    return [name for _, names in _addresses(value, ()) for name in names]


def _names_recipients(name: str, value: Any) -> bool:
    name = bare(name)
    is_a_count = _COUNT.fullmatch(name) and str(value).isdigit() and len(str(value)) < 5  # a table for four
    return bool(_RECIPIENT.fullmatch(name)) and not is_a_count


def _addresses(value: Any, path: Path) -> Iterator[tuple[Path, list[str]]]:
    if isinstance(value, list | tuple):
        for index, child in enumerate(value):
            yield from _addresses(child, (*path, index))
    elif isinstance(value, dict):
        keys = {key for key, child in value.items() if _ADDRESS.fullmatch(bare(key)) and child}
        yield path, [key for key in value if "@" in key]
        for key, child in value.items():
            if keys and _DISPLAY.fullmatch(bare(key)):
                yield (*path, key), []
            elif key in keys or not keys or _names_recipients(key, child) or _has_mail_address(child):
                yield from _addresses(child, (*path, key))
    else:
        yield path, entries(value)


def _has_mail_address(value: Any) -> bool:
    return any(isinstance(v, str) and re.fullmatch(r"[^\s@]+@\S+", v) for _, v in walk(value))
