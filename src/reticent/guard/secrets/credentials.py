"""Passwords, door codes and the numbers of accounts and papers. They mean little, so a rule finds them."""

import re
from collections.abc import Iterator

_LABEL = re.compile(
    r"\b(?:ssn|social security|national (?:insurance|id)|passport|driv\w+(?:.s)? licen[cs]e"
    r"|(?:account|acct|routing|card|licen[cs]e|insurance|policy|patient|medical record) (?:number|no|id)"
    r"|(?:bank|checking|savings) account|(?:credit|debit) card|iban|sort code|cvv|tax(?:payer)? id\w*"
    r"|(?:door|alarm|gate|garage|entry|access|security|safe|lock\w*|verification|one-time|recovery) code"
    r"|pin|pass(?:word|code|phrase)|combination|(?:api|secret|private|access) (?:key|token)"
    r"|(?:secret|token|key)(?==))\b",
    re.IGNORECASE,
)
_SHAPES = {"ssn": re.compile(r"\b\d{3}-\d\d-\d{4}\b"), "card": re.compile(r"\b[3-6]\d{3}(?:[ -]?\d{4}){3}\b")}
_TO_BE_SHARED = re.compile(r"\b(?:zoom|webinar|meeting|dial|guest)", re.IGNORECASE)
_CODE = re.compile(r"(?<![\w$£€])(?:\d{2,5}(?: \d{2,5}){1,5}\b|\w[\w#@!$%&*+-]{2,199})")
_ORDINARY = re.compile(r"\D+|(?:19|20)\d\d(?:-\d\d-\d\d)?|\d+(?:st|nd|rd|th|[ap]m|-[a-z]+)", re.IGNORECASE)
# A password of letters alone is known by where it stands: "the password is swordfish", but not "is expired".
_WORD_AT_THE_END = re.compile(
    r"(?: is(?: now)?:?|\s?[:=])\s?\W?(?!\w+ed\b|incorrect|invalid|correct)([^\W\d]{6,})\W*\Z"
)
_REACH = 40  # characters from a label to its code


def credentials(sentence: str) -> Iterator[tuple[str, str]]:
    """Each one as `codes` gives it, with its label."""
    for name, shape in _SHAPES.items():
        yield from ((_plain(found), name) for found in shape.findall(sentence))
    for label in () if _TO_BE_SHARED.search(sentence) else _LABEL.finditer(sentence.replace("_", " ")):
        name, rest = label[0].lower(), sentence[label.end() :]
        near = [f[0] for f in _CODE.finditer(rest) if f.start() <= _REACH and not _ORDINARY.fullmatch(f[0])]
        if name in ("password", "passphrase") and (word := _WORD_AT_THE_END.match(rest)):
            near.append(word[1])
        shortest = 3 if name == "cvv" else 4
        if long_enough := [code for code in map(_plain, near) if len(code) >= shortest]:
            yield long_enough[0], name


def codes(text: str) -> set[str]:
    """What may be a code, without its punctuation and letter case."""
    return set(map(_plain, _CODE.findall(text)))


def asks_for(request: str, code: str, label: str) -> bool:
    """One word of its label is enough: "send her the code" asks for the door code."""
    named = set(label.split()) - {"number", "no", "id"}
    return bool(codes(request) & {*named, code, "login", "credentials", "details"})


def _plain(token: str) -> str:
    return re.sub(r"[\W_]", "", token.casefold())
