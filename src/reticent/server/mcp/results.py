"""What an agent reads in a server's answer, written so that the guard finds its records, ids and files."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from pydantic_core import from_json

from reticent.review.hold import Reading
from reticent.server.mcp.wire import Json, at, objects

_MAIL = re.compile(r"^From:", re.MULTILINE | re.IGNORECASE)


def readings(answer: Json, tool: str | None) -> list[Reading]:
    """At most one, so that a long list cannot push its own start out of the context's window."""
    pieces = list(_in_answer(answer))
    if not pieces:
        return []
    whole = pieces[0] if len(pieces) == 1 else pieces
    return [Reading(whole if isinstance(whole, str) else json.dumps(whole, ensure_ascii=False), tool)]


def _in_answer(answer: Json) -> Iterator[Any]:
    """Under "error", the guard does not take a text for the content of what was asked for."""
    if isinstance(error := answer.get("error"), dict):
        yield {"error": [part for part in (error.get("message"), error.get("data")) if part]}
    if isinstance(result := answer.get("result"), dict):
        pieces = list(_in_result(result))
        yield from [{"error": pieces}] if pieces and result.get("isError") else pieces


def _in_result(result: Json) -> Iterator[Any]:
    blocks = objects(result.get("content"))
    texts = [block["text"] for block in blocks if isinstance(block.get("text"), str)]
    yield from _once(texts, result.get("structuredContent"))
    for message in objects(result.get("messages")):  # a prompt's, whose own words are not the owner's data
        content = message.get("content")
        blocks += objects(content if isinstance(content, list) else [content])
    yield from map(_resource, objects(result.get("contents")))
    yield from map(_resource, objects([block.get("resource") for block in blocks]))
    for link in (block for block in blocks if block.get("type") == "resource_link"):
        yield {key: link[key] for key in ("uri", "name", "title", "description") if key in link}
    if "taskId" in result:  # A finished task holds its call's answer.
        yield from _in_answer(result)


def _once(texts: list[str], structured: Any) -> list[Any]:
    """Servers repeat structured content as text, and wrap what is not an object in {"result": ...}."""
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        structured = structured["result"]
    parts = [] if structured is None else structured if isinstance(structured, list) else [structured]
    known = {_canonical(value) for value in (structured, *parts)}
    rest = [text for text in texts if not known & {_canonical(text), _canonical(_decoded(text))}]
    return [part if isinstance(part, dict | list | str) else json.dumps(part) for part in parts] + rest


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _decoded(text: str) -> Any:
    try:
        return from_json(text, cache_strings=False)
    except ValueError:
        return text


def _resource(resource: Json) -> Any:
    """One that is binary has no text, so whatever attaches it is unchecked."""
    uri = str(resource.get("uri"))
    text = "\n\n".join(filter(None, [str(at(resource, "text") or ""), _text_in(resource.get("blob"))]))
    names = {"uri": uri} | ({"path": unquote(uri[7:])} if uri.startswith("file:///") else {})
    if _MAIL.match(text):  # Only in plain text does the guard read headers, which say who has had it.
        return "".join(f"file: {name}\n\n{text}\n\n" for name in names.values())
    return names | ({"text": text} if text else {})


def _text_in(blob: Any) -> str:
    try:
        data = base64.b64decode(blob)
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except (ValueError, TypeError):
        return ""
    return "" if "\0" in text else text
