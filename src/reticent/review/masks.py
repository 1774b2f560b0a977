"""What stands in for a `never` value on its way to a hosted model."""

import re
from collections.abc import Iterator
from typing import Any

from reticent.guard.arguments import pointer, walk
from reticent.guard.verdict import Finding

# A model may drop the brackets, change the case, or put it in a link.
_WRITTEN = re.compile(r"reticent(?:[\W_]|%[0-9a-f]{2}){0,3}mask(?:[\W_]?\d+)?", re.IGNORECASE)
_REASON = "it holds the mask of a value under never"


def mask(number: int) -> str:
    """It has no field's name, which could be a secret too."""
    return f"[RETICENT_MASK_{number}]"


def masks_in(content: Any) -> Iterator[Finding]:
    """In a call, one would go in the value's place. In a text, it shows which of some guesses was right."""
    for path, value in walk(content):
        for in_key, text in ((True, path[-1] if path else None), (False, value)):
            if isinstance(text, str) and (found := _WRITTEN.search(text)):
                where = pointer(path) or None, found.start(), found.end()
                yield Finding("mask", found[0], *where, 1.0, _REASON, "hold", certain=True, in_key=in_key)
