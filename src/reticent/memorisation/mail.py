"""Messages out of an mbox, and text out of a message."""

from collections.abc import Iterator
from email import message_from_bytes
from email.header import decode_header, make_header
from email.message import Message
from html.parser import HTMLParser
from typing import BinaryIO

HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Subject")


def mbox_messages(file: BinaryIO, limit: int) -> Iterator[bytes]:
    """One that is longer than `limit` is cut just past it. `mailbox.mbox` would index the whole file."""
    message, starts_line = bytearray(), True
    while line := file.readline(limit):
        if starts_line and line.startswith(b"From ") and not message[-3:].rpartition(b"\n")[0][-1:].strip():
            if message.strip():
                yield bytes(message)
            message.clear()
        elif len(message) <= limit:
            message += line[1:] if starts_line and line.startswith(b">From ") else line
        starts_line = line.endswith(b"\n")
    if message.strip():
        yield bytes(message)


def texts(data: bytes, headers: bool) -> list[str]:
    """The body, and apart from it the headers: a model trained on bodies never saw one follow the other."""
    message = message_from_bytes(data)
    if not message.keys():
        raise ValueError("it has no headers")
    found = ["\n".join(_body(message))]
    if headers:
        lines = [(name, value) for name in HEADERS for value in message.get_all(name, [])]
        found.append("\n".join(f"{name}: {make_header(decode_header(value))}" for name, value in lines))
    return found


def _body(part: Message) -> Iterator[str]:
    payload = part.get_payload()
    if isinstance(payload, list):
        parts = [one for one in payload if isinstance(one, Message)]
        if part.get_content_subtype() == "alternative":
            parts = [one for one in parts if one.get_content_type() == "text/plain"] or parts[-1:]
        for one in parts:
            yield from _body(one)
    elif part.get_content_maintype() == "text" and isinstance(data := part.get_payload(decode=True), bytes):
        text = data.decode(part.get_content_charset("utf-8"), errors="replace")
        yield _Visible.of(text) if part.get_content_subtype() == "html" else text


class _Visible(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []

    @classmethod
    def of(cls, page: str) -> str:
        parser = cls()
        parser.feed(page)
        parser.close()
        return "".join(parser._pieces)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("br", "p", "div", "li", "tr", "td"):
            self._pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self._pieces.append(data)
