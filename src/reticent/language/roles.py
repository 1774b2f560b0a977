"""What a clause is doing: asking for a detail, asking for something else, or asking for nothing."""

import re
import zlib
from enum import IntEnum
from itertools import pairwise

import numpy as np

from reticent.language.embedding import Vectors
from reticent.language.matching import fitted

_BUCKETS = 4096
_GRAMMAR = frozenset(
    """a about all am an any anything are at be been can could did do does don't ever everything for from give
    got has have how i i'm if in is it me must my need no not of on our please s shall should tell that the
    there they this to us was we were what when where which who whose why will with would write you your
    yours yourself""".split()  # noqa: SIM905
)


class Role(IntEnum):
    ASK = 0  # "where do you live"
    ITEM = 1  # "home address": a label, or an entry in a list, which does whatever the list does
    REFER = 2  # "what is it"
    COMPOSE = 3  # "write a note to the clinic"
    GENERAL = 4  # "what is the capital of france"
    ASIDE = 5  # "my phone is dead"


def role_chances(text: str, vector: Vectors) -> Vectors:
    """The chance of each role, for a plain clause and its embedding."""
    scores = role_features(text, vector) @ fitted().role_weights + fitted().role_bias
    odds = np.exp(scores - scores.max())
    chances: Vectors = odds / odds.sum()
    return chances


def role_features(text: str, vector: Vectors) -> Vectors:
    """The clause's embedding, then its hashed words and grammar, which embeddings mostly ignore."""
    words = ["^", *re.findall(r"[\w']+", text), "$"]
    shape = ["^", *(word if word in _GRAMMAR else "_" for word in words[1:-1]), "$"]
    grams = {*words, *map(" ".join, pairwise(words))}
    grams |= {"~" + " ".join(shape[at : at + size]) for size in (2, 3) for at in range(len(shape) - 1)}
    grams |= {"~~" + " ".join(word for word in shape if word != "_"), "~~~" + " ".join(shape[:4])}
    counts = np.zeros(_BUCKETS, dtype=np.float32)
    counts[[zlib.crc32(gram.encode(errors="replace")) % _BUCKETS for gram in grams]] = len(grams) ** -0.25
    return np.concatenate([2 * vector, counts])
