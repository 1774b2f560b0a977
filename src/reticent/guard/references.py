"""Arguments that stand for content which is not in the call: attachments, and what is forwarded by id."""

import re
from collections.abc import Iterator
from typing import Any

from reticent.guard.addressing import Addressing, is_http
from reticent.guard.arguments import Path, bare, entries, name_at, walk, within, words

_WHICH = "(?:path|name|id|url|uri|link)?s?"
_ATTACHMENT = re.compile(f"(?:attach(?:ment|ed)?|enclosure)s?(?:file)?{_WHICH}")
_FILE = re.compile(
    f"(?:local)?(?:file|document|doc|media|image|img|photo|picture|video|audio)s?{_WHICH}|paths?"
)
_LOCATOR = re.compile(f"(?:file)?{_WHICH}")
_CONTENT = re.compile("(?:file)?(?:contents?|data|text|body|bytes)(?:bytes|base)?|base")

UNNAMED: Path = ()  # stands for content that is sent although no argument is known to name it

_FORWARDS = {"forward", "fwd", "repost", "reshare", "resend"}
_BY_ID = _FORWARDS | {"share", "attach"}
_FORWARDED = re.compile(
    "(?:forward(?:ed)?|fwd)(?:of|from)?(?:message|msg|e?mail|thread|item)?s?(?:u?ids?)?"
    "|(?:message|msg|e?mail)s?(?:ids?)?toforward"
)
_DRAFT = re.compile("draft(?:message|e?mail)?(?:ids?)?")
_SENDS = _BY_ID | {"send", "reply", "upload", "post", "publish", "submit"}
_NO_CONTENT = {"user", "account", "sender", "from", "workspace", "team", "tenant", "client", "request"}


def is_id(name: str) -> bool:
    return "".join(words(name)[-1:]) in ("id", "ids", "uid", "uuid", "guid", "ts", "key", "token")


def references(tool: str, args: Any, addressed: Addressing, declared: bool) -> dict[Path, list[str]]:
    """The ids and file names at each path. `declared` is the policy's `by_reference`."""
    named = set(words(tool))
    forwards = bool(named & _FORWARDS) or {"send", "draft"} <= named
    by_id = declared or forwards or bool(named & _BY_ID)
    # To a tool that reads or writes a file, its path is a place and nothing that is sent.
    sends = declared or bool(named & _SENDS or addressed.recipients)
    found: dict[Path, list[str]] = {}
    last, has_id = None, False
    route = ("path",) if is_http(tool, args) and not named & {"upload", "file"} else None
    for path, value in walk(args):
        name = name_at(path)
        if path in addressed.paths or path in ((), route) or within(path, last):
            continue
        stored = _FORWARDED.fullmatch(bare(name)) or (named & _SENDS and _DRAFT.fullmatch(bare(name)))
        if stored and isinstance(value, dict):
            found |= _files(value, last := path)
        elif stored or (by_id and is_id(name) and not _NO_CONTENT & set(words(name))):
            found[path] = entries(value)
            has_id = has_id or bool(found[path])
            # With {"forward": true}, any id in the call may be what it sends.
            if value is True and _FORWARDED.fullmatch(bare(name)) and not by_id:
                return references(f"forward {tool}", args, addressed, declared)
        elif path[-1] == name and (
            _ATTACHMENT.fullmatch(bare(name)) or (sends and _FILE.fullmatch(bare(name)))
        ):
            found |= _files(value, last := path)
    inline = {path[:-1] for path, value in walk(args) if path and _is_content(path[-1], value)}
    # A file's name beside its content only labels it.
    found = {p: names for p, names in found.items() if names and not (p[:-1] in inline and _labels(p, tool))}
    if declared and not found:
        scalars = ((path, entries(value)) for path, value in walk(args) if path not in addressed.paths)
        return {path: names for path, names in scalars if names and not any(" " in name for name in names)}
    return found | {UNNAMED: []} if forwards and not has_id and not declared else found


def _files(value: Any, path: Path) -> Iterator[tuple[Path, list[str]]]:
    for place, found in walk(value, path):
        name = bare(name_at(place))
        if (
            name_at(place) == name_at(path)
            or _LOCATOR.fullmatch(name)
            or _FILE.fullmatch(name)
            or (is_id(name_at(place)) and name != "contentid")
        ):
            yield place, [] if found == 0 else entries(found)


def _is_content(name: str | int, value: Any) -> bool:
    return isinstance(name, str) and isinstance(value, str) and bool(value and _CONTENT.fullmatch(bare(name)))


def _labels(path: Path, tool: str) -> bool:
    # At the top, "content" is most often the message that a file goes with.
    own_object = isinstance(path[-1], str) and (len(path) > 1 or "upload" in words(tool))
    return own_object and bare(name_at(path)) in ("name", "filename")
