"""HDBSCAN's clusters at the paper's settings, named from their centres, beside the other methods."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.study.analysis import methods
from reticent.study.analysis.leakage import Rates, leakage
from reticent.study.analysis.participant import Participant
from reticent.study.analysis.separation import NOISE, Trial, standardise, trial
from reticent.study.measures import Features
from reticent.study.profiles import PROFILES, closest

FEWEST = 2 * methods.MIN_CLUSTER_SIZE
MOST_PROFILES = 10  # With no limit, the best silhouette comes from a cluster for each distinct answer.


@dataclass(frozen=True)
class Cluster:
    name: str
    fits: bool  # whether most of its members are themselves nearest to the profile that names it
    n: int
    centre: dict[str, float]
    standardised: dict[str, float]
    slr: Rates
    members: list[str]


@dataclass(frozen=True)
class Clustering:
    n: int
    automatic: bool
    mean: dict[str, float]
    sd: dict[str, float]
    chosen: Trial
    clusters: list[Cluster]
    noise: list[str]
    best: list[Trial]  # of each method
    trials: list[Trial]


def cluster(people: Sequence[Participant]) -> tuple[Clustering, dict[str, list[Participant]]]:
    """Of people who all have features. Also gives each cluster's people, by its name."""
    features = [point for person in people if (point := person.features)]
    points = standardise(features)
    by_place = methods.hdbscan(points)
    labels = by_place[points.of_person]
    found = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels) if label != NOISE]
    centres = [Features(*np.mean([features[i] for i in members], axis=0).tolist()) for members in found]
    order = sorted(range(len(found)), key=lambda i: (PROFILES.index(closest(centres[i])), -len(found[i]), i))
    clusters, groups, seen = [], {}, Counter[str]()
    for index in order:
        members, centre, profile = found[index], centres[index], closest(centres[index])
        seen[profile.name] += 1
        name = profile.name if seen[profile.name] == 1 else f"{profile.name} {seen[profile.name]}"
        groups[name] = group = [people[i] for i in members]
        fits = 2 * sum(closest(features[i]) is profile for i in members) > len(members)
        standardised = _named(((np.array(centre) - points.mean) / points.sd).tolist())
        names = sorted(person.name for person in group)
        clusters.append(
            Cluster(name, fits, len(group), _named(centre), standardised, leakage(group).slr, names)
        )
    tried = methods.trials(points)
    clustering = Clustering(
        len(people),
        any(person.has_automatic_leak or person.concerns["choice"].coder is None for person in people),
        _named(points.mean.tolist()),
        _named(np.where(np.ptp(points.places, axis=0) > 0, points.sd, 0).tolist()),
        trial(points, by_place, "HDBSCAN", **methods.SETTINGS),
        clusters,
        sorted(people[i].name for i in np.flatnonzero(labels == NOISE).tolist()),
        _best(tried),
        tried,
    )
    return clustering, groups


def _named(values: Sequence[float]) -> dict[str, float]:
    return dict(zip(Features._fields, values, strict=True))


def _best(tried: list[Trial]) -> list[Trial]:
    def score(one: Trial) -> tuple[bool, float]:
        silhouette = -2 if one.silhouette_all is None else round(one.silhouette_all, 9)
        return one.clusters <= MOST_PROFILES, silhouette

    names = dict.fromkeys(one.method for one in tried)
    return [max((one for one in tried if one.method == name), key=score) for name in names]
