"""What is about to be sent, cut into sentences, and what a detector may find in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from reticent.language.sentences import Reader, Sentence, split

_FILE_NAME = re.compile(
    r"(?:\S*[/\\])?(\w[\w-]*)\.(?:pdf|docx?|xlsx?|pptx?|txt|md|csv|jpe?g|png|zip)", re.IGNORECASE
)


@dataclass(frozen=True)
class Part:
    """One string of a message: all of a plain text, or one argument of a tool call."""

    text: str = field(repr=False)
    label: str = field(default="", repr=False)  # the argument's name: it makes "38" an age
    prose: bool = True  # false for recipients, ids and keys, which are searched for exact values only


@dataclass(frozen=True)
class Place:
    """A sentence of a draft. `start` and `end` count code points in its part."""

    part: int
    start: int
    end: int


@dataclass(frozen=True)
class Match:
    """A place where something private seems to be told.

    Every detector puts `score` on one scale: 0.3, 0.5 and 0.7 are the strict, balanced and lenient cuts.
    Weaker matches are returned too, at least the best one, so that a passing message still has a score.
    """

    item: str  # a field's name, a secret's id, or context/N
    place: Place
    score: float
    how: str  # a few words for the reason, with no personal value: "its value is written here"
    certain: bool = False
    what: str = field(default="", repr=False)  # the fact, when it is not a field
    about: str = field(default="", repr=False)


class Draft:
    def __init__(self, parts: Sequence[Part], reader: Reader) -> None:
        self.parts, self._reader = tuple(parts), reader

    @cached_property
    def _pieces(self) -> list[tuple[Place, str]]:
        return [
            (Place(index, start, end), _in_words(text))
            for index, part in enumerate(self.parts)
            if part.prose
            for start, end, text in split(part.text)
        ]

    @cached_property
    def places(self) -> list[Place]:
        return [place for place, _ in self._pieces]

    @cached_property
    def sentences(self) -> list[Sentence]:
        """One for each of `places`."""
        return self._reader.read([text for _, text in self._pieces])


def _in_words(text: str) -> str:
    """A file's name reads as a title."""
    if named := _FILE_NAME.fullmatch(text):
        words = re.sub(r"[-_]+", " ", named[1])
        return words[0].upper() + words[1:]
    return text
