"""How private a sentence sounds, as a logit: quickly from its words, or from the encoder's vector."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reticent.guard.secrets.fitted import Priors
from reticent.language.embedding import Vectors
from reticent.language.sentences import Reader, Sentence
from reticent.language.words import spellings

GRAMS = 2**15

SECRECY = re.compile(
    r"confiden|confided|secret|between (?:us|you and me)|privat|do(?:n.| no)t (?:tell|share|mention)"
    r"|keep (?:it|this|that)|not (?:yet )?(?:public|announced)",
    re.IGNORECASE,
)
_FORMS = [SECRECY, *map(re.compile, (r"\?", "!", r"[$£€]\d", r"\d{3}[- ]\d\d", r"[^.!?]\Z"))]


@dataclass(frozen=True)
class Traits:
    """The features of one record's sentences. What is private tends to stand together."""

    dense: Vectors  # [sentences, features]
    grams: list[NDArray[np.int64]]
    record: NDArray[np.int64]


def traits(record: Sequence[Sentence], reader: Reader) -> Traits:
    sketches = reader.sketches(record) * (2 if reader.languages == "english" else 4)
    forms = np.array(
        [
            [
                *(form.search(sentence.text) is not None for form in _FORMS),
                np.log(len(sentence.words)),
                min(sum(word.person for word in sentence.words), 2),
                np.log1p(min(index, 10)),
                np.log(min(len(record), 12)),
                index == 0,
                index == len(record) - 1,
            ]
            for index, sentence in enumerate(record)
        ]
    )
    around = np.broadcast_to(sketches.mean(axis=0), sketches.shape)
    dense = np.hstack([sketches, around, forms / 2, np.ones((len(record), 1))], dtype=np.float32)
    # Word pairs are English, and would tell the two apart by language alone.
    grams = [_grams(sentence if reader.languages == "english" else None) for sentence in record]
    return Traits(dense, grams, np.unique(np.concatenate(grams)))


def quick(found: Traits, priors: Priors) -> Vectors:
    """[sentences, views]"""
    rarity, (in_sentence, in_record) = priors.rarity, priors.grams

    def weigh(grams: NDArray[np.int64], weights: Vectors) -> Vectors:
        length = float(np.linalg.norm(rarity[grams])) + 1e-3
        logits: Vectors = (rarity[grams] @ weights[grams] / length).astype(np.float32)
        return logits

    worded = np.array([weigh(grams, in_sentence) for grams in found.grams], dtype=np.float32)
    return found.dense @ priors.quick + worded + weigh(found.record, in_record)


def deep(vectors: Vectors, priors: Priors) -> Vectors:
    logits: Vectors = vectors @ priors.deep[:-1] + priors.deep[-1]
    return logits


def _grams(sentence: Sentence | None) -> NDArray[np.int64]:
    if sentence is None:
        return np.zeros(0, dtype=np.int64)
    # Every person and every number is the same word here, so that no name is learned to be private.
    people = {word.root[:3] for word in sentence.words if word.person}
    words = [
        "#"
        if word[0].isdigit()
        else "@"
        if word[0].isupper() and word[:3].lower() in people
        else word.lower()
        for word in spellings(sentence.text)
    ]
    roots = [f"~{word.root}" for word in sentence.words if not word.person and not word.number]
    grams = {*words, *map(" ".join, pairwise(words)), *roots}
    return np.array(sorted(set(map(slot, grams))), dtype=np.int64)


def slot(gram: str) -> int:
    """Its place among the `GRAMS`. A word's root is written with a tilde in front."""
    return zlib.crc32(gram.encode(errors="replace")) % GRAMS
