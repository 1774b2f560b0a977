"""Takes sentences out of a text, and leaves its layout, its HTML or its JSON whole."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import count

from reticent.language.rewriting import Span
from reticent.language.sentences import split

_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:)?')
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>]*+)?/?>|<!--|-->")
_LEFTOVER = re.compile(
    r"[\s>#*+_\u2022\u2013\u2014.,;:!?-]*+(?:\d{1,3}[.)]|[a-z]\)|\[[ x]\])?"
    r"\s*+(?:<br ?/?>)?\s*+"
)
_GREETING = re.compile(
    r"(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening))\b(?:[ ,]+[\w.'\u2019-]+){0,1}"
    r"(?: (?-i:[A-Z])[\w.'\u2019-]*){0,3}\W*|(?:I )?hope (?:this|you|all)\b.{0,40}\bwell\W*|\W*",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:(?:all the |very )?best(?: wishes)?|(?:(?:best|kind|warm|warmest) )?regards|(?:many )?thanks"
    r"|thank you|cheers|(?:yours )?sincerely|yours(?: truly| faithfully)?|warmly|love|take care|talk soon)"
    r"(?:[,\s]+(?-i:[A-Z])[\w.'\u2019-]*){0,3}\W*|[-\u2013\u2014]+ ?(?-i:[A-Z])\w*",
    re.IGNORECASE,
)


def sentences_at(text: str, spans: Iterable[Span]) -> list[Span] | None:
    """The whole sentences that these spans touch, merged. None if one is in a JSON key or number."""
    if in_json := _is_json(text):
        values = [found for found in _STRING.finditer(text) if not found[2]]
        units = [(f.start(1) + a, f.start(1) + b) for f in values for a, b, _ in split(f[1])]
    else:
        units = [(start, end) for start, end, _ in split(text)]
    units = _merged(units)
    starts, ends = [start for start, _ in units], [end for _, end in units]
    found = []
    for start, end in spans:
        touched = units[bisect_right(ends, start) : bisect_left(starts, end)]
        if in_json and not touched:
            return None
        found += touched or [(start, end)]
    return _merged(found)


def edited(text: str, edits: Sequence[tuple[int, int, str]]) -> str | None:
    """`text` with these spans, which are in order, replaced or gone. None if that would break its JSON."""
    used = set(text)
    gap = next(mark for mark in map(chr, count(0xE000)) if mark not in used)
    parts, done = [], 0
    for start, end, new in edits:
        # A sentence may open an element that another one closes.
        parts += [text[done:start], new or gap + "".join(t + gap for t in _TAG.findall(text[start:end]))]
        done = end
    marked = _without_empty_elements("".join(parts) + text[done:], gap)
    if not _is_json(text):
        return _closed_up(marked, gap)
    result = _STRING.sub(lambda found: _closed_up_string(found, gap), marked)
    return result if _is_json(result) else None


def has_substance(text: str) -> bool:
    """Whether a text says more than a greeting and a signature."""
    if _is_json(text):
        return any(found[1].strip() for found in _STRING.finditer(text) if not found[2])
    signed = False
    for _, _, sentence in split(re.sub(r"<(\w+)\s[^<>]*+>", r"<\1>", text)):
        if _SIGN_OFF.fullmatch(sentence):
            signed = True
        elif not _GREETING.fullmatch(sentence):
            is_a_name = all(word[0].isupper() for word in sentence.split()) and sentence[-1].isalpha()
            in_signature = signed and (len(sentence.split()) < 4 or sentence[-1] not in ".!?")
            if not in_signature and not (
                is_a_name and len(sentence.split()) < 4 and sentence != text.strip()
            ):
                return True
    return False


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _is_json(text: str) -> bool:
    try:
        return text.lstrip()[:1] in ("{", "[") and json.loads(text) is not None
    except (ValueError, RecursionError):
        return False


def _without_empty_elements(text: str, gap: str) -> str:
    # Without its cell, a table's other columns would shift.
    empty = re.compile(
        rf"<(?!t[dh]\b|body|html)(\w++)(?:\s[^<>]*+)?>\s*+{gap}[\s{gap}]*+</\1>", re.IGNORECASE
    )
    for _ in range(8):
        text, removed = empty.subn(gap, text)
        if not removed:
            break
    return text


def _closed_up_string(found: re.Match[str], gap: str) -> str:
    if gap not in found[1]:
        return found[0]
    try:
        value = json.loads(f'"{found[1]}"')
    except ValueError:
        return '"'  # The cut split an escape. This is no JSON either, and so is refused.
    return json.dumps(_closed_up(value, gap), ensure_ascii=found[1].replace(gap, "").isascii())


def _closed_up(text: str, gap: str) -> str:
    """Removes each gap with the space, the bullet or the line that only it needed."""
    kept: list[str] = []
    dropped = False
    for line in text.splitlines(keepends=True):
        if gap in line and _LEFTOVER.fullmatch(line.replace(gap, "")):
            dropped = True
            continue
        if dropped and not line.strip():
            _drop_lead_in(kept)
            if not kept or not kept[-1].strip():
                continue
        kept.append(_closed_up_line(line, gap) if gap in line else line)
        dropped = False
    if not dropped:
        return "".join(kept)
    _drop_lead_in(kept)
    return "".join(kept).rstrip() + text[len(text.rstrip("\r\n")) :]


def _drop_lead_in(kept: list[str]) -> None:
    """A line like "My details:" goes with the last of what it introduced."""
    if kept and kept[-1].rstrip().endswith(":") and not re.search(r"[.!?]\s", kept[-1]):
        kept.pop()


def _closed_up_line(line: str, gap: str) -> str:
    result, *rest = line.split(gap)
    parts = [result]
    for after in rest:
        if after.strip(" \t"):
            spaced = parts[-1][-1:] in ("", " ", "\t") or re.search(r"<\w[^<>]*>$", parts[-1][-200:])
            after = after.lstrip(" \t") if spaced else after
            if not after.strip() or after.startswith(("</", "<br")):
                parts[-1] = parts[-1].rstrip(" \t")
            parts.append(after)
    if not rest[-1].strip(" \t"):
        parts[-1] = parts[-1].rstrip(" \t")
    return "".join(parts)
