"""People as points, and how well a clustering separates them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.preprocessing import StandardScaler

from reticent.study.measures import Features

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
NOISE = -1


@dataclass(frozen=True)
class Points:
    """The distinct answers, sorted, so that row order cannot matter. There are at most 588 of them."""

    places: Floats  # standardised
    counts: Integers  # of people at each place
    of_person: Integers
    mean: Floats
    sd: Floats  # 1 for a feature that never varies
    distances: Floats

    @property
    def everyone(self) -> Floats:
        return np.repeat(self.places, self.counts, axis=0)

    def by_place(self, labels: Integers) -> Integers:
        """From labels of `everyone`. People who answered alike stay together, however ties were broken."""
        return labels[np.cumsum(self.counts) - 1]


def standardise(features: Sequence[Features]) -> Points:
    raw, of_person, counts = np.unique(np.array(features), axis=0, return_inverse=True, return_counts=True)
    scaler = StandardScaler().fit(np.repeat(raw, counts, axis=0))
    places = scaler.transform(raw)
    return Points(places, counts, of_person.ravel(), scaler.mean_, scaler.scale_, cdist(places, places))


@dataclass(frozen=True)
class Trial:
    """One method at one setting. The scores are None with fewer than two clusters."""

    method: str
    parameters: dict[str, float | str]
    clusters: int
    noise: int
    silhouette: float | None  # without the noise
    silhouette_all: float | None  # with each noise point as 0, so that leaving people out does not pay
    davies_bouldin: float | None  # without the noise


def trial(points: Points, labels: Integers, method: str, **parameters: float | str) -> Trial:
    inside = labels != NOISE
    labels, counts, noise = labels[inside], points.counts[inside], int(points.counts[~inside].sum())
    clusters = len(np.unique(labels))
    if not 2 <= clusters < counts.sum():
        return Trial(method, parameters, clusters, noise, None, None, None)
    score = silhouette(points.distances[np.ix_(inside, inside)], counts, labels)
    index = davies_bouldin(points.places[inside], counts, labels)
    share = float(counts.sum() / points.counts.sum())
    return Trial(method, parameters, clusters, noise, score, score * share, index)


def silhouette(distances: Floats, counts: Integers, labels: Integers) -> float:
    """The mean over people, worked out once for each place: over people it would take quadratic time."""
    own = labels[:, None] == np.unique(labels)
    members = own * counts[:, None]
    totals, sizes = distances @ members, members.sum(axis=0)
    others = own @ sizes - 1
    within = totals[own] / np.maximum(others, 1)
    nearest = np.where(own, np.inf, totals / sizes).min(axis=1)
    return float(np.average((others > 0) * (nearest - within) / np.maximum(within, nearest), weights=counts))


def davies_bouldin(places: Floats, counts: Integers, labels: Integers) -> float:
    """For all clusters at once: scikit-learn's loop over them would be most of the analysis's time."""
    members = (labels[:, None] == np.unique(labels)) * counts[:, None]
    shares = members / members.sum(axis=0)
    centres = shares.T @ places
    spreads, apart = (shares * cdist(places, centres)).sum(axis=0), cdist(centres, centres)
    return float(((spreads[:, None] + spreads) / np.where(apart > 1e-9, apart, np.inf)).max(axis=1).mean())
