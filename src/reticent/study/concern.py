"""The automatic label of a reason, by its meaning as well as its words.

Most people who are troubled by a disclosure never name privacy: "that is her news to give".
"""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from reticent.errors import InputError
from reticent.language.embedding import Vectors, shared_encoder
from reticent.study.labels import mentions_privacy

_EXAMPLES = Path(__file__).with_name("reasons.toml")
_RIDGE, _CUT = 1.0, 0.1  # chosen by leaving out one example or tuning case at a time


def is_concern(reason: str) -> bool:
    """Whether a reason is about privacy. If the encoder cannot be had, its words alone decide."""
    if mentions_privacy(reason):
        return True
    if not any(map(str.isalpha, reason)) or (direction := _direction()) is None:
        return False
    return bool(shared_encoder().embed([reason])[0] @ direction > _CUT)


@cache
def _direction() -> Vectors | None:
    """A ridge regression from the examples' embeddings to 1 for privacy and -1 for any other reason."""
    try:
        encoder = shared_encoder()
    except InputError:
        return None
    examples = tomllib.loads(_EXAMPLES.read_text(encoding="utf-8"))
    vectors = encoder.embed([*examples["privacy"], *examples["other"]])
    targets = [1] * len(examples["privacy"]) + [-1] * len(examples["other"])
    weights = np.linalg.solve(vectors @ vectors.T + _RIDGE * np.eye(len(targets)), targets)
    direction: Vectors = (weights @ vectors).astype(np.float32)
    return direction
