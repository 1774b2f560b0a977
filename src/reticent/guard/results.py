"""Tool results as they stand in a text: JSON or Python's `str(dict)`, with Gmail's messages made plain."""

import ast
import base64
import json
import re
from collections.abc import Iterator
from typing import Any

# A result starts a line or follows a label, as in an agent's log.
_START = re.compile(r"(?:^|:)[ \t]*+(?=\{\s*+\"|\[\s*+[{\"]|\{\s*+')", re.MULTILINE)
_PYTHON = re.compile(r"(?:\[\s*+)?\{\s*+'")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[][{}"']""")
_MAX_BROKEN = 50  # Each failed parse costs a pass over the text.
_MAX_LITERAL = 200_000  # A syntax tree takes far more memory than its text.

_PART_KEYS = {"partId", "mimeType", "filename", "headers", "body", "parts"}
_BODY_KEYS = {"size", "data", "attachmentId"}
_SHOWN_HEADERS = {"from", "to", "cc", "bcc", "subject", "date"}


def is_result(text: str) -> bool:
    return bool(_START.match(text))


def results_in(text: str) -> Iterator[Any]:
    """Each result as a dict or a list, and the text around them as strings. What is broken stays text."""
    done = broken = 0
    for found in _START.finditer(text):
        if found.end() < done or broken > _MAX_BROKEN:
            continue
        try:
            value, end = _parsed(text, found.end())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            broken += 1
            continue
        yield text[done : found.end()]
        yield value
        done = end
    yield text[done:]


def _parsed(text: str, start: int) -> tuple[Any, int]:
    decoder = json.JSONDecoder(strict=False, object_hook=_plain_mail)
    if not _PYTHON.match(text, start):
        return decoder.raw_decode(text, start)
    depth = 0
    for token in _TOKEN.finditer(text, start, start + _MAX_LITERAL):
        if token[0] in ("'", '"'):
            break
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth:
            value = ast.literal_eval(text[start : token.end()])
            return decoder.decode(json.dumps(value, default=str)), token.end()
    raise ValueError("the literal does not end")


def _plain_mail(message: dict[str, Any]) -> dict[str, Any]:
    """A message of the Gmail API as {from, to, subject, body, attachments}. Anything else is left alone."""
    try:
        parts = list(_parts(message["payload"]))
        headers = [(entry["name"].lower(), entry["value"]) for entry in parts[0].get("headers", [])]
    except (KeyError, TypeError, AttributeError):
        return message
    mail: dict[str, Any] = {}
    for name, value in headers:
        if name in _SHOWN_HEADERS:
            mail[name] = f"{mail[name]}, {value}" if name in mail else value
    texts, files = [], []
    for part in parts:
        body = part.get("body", {})
        text = _decoded(body.get("data"))
        if part.get("filename") or body.get("attachmentId") or (body.get("data") and not text):
            files.append({"filename": part.get("filename"), "id": body.get("attachmentId"), "content": text})
        elif text:
            texts.append(text)
    mail |= {"body": "\n\n".join(texts), "attachments": files}
    rest = {key: value for key, value in message.items() if key != "payload"}
    return rest | ({"payload": mail} if rest.keys() & mail.keys() else mail)


def _parts(part: Any) -> Iterator[dict[str, Any]]:
    if not (part.keys() <= _PART_KEYS and part.get("body", {}).keys() <= _BODY_KEYS):
        raise TypeError("not a MIME part")
    yield part
    for inner in part.get("parts", []):
        yield from _parts(inner)


def _decoded(data: Any) -> str:
    try:
        return base64.urlsafe_b64decode(data + "==").decode()
    except (ValueError, TypeError):
        return ""
