"""The letters and words of a text, as numbers that a linear model can weigh."""

import re
import zlib
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reticent.language.words import unmarked

Keys = NDArray[np.uint32]

_WORD = re.compile(r"[^\W_]+")


def words(text: str) -> list[str]:
    """Without case or accents, which people often leave out."""
    return _WORD.findall(unmarked(text))


def letter_runs(word: str, sizes: Iterable[int]) -> set[str]:
    """The word and its parts, which outlast endings, compounds and slips of the finger."""
    marked = f"<{word}>"
    return {marked, *(marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1))}


def topic_keys(text: str) -> Keys:
    """What shows the subject of a clause."""
    said = words(text)
    return keys(
        {*(run for word in said for run in letter_runs(word, (4, 5))), *map(" ".join, pairwise(said))}
    )


def grammar_keys(text: str) -> Keys:
    """What shows who speaks to whom, and in which mood: short words, endings, and how the clause opens."""
    said = words(text)
    shape = ["^", *(word if len(word) < 6 else f"-{word[-2:]}" for word in said), "$"]
    grams = {*said, *shape, *map(" ".join, pairwise(shape)), *map(" ".join, pairwise(["^", *said, "$"]))}
    return keys(grams | {f"{word[:5]}-" for word in said} | {f"#{min(len(said), 6)}"})


def keys(grams: Iterable[str]) -> Keys:
    return np.unique(np.array([zlib.crc32(gram.encode()) for gram in grams], dtype=np.uint32))
