"""The four ways to cluster, each over a range of its parameters."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_matrix
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from threadpoolctl import threadpool_limits

from reticent.study.analysis.separation import Integers, Points, Trial, trial
from reticent.study.measures import Features

MIN_SAMPLES, MIN_CLUSTER_SIZE = 5, 20
SETTINGS = {"min_samples": MIN_SAMPLES, "min_cluster_size": MIN_CLUSTER_SIZE}
MOST_CLUSTERS = 30


def resolution(points: Points) -> float:
    """One point on the coarser of the two trust scales, standardised; and at most one standard deviation."""
    scales = Features(*points.sd)
    return 1 / max(1.0, min(scales.trust_before, scales.trust_after))


def hdbscan(points: Points, min_samples: int = MIN_SAMPLES, size: int = MIN_CLUSTER_SIZE) -> Integers:
    """scikit-learn's `min_samples` counts the point itself.

    Answers lie on a grid. HDBSCAN takes equal ones for infinite density and the space between two points of
    a scale for a gap, and so cuts a group into stripes. Here no distance is less than `resolution`.
    """
    model = HDBSCAN(min_cluster_size=size, min_samples=min_samples, metric="precomputed", copy=True)
    return points.by_place(model.fit_predict(_neighbours(points, min_samples)))


def _neighbours(points: Points, count: int) -> csr_matrix:
    """The distances that HDBSCAN needs: to each person's nearest, and between one person of each place."""
    place = np.repeat(np.arange(len(points.counts)), points.counts)
    firsts = np.cumsum(points.counts) - points.counts
    nearest = np.array([np.argsort(row[place], kind="stable")[:count] for row in points.distances])
    everyone = np.arange(len(place))
    rows = np.concatenate([everyone, everyone.repeat(count), firsts.repeat(len(firsts))])
    columns = np.concatenate([everyone, nearest[place].ravel(), np.tile(firsts, len(firsts))])
    edges = csr_matrix((np.ones(len(rows)), (rows, columns)))
    graph = (edges + edges.T).tocoo()
    graph.data = np.maximum(points.distances[place[graph.row], place[graph.col]], resolution(points))
    return graph.tocsr()


def trials(points: Points) -> list[Trial]:
    with threadpool_limits(1):  # Threads would change the order of sums, and gain nothing on so little.
        return list(_trials(points))


def _trials(points: Points) -> Iterator[Trial]:
    for samples, size in product((5, 10, 15), (10, 15, 20, 25, 30)):
        yield trial(
            points, hdbscan(points, samples, size), "HDBSCAN", min_samples=samples, min_cluster_size=size
        )
    raw = HDBSCAN(min_cluster_size=MIN_CLUSTER_SIZE, min_samples=MIN_SAMPLES, copy=True)
    yield trial(points, points.by_place(raw.fit_predict(points.everyone)), "HDBSCAN, no floor", **SETTINGS)
    counts = range(2, min(MOST_CLUSTERS, len(points.places)) + 1)
    for k in counts:
        model = KMeans(k, n_init=10, random_state=0)
        yield trial(points, model.fit_predict(points.places, sample_weight=points.counts), "k-means", k=k)
    for link in ("ward", "average", "complete", "single"):
        tree = linkage(points.everyone, link)
        for k in counts:
            labels = points.by_place(fcluster(tree, k, "maxclust"))
            yield trial(points, labels, "agglomerative", linkage=link, k=k)
    for eps, samples in product(np.arange(1, 11) / 4, (5, 7, 10, 14, 18)):
        model = DBSCAN(eps, min_samples=samples, metric="precomputed")
        labels = model.fit_predict(points.distances, sample_weight=points.counts)
        yield trial(points, labels, "DBSCAN", eps=float(eps), min_samples=samples)
