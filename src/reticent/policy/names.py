"""Field names as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import fuzz, process


def field_name(typed: str) -> str:
    """'Phone Number', 'phone-number' and 'phoneNumber' are all phone_number."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", typed))
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in re.sub("['\u2019]", "", spaced))
    return "_".join("".join(kept).lower().split())


@lru_cache(maxsize=4096)
def match_key(name: str) -> str:
    """Equal for two spellings of one name: separators, Latin accents and licence or license aside."""
    bare = re.sub("[_\u0300-\u036f]", "", unicodedata.normalize("NFD", field_name(name)))
    return bare.replace("license", "licence")


def is_quotable(key: str) -> bool:
    """Whether an error may quote this key. One that is no identifier may be a personal value."""
    return re.fullmatch("[A-Za-z_]{1,40}", key) is not None


def nearest(name: str, known: Iterable[str], at_least: int = 0) -> str | None:
    found = process.extractOne(
        name, list(known), scorer=fuzz.ratio, processor=match_key, score_cutoff=at_least
    )
    return found[0] if found else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of an error message about an unknown name."""
    close = nearest(name, known)
    return f"; did you mean '{close}'?" if close else ""
