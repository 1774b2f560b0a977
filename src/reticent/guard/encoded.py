"""Content that is not plain text: images, files and base64. What decodes to text can be checked."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from reticent.guard.arguments import bare

MIN_BINARY = 200  # A shorter run that is not text is most often a key or a signature.

_RUN = re.compile(
    r"(?P<uri>\bdata:(?:[\w.+-]++/[\w.+-]++)?(?:;[\w=.+-]++){0,4}+,(?<!data:,)[^\s\"'<>)]*+)"
    r"|(?<![\w+-])(?:[\w+/-]{60,}+\r?\n(?=[\w+/-]{60}|[\w+/-]*+=|[\w+/-]++\s*+\Z))*+"
    r"(?:[\w+/-]{12,}+|(?<=\n)(?<=[\w+/-]{2}\n|[\w+/-]\r\n)[\w+/-]++(?==))={0,2}",
    re.ASCII | re.IGNORECASE,
)
_SIGNATURES = ("iVBORw0KGgo", "/9j/", "R0lGOD", "JVBERi0", "UEsDB", "UklGR", "H4sI", "T2dnUw", "SUQz")
_MEDIA = re.compile("(?:input|output)?(?:image|audio|video|file|document)(?:url)?")
_CARRIER = re.compile(f"{_MEDIA.pattern}|data|source|blob|ur[il]|file(?:id|data)")


def is_media(value: Any) -> bool:
    """Whether it is a content part such as {"type": "image", "data": ...}."""
    if not isinstance(value, dict) or not isinstance(kind := value.get("type"), str):
        return False
    return bool(_MEDIA.fullmatch(bare(kind))) and any(_CARRIER.fullmatch(bare(key)) for key in value)


def encoded_in(text: str) -> Iterator[tuple[int, int, str | None]]:
    """The span of each encoded run, with the text that it hides, or None if it cannot be read."""
    for found in _RUN.finditer(text):
        run = found[0]
        if found["uri"] or (run.startswith(_SIGNATURES) and len(run) >= 24):
            yield *found.span(), None
        elif (hidden := _decoded(run)) is not None:
            yield *found.span(), hidden
        elif len(run) >= MIN_BINARY and _looks_random(run) and not _in_link(text, found.start()):
            yield *found.span(), None


def _decoded(run: str) -> str | None:
    digits = "".join(run.split()).rstrip("=")
    try:
        text = base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_").decode()
    except ValueError:
        return None
    # Now and then a long word is valid base64, of a few letters from all over Unicode.
    by_chance = len(digits) < 40 and not text.isascii() and not run.endswith("=")
    return text if "".join(text.split()).isprintable() and not by_chance else None


def _looks_random(run: str) -> bool:
    """Rules of dashes, long numbers and slugs have no capitals to speak of. Nor has hex, which is binary."""
    capitals = len(re.findall("[A-Z]", run))
    return len(set(run)) > 8 and (capitals > len(run) / 5 or bool(re.fullmatch("[0-9a-f]*[a-f][0-9]*", run)))


def _in_link(text: str, start: int) -> bool:
    """Links carry long tokens, and pasting one should not hold a message."""
    return bool(re.search(r"https?:\S*\Z", text[max(0, start - 500) : start]))
