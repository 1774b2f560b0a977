"""Cuts text into words, and knows which words are common and which are first names."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from reticent.language.fields.kinds import content_words, stem

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?|[.!?;,](?!\w)|\n")


def words(text: str) -> list[str]:
    """The words in their own letter case, with commas and the marks that end a sentence."""
    return _WORD.findall(text.replace("\u2019", "'"))


def spaced(text: str) -> str:
    """With the words of camelCase apart."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


@lru_cache(maxsize=1 << 14)
def root(word: str) -> str:
    return stem(word.lower().removesuffix("'s"))


def roots(text: str) -> frozenset[str]:
    """Of the content words. Unlike `stems`, this keeps a cat apart from a dog."""
    return frozenset(map(root, content_words(text.lower())))


def is_common(word: str) -> bool:
    plain = (c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    return root("".join(plain)) in _lexicon()[0]


def is_first_name(word: str) -> bool:
    return word in _lexicon()[1]


@cache
def _lexicon() -> tuple[frozenset[str], frozenset[str]]:
    """A file, not the encoder's tokenizer: what is blocked must not depend on the model that is in use."""
    lines = Path(__file__).with_name("words.txt").read_text(encoding="utf-8").splitlines()
    listed = [word for line in lines if not line.startswith("#") for word in line.split()]
    names = frozenset(word for word in listed if word[0].isupper())
    return frozenset(listed) | frozenset(map(root, names)), names
