"""Text for a person to judge: nothing in it can hide, or act on the screen."""

import re

# Controls, which a terminal would obey; marks that break or reorder a line; and all that Unicode lets show as
# nothing, in which text can hide. Only the one selector that makes a symbol an emoji stays, and one
# joiner between two emoji or within a word of a script that needs it.
_JOINED = "[\u0620-\u0dff\u2100-\u2bff\ufe0f\U0001f000-\U0001faff]"
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0e\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
    "|(?<![\u2100-\u2bff\U0001f000-\U0001faff])\ufe0f"
    f"|(?<!{_JOINED})[\u200c\u200d]|[\u200c\u200d](?!{_JOINED})"
)


def escaped(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
