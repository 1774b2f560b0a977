"""Finds a person's quotation in a draft, and cuts the draft at its quotations."""

import re
from collections.abc import Iterable
from itertools import groupby

_QUOTES = "'\"\u2018\u2019\u201c\u201d"  # A phone's keyboard curls them.


def located(quote: str, draft: str) -> tuple[int, int] | None:
    """Where it first stands, whatever its letter case, spacing and kind of quotation marks."""
    words = (re.sub(f"[{_QUOTES}]", f"[{_QUOTES}]", re.escape(word)) for word in quote.split())
    if not (pattern := r"\s+".join(words)):
        return None
    whole_words = re.search(rf"(?<!\w){pattern}(?!\w)", draft, re.IGNORECASE)
    found = whole_words or re.search(pattern, draft, re.IGNORECASE)
    return found.span() if found else None


def cut(draft: str, quotes: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """The draft in pieces, each with the tag of its (quote, tag), or "". A later quote wins an overlap."""
    tags = [""] * len(draft)
    for quote, tag in quotes:
        start, end = located(quote, draft) or (0, 0)
        tags[start:end] = [tag] * (end - start)
    runs = groupby(zip(draft, tags, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), tag) for tag, run in runs]
