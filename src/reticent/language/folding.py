"""Text with the differences removed that do not change a value: accents, scripts of digits, look-alikes."""

import re
import unicodedata
from functools import cached_property, lru_cache

from reticent.language.readable import Readable
from reticent.language.rewriting import Rewritten, Span, translated
from reticent.language.spelling import in_figures

# Cyrillic and Greek letters whose small or capital form passes for a Latin one, then Latin letters whose
# accent Unicode does not separate.
_PLAIN = str.maketrans(
    "авекмнорстухіјѕԁԛԝ" "αβεζηικμνορτυχ" "øłđħıɡ" "’‘ʼ‐‒–—−٫٬",  # noqa: RUF001
    "abekmhopctyxijsdqw" "abezhikmnoptyx" "oldhig" "'''-----.,",
) | str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})  # fmt: skip


class Folded:
    """`cased` keeps the capitals of Latin letters, and `lower` is the same without them."""

    def __init__(self, readable: Readable) -> None:
        self._readable = readable
        self._folding = None if readable.text.isascii() else translated(readable.text, _folded)
        self.cased = self._folding.text if self._folding else readable.text
        self.lower = self.cased.lower()

    @cached_property
    def figures(self) -> Rewritten:
        """`lower` with its spelt-out numbers in digits."""
        return in_figures(self.lower)

    @cached_property
    def digits(self) -> str:
        return re.sub(r"\D+", "", self.figures.text)

    def span(self, start: int, end: int) -> Span:
        """A span of `cased` or `lower` as a span of the original."""
        if self._folding:
            start, end = self._folding.span(start, end)
            while end < len(self._readable.text) and not _folded(self._readable.text[end]):
                end += 1  # The last letter's accent belongs to it.
        return self._readable.span(start, end)


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    plain = "".join(part for part in decomposed if unicodedata.category(part) != "Mn").translate(_PLAIN)
    return plain.upper() if character.isupper() and plain.isascii() else plain
