"""Words as vectors, looked up and not computed: a hundred times quicker than the encoder, and rougher."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from reticent.language.embedding import Vectors, shared_encoder

TABLE = Path(__file__).with_name("words.safetensors")
NAMES = Path(__file__).with_name("names.txt")
WORD_WIDTH = 128

# Chinese and Japanese have no spaces, so each of their characters stands as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"\d+(?:[,.:]\d+)*|[A-Z]?[a-z]+(?=[A-Z][a-z]{{2}})|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}][\u0300-\u036f]*)+"
)
_ENDING = re.compile(r"(?<=\w\w\w)(?:ations?|ments?|ies|ied|ing|ed|es|(?<!s)s|e|ly|y)$")
_FUNCTION_WORDS = frozenset(
    """a about again all also am an and any are aren as at be because been being both but by can could couldn
    d did didn do does doesn doing don each for from had hadn has hasn have haven having he her here hers
    herself him himself his how i if in into is isn it its itself just ll m me mine more most mr mrs ms my
    myself of on or other our ours re really s she should so some such t than that the their theirs them then
    there these they this those to too us ve very was wasn we were weren what when where which while who whom
    whose why will with would wouldn you your yours""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Word:
    root: str  # shared by plurals and tenses
    vector: Vectors  # [WORD_WIDTH], of unit length
    rarity: float  # near 0 for the commonest words, and 1 for those outside the vocabulary
    number: bool
    name: bool  # of anything
    person: bool


def spellings(text: str) -> list[str]:
    """The words and numbers of a text, also out of file names and camelCase."""
    return _WORD.findall(text)


def spans(text: str) -> list[tuple[int, int]]:
    """Where the `spellings` stand."""
    return [found.span() for found in _WORD.finditer(text)]


def unmarked(spelling: str) -> str:
    """Without letter case and accents."""
    if spelling.isascii():
        return spelling.lower()
    return "".join(
        c for c in unicodedata.normalize("NFKD", spelling.casefold()) if not unicodedata.combining(c)
    )


def look_up(spelling: str, opens_sentence: bool) -> Word | None:
    """None for a word with no content of its own."""
    plain = unmarked(spelling)
    if not plain or plain in _FUNCTION_WORDS:
        return None
    tokens = shared_encoder().tokenizer.encode(plain[:40], add_special_tokens=False).ids or [0]
    vector = _table()[0][tokens].sum(axis=0, dtype=np.float32)
    vector /= np.linalg.norm(vector) or 1
    number = plain[0].isdigit()
    if number:
        rarity = min(1.0, len(plain) / 4)
    else:  # The vocabulary lists words by falling frequency, from number 2,000 on.
        rarity = 1.0 if len(tokens) > 1 else 0.9 * math.log1p(max(tokens[0] - 1990, 0) / 30) / math.log(950)
    name = person = False
    if spelling[0].isupper():
        unusual, listed = len(tokens) > 1 or is_proper(plain), plain in _names()
        # The list has "Paris" and "June", and lacks many a name.
        person = (unusual or listed) and bool(vector @ _personal() > (0.08 if listed else 0.28))
        # A capital shows a name, except at the start of a sentence, where the word must look like one.
        name = not opens_sentence or unusual or person
    root = plain.replace(",", "") if number else _ENDING.sub("", plain)
    return Word(root, vector, max(rarity, 0.05), number, name, person)


def is_proper(word: str) -> bool:
    """Whether a lower-case word is nearly always written with a capital."""
    token = shared_encoder().tokenizer.token_to_id(word)
    return token is not None and bool(_table()[1][token])


@cache
def _names() -> frozenset[str]:
    return frozenset(NAMES.read_text(encoding="utf-8").partition("\n")[2].split())


@cache
def _personal() -> Vectors:
    """The direction that people's names share."""
    names = "dave anna michael sarah emily john lisa thompson smith maria ahmed chen patel kenji olga priya"
    direction: Vectors = _table()[0][shared_encoder().tokenizer.encode(names).ids[1:-1]].mean(axis=0)
    return direction / np.linalg.norm(direction)


@cache
def _table() -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
    tensors = load_file(TABLE)
    return tensors["vectors"], tensors["proper"]
