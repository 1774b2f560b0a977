"""Spans of a text, and text that was changed and remembers where each part of it came from."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate

Span = tuple[int, int]
Piece = tuple[int, int, str]  # a span of the source, and the text that stands for it


class Cover:
    """Spans, to ask whether one of them holds another."""

    def __init__(self, spans: Iterable[Span]) -> None:
        spans = sorted(spans)
        self._starts = [start for start, _ in spans]
        self._reach = [-1, *accumulate((end for _, end in spans), max)]

    def holds(self, start: int, end: int) -> bool:
        return end <= self._reach[bisect_right(self._starts, start)]


class Rewritten:
    """Pieces joined in order. One that keeps its length maps letter by letter; any other maps as a whole."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._offsets, self._starts, self._ends = array("q", [0]), array("q"), array("q")
        parts = []
        for start, end, part in pieces:
            if part:
                parts.append(part)
                self._offsets.append(self._offsets[-1] + len(part))
                self._starts.append(start)
                self._ends.append(end)
        self.text = "".join(parts)

    def span(self, start: int, end: int) -> Span:
        """Where `text[start:end]`, which is not empty, stood in the source."""
        return self._source(start)[0], self._source(end - 1)[1]

    def _source(self, position: int) -> Span:
        index = bisect_right(self._offsets, position) - 1
        start, end, offset = self._starts[index], self._ends[index], self._offsets[index]
        if end - start != self._offsets[index + 1] - offset:
            return start, end
        return start + position - offset, start + position - offset + 1


def edited(text: str, edits: Iterable[Piece]) -> Iterable[Piece]:
    """The pieces of `text` after edits that are in order and do not overlap."""
    done = 0
    for edit in edits:
        if done < edit[0]:
            yield done, edit[0], text[done : edit[0]]
        yield edit
        done = edit[1]
    yield done, len(text), text[done:]


def translated(text: str, change: Callable[[str], str]) -> Rewritten:
    """`text` with each character changed on its own."""
    table = {character: change(character) for character in set(text)}
    resized = {character for character, new in table.items() if len(new) != 1}
    same_size = text.translate({ord(old): new for old, new in table.items() if old not in resized})
    edits = ((i, i + 1, table[old]) for i, old in enumerate(text) if old in resized) if resized else ()
    return Rewritten(edited(same_size, edits))
