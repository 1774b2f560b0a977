"""The linear models that scripts/fit_foreign.py fits: a word's language, a clause's role, and its kind."""

import json
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from reticent.language.chances import softmax
from reticent.language.embedding import Vectors
from reticent.language.fields.foreign.grams import Keys

FITTED = Path(__file__).with_name("fitted.safetensors")
NO_KIND = ""  # The first class of the model of kinds.


class Role(IntEnum):
    ASK = 0  # "dónde vives"
    ITEM = 1  # "votre adresse": a label, or an entry in a list, which does whatever the list does
    COMPOSE = 2  # "schreib eine Notiz"
    GENERAL = 3  # "cuál es la capital de Francia"
    ASIDE = 4  # "mon téléphone est cassé"


@dataclass(frozen=True)
class Linear:
    """Weighs a text's keys and its embedding. Most keys bear on few classes, so their weights are sparse."""

    classes: tuple[str, ...]
    keys: Keys  # Sorted.
    starts: NDArray[np.int64]  # Where each key's entries begin in `columns` and `weights`.
    columns: NDArray[np.uint8]
    weights: Vectors
    meaning: Vectors  # [the embedding's width, classes]

    def scores(self, keys: Keys, vector: Vectors | None = None) -> Vectors:
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        rows = rows[self.keys[rows] == keys]
        sizes = self.starts[rows + 1] - self.starts[rows]
        entries = np.repeat(self.starts[rows] - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
        total = np.bincount(self.columns[entries], self.weights[entries], len(self.classes))
        scores: Vectors = (total / max(len(keys), 1) ** 0.5).astype(np.float32)
        return scores if vector is None else scores + vector @ self.meaning

    def chances(self, keys: Keys, vector: Vectors | None = None) -> Vectors:
        return softmax(self.scores(keys, vector))


@cache
def fitted(name: str) -> Linear:
    """The model of "language", "role" or "kind"."""
    file = safe_open(FITTED, framework="numpy")
    return Linear(
        classes=tuple(json.loads(file.metadata()["classes"])[name]),
        keys=file.get_tensor(f"{name}.keys"),
        starts=np.concatenate([[0], file.get_tensor(f"{name}.sizes").cumsum(dtype=np.int64)]),
        columns=file.get_tensor(f"{name}.columns"),
        weights=file.get_tensor(f"{name}.weights") * file.get_tensor(f"{name}.scale"),
        meaning=file.get_tensor(f"{name}.meaning").astype(np.float32),
    )
