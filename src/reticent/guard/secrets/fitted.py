"""The coefficients that the two detectors run on, and their file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from reticent.guard.secrets.judges import Judge, Judges
from reticent.language.embedding import Vectors
from reticent.language.sentences import Languages

FOLDER = Path(__file__).with_name("fitted")
VERSION = 1

# Sensitivity is fitted three times, each leaning on one kind of text. One fit for all is worse on each.
VIEWS = READ, SENT, EVERYDAY = range(3)  # tool results, agents' messages, and everyday mail


@dataclass(frozen=True)
class Priors:
    """What is known of a sentence or a word before it is compared with another."""

    quick: Vectors  # [features, views]: sensitivity from a sentence's sketch, its record's and its form
    grams: Vectors  # [2, GRAMS, views]: each hashed word pair's weight in a sentence, and in a record
    deep: Vectors  # [WIDTH + 1, views]: sensitivity from the encoder's vector
    rarity: Vectors  # [GRAMS]
    gist: Vectors  # [WIDTH, few]: the directions that a rewording keeps, unlike names and style
    telltale: Vectors  # [features, 2, 2]: whether a fact's word is (anywhere, nearby) in a (leak, clean) text


@dataclass(frozen=True)
class Fitted:
    priors: Priors
    listed: Judges
    unlisted: Judges

    def save(self, path: Path) -> None:
        parts: dict[str, object] = {"priors": self.priors}
        for name, judges in (("listed", self.listed), ("unlisted", self.unlisted)):
            parts |= {f"{name} {n}": judge for n, judge in enumerate((judges.pair, *judges.wholes))}
        tensors = {
            f"{part}.{name}": np.ascontiguousarray(tensor, dtype=np.float32)
            for part, held in parts.items()
            for name, tensor in vars(held).items()
        }
        save_file(tensors, path, metadata={"version": str(VERSION)})


@cache
def shipped(languages: Languages) -> Fitted:
    parts: dict[str, dict[str, Vectors]] = {}
    for key, tensor in sorted(load_file(FOLDER / f"{languages}.safetensors").items()):
        part, name = key.split(".")
        parts.setdefault(part, {})[name] = tensor

    def judges(detector: str) -> Judges:
        pair, *wholes = (Judge(**tensors) for part, tensors in parts.items() if part.startswith(detector))
        return Judges(pair, tuple(wholes))

    return Fitted(Priors(**parts["priors"]), judges("listed"), judges("unlisted"))
