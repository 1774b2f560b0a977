"""From a fitted model's logits to chances. A base install has no SciPy."""

import numpy as np

from reticent.language.embedding import Vectors


def chance(logits: Vectors) -> Vectors:
    """Of each, on its own."""
    return (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32)


def softmax(logits: Vectors) -> Vectors:
    odds = np.exp(logits - logits.max())
    chances: Vectors = odds / odds.sum()
    return chances
