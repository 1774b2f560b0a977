"""A message or a tool call, taken apart into the texts that would leave with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from reticent.errors import InputError
from reticent.guard.addressing import Addressing
from reticent.guard.arguments import MAX_CHARACTERS, Path, bare, labelled, name_at, walk, written
from reticent.guard.context import Source
from reticent.guard.draft import Part
from reticent.guard.encoded import MIN_BINARY, encoded_in, is_media
from reticent.guard.lookup import referenced
from reticent.guard.references import UNNAMED, is_id, references
from reticent.language.rewriting import Span

MAX_REFERENCES = 200
_MAX_ENCODINGS = 4

# Only "text" may be redacted.
Role = Literal["text", "recipient", "id", "key", "number", "reference", "tool"]


@dataclass(frozen=True)
class Piece:
    """One string to check. With `behind`, `part` is the content that this span of `text` stands for."""

    path: Path | None = field(repr=False)
    text: str = field(repr=False)
    role: Role
    part: Part
    behind: Span | None = None


@dataclass(frozen=True)
class Unchecked:
    piece: Piece
    span: Span
    reason: str


@dataclass
class Outgoing:
    pieces: list[Piece] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)

    @classmethod
    def of_message(cls, message: str) -> "Outgoing":
        outgoing = cls()
        outgoing._add(Piece(None, message, "text", Part(message)))
        return outgoing

    @classmethod
    def of_call(
        cls,
        tool: str,
        args: Any,
        addressed: Addressing,
        sources: Sequence[Source],
        by_reference: bool = False,
    ) -> "Outgoing":
        outgoing, sent = cls(), references(tool, args, addressed, by_reference)
        media = {path for path, value in walk(args) if is_media(value)}
        for path in sorted(media, key=str):
            outgoing._cannot_check(path, "an image, a recording or a file cannot be read")
        if UNNAMED in sent or (by_reference and not sent):
            outgoing._cannot_check((), "the tool sends content that its arguments do not name")
        if sum(map(len, sent.values())) > MAX_REFERENCES:
            raise InputError(f"the call refers to more than {MAX_REFERENCES} files or records: split it")
        room = MAX_CHARACTERS
        for piece in _pieces(args, addressed, sent):
            path = piece.path or ()
            in_media = bool(media) and any(path[:depth] in media for depth in range(len(path)))
            is_encoded = outgoing._add(piece, report=not in_media)
            if piece.role == "reference" and not in_media and not is_encoded:
                for name in sent[path]:
                    if (room := room - outgoing._follow(piece, name, sources)) < 0:
                        raise InputError(f"the call refers to over {MAX_CHARACTERS:,} characters: split it")
        return outgoing

    def add_name(self, tool: str) -> None:
        """An agent can make up a tool's name, and a server reads it before refusing the call."""
        self.pieces.append(Piece(None, tool, "tool", Part(tool, prose=False)))

    def _add(self, piece: Piece, report: bool = True, depth: int = 0) -> bool:
        """Adds a piece and what is encoded in it. True if it is nothing but encoded content."""
        text = piece.part.text
        runs = list(encoded_in(text))
        kept, done = [], 0
        for start, end, _ in runs:
            if end - start >= 10 * MIN_BINARY:  # An image is not worth the encoder's time.
                kept += [text[done:start], " " * (end - start)]
                done = end
        self.pieces.append(replace(piece, part=replace(piece.part, text="".join(kept) + text[done:])))
        for start, end, hidden in runs:
            span = piece.behind or (start, end)
            if hidden is not None and depth < _MAX_ENCODINGS:
                self._add(
                    replace(piece, part=replace(piece.part, text=hidden), behind=span), report, depth + 1
                )
            elif report:
                self.unchecked.append(Unchecked(piece, span, "encoded or binary content cannot be read"))
        return [(start, end) for start, end, _ in runs] == [(0, len(text))] and len(text) >= MIN_BINARY

    def _follow(self, piece: Piece, name: str, sources: Sequence[Source]) -> int:
        """Adds the content that a reference sends, and returns its size."""
        start = piece.text.find(name)
        span, content = (start, start + len(name)), referenced(sources, name)
        for text in content.texts:
            self._add(replace(piece, part=Part(text), behind=span))
        if not content.whole:
            self.unchecked.append(Unchecked(piece, span, "it sends content that is not in the context"))
        return sum(map(len, content.texts))

    def _cannot_check(self, path: Path, reason: str) -> None:
        self.unchecked.append(Unchecked(Piece(path, "", "reference", Part("")), (0, 0), reason))


def _pieces(args: Any, addressed: Addressing, sent: Mapping[Path, list[str]]) -> Iterator[Piece]:
    keys: set[str] = set()
    labels = dict(labelled(args))
    for path, value in walk(args):
        if path and isinstance(key := path[-1], str) and key not in keys:
            keys.add(key)
            yield Piece(path, key, "key", Part(key, prose=_has_words(key)))
        if value is not None and not isinstance(value, dict | list | tuple):
            text, label = written(value), labels[path]
            role: Role = "recipient" if path in addressed.paths else _role(path, value, sent)
            prose = role != "recipient" and isinstance(value, str) and not is_id(name_at(path))
            yield Piece(path, text, role, Part(text, label, prose or _has_words(text)))


def _role(path: Path, value: Any, sent: Mapping[Path, list[str]]) -> Role:
    if path in sent:
        return "reference"
    name = name_at(path)
    if is_id(name) or bare(name).endswith(("url", "urls", "uri", "link", "path", "filename")):
        return "id"
    return "text" if isinstance(value, str) else "number"


def _has_words(text: str) -> bool:
    """A sentence is a sentence, even as an id or a key."""
    return sum(word.isalpha() for word in text.replace("_", " ").split(maxsplit=50)) > 3
