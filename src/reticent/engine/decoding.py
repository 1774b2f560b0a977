"""Tokens to text as they come."""

from collections.abc import Callable, Sequence

_PARTIAL = "\ufffd"  # what a tokenizer writes for a character that lacks bytes
_PATIENCE = 32  # tokens; a longer wait for a whole character means bytes that are not text
_CHARACTER = 4  # the most tokens that one character takes


class Decoder:
    """Decodes a few tokens at a time, after those before them, which decide the space between words."""

    def __init__(self, spell: Callable[[Sequence[int]], str]) -> None:
        self._spell = spell
        self._window: list[int] = []
        self._read = self._given = 0  # the window's tokens and characters that have gone out

    def add(self, token: int) -> str:
        """The text that is now certain: never part of a character."""
        self._window.append(token)
        text = self._spell(self._window)
        partial = text.endswith(_PARTIAL)
        waiting = partial or len(text) <= self._given
        if waiting and len(self._window) - self._read < _PATIENCE:
            return ""
        new = text[self._given : len(text) - partial]
        self._window = self._window[-_CHARACTER if waiting else self._read :]
        self._read, self._given = len(self._window), len(self._spell(self._window)) - partial
        return new

    def rest(self) -> str:
        """What was kept back, once no more tokens will come."""
        return self._spell(self._window)[self._given :]
