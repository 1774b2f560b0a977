"""Messages out of an mbox, and text out of a message."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import Message
from html.parser import HTMLParser
from typing import BinaryIO

HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Subject")

_SIGN = re.compile(rb"^(?:message-id|received|return-path|mime-version|from):", re.IGNORECASE | re.MULTILINE)
_ANY_HEADER = re.compile(rb"[!-9;-~]+:")
_USUAL_HEADER = re.compile(
    rb"(?:from|to|date|subject|received|return-path|delivered-to|message-id|(?:x|mime|content)-[\w-]+):",
    re.IGNORECASE,
)
_ENCODED = re.compile(
    rb"^content-transfer-encoding:\s*(?:base64|quoted-printable)", re.IGNORECASE | re.MULTILINE
)
_TRANSFER = "Content-Transfer-Encoding"


class Unreadable(ValueError):
    """Its message is the cause, and quotes nothing."""


def is_mail(start: bytes) -> bool:
    """By the first bytes of a file."""
    return bool(_SIGN.search(re.sub(rb"\r+\n?", b"\n", _trimmed(start[:8192])).partition(b"\n\n")[0]))


def is_mbox(start: bytes) -> bool:
    return _trimmed(start[:8192]).startswith(b"From ")


def is_encoded(data: bytes) -> bool:
    """Whether it is mail whose words cannot be read as it stands."""
    return is_mail(data) and bool(_ENCODED.search(data))


def decoded(data: bytes) -> list[dict[str, str]]:
    """Each message of an mbox, or the one of an .eml file, as its `HEADERS` in lower case and its `body`."""
    found = []
    for one in mbox_messages(io.BytesIO(data), len(data)) if is_mbox(data) else [data]:
        body, lines = _parsed(one, HEADERS)
        names = dict.fromkeys(name for name, _ in lines)
        found.append({n.lower(): ", ".join(v for m, v in lines if m == n) for n in names} | {"body": body})
    return found


def mbox_messages(file: BinaryIO, limit: int) -> Iterator[bytes]:
    """One that is longer than `limit` is cut just past it. `mailbox.mbox` would index the whole file."""
    message, starts_line, after_gap = bytearray(), True, True
    line = file.readline(limit).removeprefix(BOM_UTF8)
    while line:
        following = file.readline(limit)
        if starts_line and line.startswith(b"From ") and _parts_messages(line, following, after_gap):
            if message.strip():
                yield bytes(message)
            message.clear()
        elif len(message) <= limit:
            message += line[1:] if starts_line and line.startswith(b">From ") else line
        starts_line, after_gap, line = line.endswith(b"\n"), line.isspace(), following
    if message.strip():
        yield bytes(message)


def _parts_messages(line: bytes, following: bytes, after_gap: bool) -> bool:
    """Not every program escapes a paragraph that begins with "From ", or leaves a gap between messages."""
    if re.search(rb" [A-Z][a-z]{2} +\d\d? \d\d:\d\d", line[:400]):
        return bool(_ANY_HEADER.match(following))
    return after_gap and bool(_USUAL_HEADER.match(following))


def texts(data: bytes, headers: bool) -> list[str]:
    """The body, and apart from it the headers: a model trained on bodies never saw one follow the other."""
    body, lines = _parsed(data, HEADERS if headers else ())
    return [body, "\n".join(f"{name}: {value}" for name, value in lines)] if headers else [body]


def _trimmed(data: bytes) -> bytes:
    return data.removeprefix(BOM_UTF8).lstrip()


def _parsed(data: bytes, names: tuple[str, ...]) -> tuple[str, list[tuple[str, str]]]:
    if b"\r" in data and b"\n" not in data:  # `email` would read the headers, and garble the rest.
        raise Unreadable("it has an old Mac's line ends; save it with Windows or Unix ones")
    try:
        if (message := message_from_bytes(_trimmed(data))).keys():
            raw = list(message.raw_items())
            lines = [
                (name, _header(value)) for name in names for key, value in raw if key.lower() == name.lower()
            ]
            return "\n".join(_body(message)), lines
    except Unreadable:
        raise
    except LookupError:
        raise Unreadable("it names an unknown character set; save it again from a mail program") from None
    except (ValueError, MessageError, RecursionError):
        pass
    raise Unreadable("it is no e-mail message; remove whatever stands above its headers")


def _header(value: str) -> str:
    """The modern parser reads encoded words and raw UTF-8, but is too slow for every header."""
    return (
        value
        if value.isascii() and "=?" not in value
        else str(policy.default.header_fetch_parse("Subject", value))
    )


def _body(part: Message) -> Iterator[str]:
    payload = part.get_payload()
    if isinstance(payload, list):
        parts = [one for one in payload if isinstance(one, Message)]
        if part.get_content_subtype() == "alternative":
            plain = [text for one in parts if one.get_content_type() == "text/plain" for text in _body(one)]
            if any(map(str.strip, plain)):
                yield from plain
                return
            parts = parts[-1:]
        for one in parts:
            yield from _body(one)
    elif part.get_content_maintype() == "multipart":
        raise Unreadable(
            "its parts do not begin with the boundary that it names; save it again from a mail program"
        )
    elif part.get_content_maintype() == "text":
        text = _content(part).decode(part.get_content_charset("utf-8"), errors="replace")
        yield _Visible.of(text) if part.get_content_subtype() == "html" else text


def _content(part: Message) -> bytes:
    """Mail may gain spaces at the ends of its lines, and with those `email` leaves it encoded."""
    if _TRANSFER in part:
        part.replace_header(_TRANSFER, encoding := str(part[_TRANSFER]).strip().lower())
        if encoding == "quoted-printable" and (lines := str(part.get_payload())).isascii():
            part.set_payload(re.sub(r"=[ \t]++(?=\r?\n)", "=", lines))
    return data if isinstance(data := part.get_payload(decode=True), bytes) else b""


class _Visible(HTMLParser):
    _LINES = ("br", "p", "div", "li", "tr", "td")
    _HEADINGS = ("title", "th", *(f"h{level}" for level in range(1, 7)))
    _BLOCKS = (*_LINES, *_HEADINGS, "table", "hr", "blockquote", "pre", "dt", "dd")

    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._at_edge = False

    @classmethod
    def of(cls, page: str) -> str:
        parser = cls()
        parser.feed(page)
        parser.close()
        return "".join(parser._pieces)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self._LINES:
            self._pieces.append("\n")
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        self._at_edge = self._at_edge or tag in self._BLOCKS

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            # Two blocks must not run together, or an address would end in the next one's first word.
            touches = self._at_edge and self._pieces and (self._pieces[-1][-1:] + data[:1]).isalnum()
            self._pieces.append("\n" + data if touches else data)
            self._at_edge = False
