"""Passwords, door codes and the numbers of accounts and papers. They mean little, so a rule finds them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LABEL = re.compile(
    r"\b(?:ssn|social security|national (?:insurance|id)|passport|driv\w+(?:.s)? licen[cs]e"
    r"|(?:account|acct|routing|card|licen[cs]e|insurance|policy|patient|medical record) (?:number|no|id)"
    r"|(?:bank|checking|savings) account|(?:credit|debit) card|iban|sort code|cvv|tax(?:payer)? id\w*"
    r"|(?:door|alarm|gate|garage|entry|access|security|safe|lock\w*|verification|one-time|recovery) code"
    r"|pin|pass(?:word|code|phrase)|combination|(?:api|secret|private|access) (?:key|token))\b",
    re.IGNORECASE,
)
_TO_BE_SHARED = re.compile(r"\b(?:zoom|webinar|meeting|dial|guest)", re.IGNORECASE)
_CODE = re.compile(r"(?<![\w$£€])(?:\d{2,5}(?: \d{2,5}){1,5}\b|\w[\w#@!$%&*+-]{2,79})")
_ORDINARY = re.compile(r"(?:19|20)\d\d(?:-\d\d-\d\d)?|\d+(?:st|nd|rd|th|[ap]m|-[a-z]+)")
_REACH = 40  # characters from a label to its code


@dataclass(frozen=True, repr=False)
class Credential:
    code: str  # as `codes` gives it
    label: str


def credentials(sentence: str) -> Iterator[Credential]:
    for label in () if _TO_BE_SHARED.search(sentence) else _LABEL.finditer(sentence):
        for code, (start, _) in codes(sentence[label.end() :]):
            if start <= _REACH and len(code) >= (3 if label[0].lower() == "cvv" else 4):
                yield Credential(code, label[0].lower())
                break


def codes(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """What may be a code, without its punctuation and letter case."""
    for found in _CODE.finditer(text):
        token = found[0].casefold()
        if any(map(str.isdigit, token)) and not _ORDINARY.fullmatch(token):
            yield re.sub(r"[\W_]", "", token), found.span()


def asks_for(request: str, credential: Credential) -> bool:
    """One word of its label is enough: "send her the code" asks for the door code."""
    words = set(re.findall(r"\w+", request.casefold()))
    named = set(credential.label.split()) - {"number", "no", "id"}
    return bool(words & (named | {"login", "credentials"})) or credential.code in dict(codes(request))
