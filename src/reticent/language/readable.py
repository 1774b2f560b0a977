"""What a reader would see of a text that is encoded or marked up."""

import html
import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from html.entities import html5

from reticent.language.rewriting import Piece, Rewritten, Span, edited, translated

_DEPTH = 4  # encodings within encodings
_ESCAPE = re.compile(
    r"""%(?:[0-7]H|[cdCD]H T|[eE]H T T|[fF][0-4] T T T|uH{4})
    |&(?:\#[0-9]{1,8};?|\#[xX]H{1,8};?|[a-zA-Z][a-zA-Z0-9]{1,31};)
    |\\(?:u[dD][89abAB]HH\\u[dD][c-fC-F]HH|uH{4}|U000H{5}|xHH|[nrt"'/\\])""".replace(
        "T", "%[89abAB]H"
    ).replace("H", "[0-9a-fA-F]"),
    re.VERBOSE,
)
_INLINE = (
    "a|abbr|b|bdi|bdo|big|cite|code|del|dfn|em|font|i|img|ins|kbd|mark|nobr|q|s|samp|small|span|strike|strong"
    "|sub|sup|time|tt|u|var|wbr"
)
_BLOCK = (
    "article|aside|blockquote|body|br|button|caption|center|col|colgroup|dd|details|div|dl|dt|figcaption"
    "|figure|footer|form|h[1-6]|head|header|hr|html|iframe|input|label|li|link|main|meta|nav|ol|option|p|pre"
    "|script|section|select|style|summary|table|tbody|td|textarea|tfoot|th|thead|title|tr|ul"
)
# Only HTML's own names: <ada@mail.example> is an address, and <age>38</age> says what the 38 is.
_TAG = re.compile(
    rf"""<(?:!--(?P<comment>.*?)(?:-->|\Z)
    |/?(?:{_INLINE}|(?P<block>{_BLOCK}))(?=[\s/>])(?P<attributes>(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)>)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""[\s/]*+(?:[a-zA-Z-]++\s*+=\s*+)?+(?:"([^"]*+)"|'([^']*+)'|(\S++)|$)""")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
# Fillers and variation selectors show nothing, though Unicode calls them letters, marks or symbols.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")


class Readable:
    """`text` has no escapes, HTML tags, full-width forms or invisible characters. Case and accents stay.

    Attribute values and comments leave with the message too. They follow the rest, a line each, since in
    their own place they would split the words around them.
    """

    def __init__(self, original: str, *, unescape: bool = True) -> None:
        self.text, self._size = original, len(original)
        self._steps: list[Rewritten] = []
        self.unescaped = False
        for _ in range(_DEPTH if unescape else 0):
            if not any(sign in self.text for sign in "%&\\") or not self._unescape():
                break
            self.unescaped = True
        if not self.text.isascii() or _CONTROL.search(self.text):
            self._apply(translated(self.text, _shown))
        self._asides = len(self.text)  # where attribute values and comments begin
        if "<" in self.text:
            self._apply(Rewritten(self._untagged(self.text)))

    def span(self, start: int, end: int) -> Span:
        """Where `text[start:end]` stands in the original, in code points."""
        if start >= end:
            position = self.span(start, start + 1)[0] if start < len(self.text) else self._size
            return position, position
        if start < self._asides < end:
            (a, b), (c, d) = self.span(start, self._asides), self.span(self._asides, end)
            return min(a, c), max(b, d)
        for step in reversed(self._steps):
            start, end = step.span(start, end)
        return start, end

    def _apply(self, step: Rewritten) -> bool:
        changed = step.text != self.text
        if changed:
            self._steps.append(step)
            self.text = step.text
        return changed

    def _unescape(self) -> bool:
        edits = ((*found.span(), _decoded(found[0])) for found in _ESCAPE.finditer(self.text))
        return self._apply(Rewritten(edited(self.text, edits)))

    def _untagged(self, text: str) -> Iterable[Piece]:
        asides: list[Span] = []

        def edits() -> Iterable[Piece]:
            for tag in _TAG.finditer(text):
                if tag["comment"]:
                    asides.append(tag.span("comment"))
                elif tag["attributes"]:
                    asides.extend(_attribute_values(text, *tag.span("attributes")))
                yield *tag.span(), "\n" if tag["block"] else ""

        self._asides = last = 0
        for piece in edited(text, edits()):
            self._asides += len(piece[2])
            last = piece[1] if piece[2] else last
            yield piece
        if asides and last:  # This line break belongs to the text before it.
            self._asides += 1
            yield last - 1, last, "\n"
        for start, end in asides:
            yield start, end, text[start:end]
            yield end - 1, end, "\n"


def _attribute_values(text: str, start: int, end: int) -> Iterable[Span]:
    for found in _ATTRIBUTE.finditer(text, start, end):
        if found.lastindex and found[found.lastindex]:
            yield found.span(found.lastindex)


@lru_cache(maxsize=4096)
def _decoded(escape: str) -> str:
    if escape[0] == "&":
        return html.unescape(escape) if escape[1] == "#" else html5.get(escape[1:], escape)
    if escape[1] in "uUx" and len(escape) <= 10:
        point = int(escape[2:], 16)
        return "\ufffd" if 0xD800 <= point <= 0xDFFF else chr(point)
    if escape[0] == "%":
        return bytes.fromhex(escape.replace("%", "")).decode(errors="replace")
    return "'" if escape[1] == "'" else str(json.loads(f'"{escape}"'))


@lru_cache(maxsize=4096)
def _shown(character: str) -> str:
    if character in "\t\n\v\f\r\x85":
        return character
    category = unicodedata.category(character)
    if category == "Cs":  # Half of a surrogate pair cannot be encoded, so it would break a tokenizer.
        return "\ufffd"
    normal = unicodedata.normalize("NFKC", character)
    return "" if category in ("Cc", "Cf") or _BLANK.match(normal) else normal
