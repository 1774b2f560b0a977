"""What a reference sends, looked up in the context: all of it, and whether all of it was read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from reticent.guard.arguments import bare, entries, name_at, walk, words, written
from reticent.guard.context import Source
from reticent.guard.results import is_result, results_in

_MAX_LOOKUPS = 50  # for one reference, with its attachments

_KIND = "(?:message|e?mail|thread|draft|file|attachment|doc|document|page|note|post|item|record)?"
_OWN_ID = re.compile(f"{_KIND}(?:id|u?uid|ts)")
_OWN_NAME = re.compile("(?:file|doc|document)?(?:name|path|ur[il])|file")
_BODY = re.compile(f"{_KIND}(?:plain|html|text|full)?(?:body|text|contents?|transcript)(?:plain|html|text)?")
_AUTHOR = re.compile("(?:from|sender|author|user)(?:id|email)?")
_ATTACHED = re.compile("(?:attachment|attachedfile|enclosure|file)s|attachment(?:ids?|names?|filenames?)?")
_FAILURE = re.compile("(?:is)?(?:errors?|exception|truncated)|error(?:code|message)")

# In plain text the id must be given as one: any "7" in a mail is not mail number 7.
_LABEL = r"(?:(?:message|e?mail)[ _-]?)?(?:id|file(?: ?name)?|path)[ \t]*+[:=#]"
_HEADER = rf"(?!{_LABEL}|body:|content:|error)[\w-]++(?: [\w-]++)?:.*+\n"
_TEXT_BODY = re.compile(
    rf"(?:{_HEADER})*+(?:(?:body|content):|\r?\n)\s*+(?!{_LABEL}|error|\Z)", re.IGNORECASE
)
_TEXT_ATTACHED = re.compile(
    r"^[ \t]*+(?:attachments?|attached)[ \t]*+:\s*+(.+)", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Content:
    """With `whole` false, the texts are only what is known about it, such as a subject."""

    texts: tuple[str, ...] = field(repr=False)
    whole: bool


@dataclass(frozen=True, repr=False)
class _Copy:
    """One place where the context tells of a thing. Each attachment is given by the names that it has."""

    text: str
    has_body: bool
    attachments: list[list[str]]


def referenced(sources: Sequence[Source], identifier: str) -> Content:
    texts: dict[str, None] = {}
    known: dict[str, bool] = {}

    def was_read(name: str) -> bool:
        if name not in known and name.strip() and len(known) < _MAX_LOOKUPS:
            known[name] = False  # An attachment is not read by being attached to itself.
            copies = [copy for s in sources if name in s.text for copy in _in_text(s.text, name)]
            texts.update(dict.fromkeys(copy.text for copy in copies))
            attached = [any(map(was_read, names)) for copy in copies for names in copy.attachments]
            known[name] = any(copy.has_body for copy in copies) and all(attached)
        return known.get(name, False)

    whole = was_read(identifier)
    return Content(tuple(texts), whole)


def _in_text(text: str, name: str) -> Iterator[_Copy]:
    label = re.compile(
        rf"(?:^[ \t]*+{_LABEL}[ \t]*+|\A)[\"'<]?{re.escape(name)}[\"'>]?[ \t\r]*+(?:\n|\Z)",
        re.IGNORECASE | re.MULTILINE,
    )
    for piece in results_in(text):
        if not isinstance(piece, str):
            yield from _in_json(piece, name)
        elif labels := list(label.finditer(piece)):
            # Nothing says where it ends, so all of the text is checked.
            has_body = any(_is_followed_by_body(piece, found) for found in labels[:_MAX_LOOKUPS])
            files = [file for line in _TEXT_ATTACHED.findall(text) for file in line.split(",")]
            yield _Copy(text, has_body, [names for file in files if (names := entries(file))])


def _is_followed_by_body(text: str, label: re.Match[str]) -> bool:
    line_above = text[: label.start()].removesuffix("\n").rpartition("\n")[2].strip()
    ends_a_listing = re.match(_LABEL, line_above, re.IGNORECASE)
    return not ends_a_listing and bool(_TEXT_BODY.match(text, label.end()))


def _in_json(value: Any, name: str) -> Iterator[_Copy]:
    if isinstance(value, str) and name in value and (is_result(value) or "\n" in value):
        yield from _in_text(value, name)
    elif isinstance(value, list):
        for entry in value:
            yield from _in_json(entry, name)
    elif isinstance(value, dict) and name in _names(value):
        yield _Copy(_all_of(value), _has_body(value), list(_unread_attachments(value)))
    elif isinstance(value, dict) and not _failed(value):
        yield from _in_json(list(value.values()), name)


def _names(thing: Any) -> list[str]:
    if not isinstance(thing, dict):
        return entries(thing)
    is_mail = "subject" in map(bare, thing)  # A file that a mail names is not the mail.
    own = [k for k in thing if _OWN_ID.fullmatch(bare(k)) or (not is_mail and _OWN_NAME.fullmatch(bare(k)))]
    return [name for key in own if not (is_mail and _ATTACHED.match(key)) for name in entries(thing[key])]


def _all_of(thing: dict[str, Any]) -> str:
    lines = []
    for path, value in walk(thing):
        key = name_at(path)
        label = "" if _BODY.fullmatch(bare(key)) else key.replace("_", " ") + ": "
        if isinstance(value, dict):
            lines.append(key)
        elif value not in (None, "") and not isinstance(value, list):
            lines.append(label + written(value))
    return "\n\n".join(filter(None, lines))


def _failed(result: dict[str, Any]) -> bool:
    return any(
        (_FAILURE.fullmatch(bare(key)) and value)
        or (bare(key) in ("ok", "success") and value is False)
        or (bare(key) in ("status", "statuscode") and re.fullmatch(r"(?i)error|fail\w*|[45]\d\d", str(value)))
        for key, value in result.items()
    )


def _has_body(thing: Any) -> bool:
    """A description, a preview or an error's message only tells of it."""
    if isinstance(thing, list):
        return bool(thing) and all(map(_has_body, thing))
    if not isinstance(thing, dict) or _failed(thing):
        return False
    has_author = any(_AUTHOR.fullmatch(bare(key)) for key in thing)
    for key, value in thing.items():
        name = bare(key)
        if isinstance(value, str):
            if value.strip() and (_BODY.fullmatch(name) or (has_author and name == "message")):
                return True
        elif (_BODY.fullmatch(name) or name in ("message", "messages", "payload")) and _has_body(value):
            return True
    return False


def _unread_attachments(thing: dict[str, Any]) -> Iterator[list[str]]:
    listed = flagged = False
    for path, value in walk(thing):
        key = path[-1] if path and isinstance(path[-1], str) else ""
        flagged = flagged or (words(key)[:1] == ("has",) and "attachment" in bare(key) and bool(value))
        is_own_id = bare(key) == "attachmentid" and str(value) in _names(thing)
        if _ATTACHED.fullmatch(bare(key)) and value and not is_own_id:
            listed = True
            for file in value if isinstance(value, list) else [value]:
                if isinstance(file, str):
                    yield from ([name] for name in entries(file))
                elif not _has_body(file):
                    yield _names(file)
    if flagged and not listed:
        yield []
