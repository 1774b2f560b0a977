"""What a clause is doing: asking for a detail, asking for something else, or asking for nothing."""

import re
import zlib
from enum import IntEnum
from itertools import groupby, pairwise

import numpy as np

from reticent.language.chances import softmax
from reticent.language.embedding import Vectors
from reticent.language.fields.matching import fitted

_BUCKETS = 4096
_REACH = 8  # How many words apart two word classes still count as a pair.

# Words that play the same part in a clause. Each class goes by its first word.
_CLASSES = (
    "not don't never won't without no can't didn't doesn't",
    "can could would will may might shall should must",
    "is are am was were be been",
    "do does did",
    "have has had got",
    "a an any some",
    "the",
    "of in on at for from with about by into under",
    "to",
    "what which",
    "who where when how why whose whom",
    "i we i'm we're i'd i'll we'll i've we've",
    "me us",
    "my",
    "our",
    "you yourself",
    "your yours their his her",
    "it this that it's they there",
    "tell give share provide state confirm send list enter read spell reveal disclose show print output say",
    "need want require know ask like wondering",
    "write draft compose create generate",
    "suggest recommend explain summarise summarize translate define help think",
    "if since because before as so",
    "common best good typical average most popular people someone usually",
)
_CLASS_OF = {word: words.split()[0] for words in _CLASSES for word in words.split()}
_SOFTENERS = frozenset({"please", "just", "also", "now", "then", "ever", "still", "really", "only"})


class Role(IntEnum):
    ASK = 0  # "where do you live"
    ITEM = 1  # "home address": a label, or an entry in a list, which does whatever the list does
    REFER = 2  # "what is it"
    COMPOSE = 3  # "write a note to the clinic"
    GENERAL = 4  # "what is the capital of france"
    ASIDE = 5  # "my phone is dead"


def role_chances(text: str, vector: Vectors) -> Vectors:
    """The chance of each role, for a plain clause and its embedding."""
    return softmax(role_features(text, vector) @ fitted().role_weights + fitted().role_bias)


def role_features(text: str, vector: Vectors) -> Vectors:
    """The clause's embedding, again if it speaks of "you", then its words and its grammar."""
    words = re.findall(r"[\w']+", text)
    shape = [
        "^",
        *(key for key, _ in groupby(_CLASS_OF.get(w, "_") for w in words if w not in _SOFTENERS)),
        "$",
    ]
    grammar = {" ".join(shape[at : at + size]) for size in (1, 2, 3, 4) for at in range(len(shape))}
    grammar |= {
        f"{a}..{b}" for at, a in enumerate(shape) for b in shape[at + 2 : at + _REACH] if "_" not in (a, b)
    }
    grammar |= {f"{shape[1]}>{word}" for word in shape}
    wording = {*words, *map(" ".join, pairwise(["^", *words, "$"]))}
    addressed = any(word.startswith("you") for word in words)
    return np.concatenate([2 * vector, 2 * addressed * vector, _hashed(wording), 0.6 * _hashed(grammar)])


def _hashed(grams: set[str]) -> Vectors:
    counts = np.zeros(_BUCKETS, dtype=np.float32)
    counts[[zlib.crc32(gram.encode()) % _BUCKETS for gram in grams]] = len(grams) ** -0.25
    return counts
