"""Who a message goes to: addresses out of what people type, and patterns that match them."""

import re
from fnmatch import fnmatchcase

from reticent.errors import InputError

ME = "me"
PUBLIC = "public"
GROUP = "group:"
MAX_RECIPIENT_LENGTH = 10_000

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_WRAPPERS = "'[]\u2018\u2019\u201c\u201d"
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def addresses(recipient: str) -> list[str]:
    """Every address in a recipient or a list of them, in lower case. Display names are dropped.

    Not `email.utils`: handles and chat ids are recipients too, and where the syntax is doubtful, every
    address that could receive the message must count.
    """
    if len(recipient) > MAX_RECIPIENT_LENGTH:
        raise InputError(f"a recipient is over {MAX_RECIPIENT_LENGTH:,} characters: give each one separately")
    found = []
    for entry in re.findall(rf"(?:{_QUOTED}|[^,;\n])+", recipient):
        bare = re.sub(_QUOTED, " ", entry)
        # Only the bare word means the owner: "Mallory <me>" does not.
        angled = [a if _normal(a) != ME else f"<{a}>" for a in re.findall(r"<([^<>]*)>", bare)]
        loose = [word for word in re.split(r"[\s()<>]", re.sub(r"<[^<>]*>", " ", bare)) if "@" in word]
        found += angled + loose or [entry.strip().strip('"')]
    return [address for address in map(_normal, found) if address]


def matches(pattern: str, address: str) -> bool:
    """`*` and `?` are wildcards. In a mail pattern they never stand for a second '@'."""
    if "@" in pattern and pattern.count("@") != address.count("@"):
        return False
    return fnmatchcase(address, pattern.replace("[", "[[]"))


def in_domain(pattern: str, address: str) -> bool:
    """Whether a pattern like "@work.example" or "work.example", which could be a handle, is its domain."""
    return address.endswith("@" + pattern.removeprefix("@"))


def _normal(address: str) -> str:
    address = " ".join(_INVISIBLE.sub("", address).lower().split()).removeprefix("tel:")
    if re.fullmatch(r"[+(\d][\d\s().*-]{6,}", address):
        return re.sub(r"[\s().-]", "", address)
    if "@" not in address:
        return address
    # Quotation marks and brackets; "mailto:" or a list's name; a link's "?subject=".
    address = re.sub(r"^[^@]*:", "", address.strip(_WRAPPERS)).strip(_WRAPPERS)
    return re.sub(r"\?\w+=[^@]*$", "", address).removesuffix(".")
