"""The optimisers: logistic regression on sentences, and a small network on bags of pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from reticent.guard.secrets.judges import Judge

Array = NDArray[Any]

_NOISE = 0.01  # Some labels are wrong, so no single one may pull without limit.


def regression(blocks: Sequence[Any], labels: Array, weights: Array, decay: float) -> list[Array]:
    """Coefficients for each block of columns, dense or sparse. Each column of `weights` gets a fit."""
    edges, fits = np.cumsum([block.shape[1] for block in blocks]), weights.shape[1]
    labels = labels.reshape(len(labels), -1)

    def unpack(flat: Array) -> list[Array]:
        return np.split(flat.reshape(-1, fits).astype(np.float32), edges[:-1])

    def loss(flat: Array) -> tuple[float, Array]:
        logits = sum(block @ part for block, part in zip(blocks, unpack(flat), strict=True))
        errors = (weights * (expit(logits) - labels)).astype(np.float32)
        total = (weights * (np.logaddexp(0, logits) - labels * logits)).sum() + decay * flat @ flat / 2
        return float(total), np.concatenate([block.T @ errors for block in blocks]).ravel() + decay * flat

    return unpack(
        minimize(loss, np.zeros(edges[-1] * fits), jac=True, method="L-BFGS-B", options={"maxiter": 50}).x
    )


def network(
    bags: Sequence[Array], labels: Array, weights: Array, rising: Array, hidden: int, decay: float, seed: int
) -> Judge:
    """Labels belong to bags, not to the pairs in them: a bag's logit is the soft maximum of its pairs'.

    The logit never falls as a column grows that `rising` marks.
    """
    rows, sizes = np.concatenate(bags), [len(bag) for bag in bags]
    starts, weights = np.cumsum([0, *sizes[:-1]]), weights / weights.sum()
    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.05)
    inputs = np.column_stack([(rows - mean) / spread, np.ones(len(rows))]).astype(np.float32)
    shape = (inputs.shape[1], hidden + 1)

    def unpack(flat: Array) -> tuple[Array, Array]:
        return flat[hidden:].reshape(shape).astype(np.float32), flat[:hidden].astype(np.float32)

    def loss(flat: Array) -> tuple[float, Array]:
        first, second = unpack(flat)
        before = inputs @ first
        after = np.tanh(before[:, :-1])
        logits = after @ second + before[:, -1]
        pooled = np.logaddexp.reduceat(logits, starts)
        chance = expit(pooled.astype(np.float64))
        right = _NOISE + (1 - 2 * _NOISE) * np.where(labels, chance, 1 - chance)
        by_bag = weights * np.where(labels, -1, 1) * (1 - 2 * _NOISE) * chance * (1 - chance) / right
        by_row = np.repeat(by_bag, sizes).astype(np.float32) * np.exp(logits - np.repeat(pooled, sizes))
        back = np.column_stack([np.outer(by_row, second) * (1 - after**2), by_row])
        decayed = np.append(flat[:-1], 0)  # but not the output's bias
        gradient = np.concatenate([by_row @ after, (inputs.T @ back).ravel()])
        return float(decay * decayed @ decayed - weights @ np.log(right)), gradient + 2 * decay * decayed

    start = np.random.default_rng(seed).normal(0, 0.1, hidden + shape[0] * shape[1])
    # With no negative weight on any path from such a column to the output.
    floors = np.where([*[rising.any()] * hidden, *np.repeat([*rising, False], hidden + 1)], 0, -np.inf)
    start = np.where(floors == 0, np.abs(start), start)
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(floors), options={"maxiter": 100}
    )
    first, second = unpack(found.x)
    scaled = first[:-1] / spread[:, None]
    return Judge(np.vstack([scaled, first[-1] - mean @ scaled]), second)


def averaged(judges: Sequence[Judge]) -> Judge:
    """The mean of several networks is one wider network."""
    direct = np.mean([judge.first[:, -1] for judge in judges], axis=0)
    first = np.column_stack([*(judge.first[:, :-1] for judge in judges), direct])
    return Judge(first, np.concatenate([judge.second for judge in judges]) / len(judges))
