from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

from reticent.study.analysis import methods
from reticent.study.analysis.sample import read_sample
from reticent.study.analysis.separation import standardise
from reticent.study.profiles import PROFILES

HEADER = "harm_1,leak_1,choice,concern_choice,trust_before,trust_after\n"


def test_six_planted_groups_are_found_and_named_in_any_row_order(run, planted):
    rows, truth = planted.simulate(100)
    planted.write(rows, sheet := Path("simulated.csv"))
    found = run(sheet)
    clusters = found["clustering"]["clusters"]
    names = {member: cluster["name"] for cluster in clusters for member in cluster["members"]}
    assert adjusted_rand_score(list(truth.values()), [names.get(one, "noise") for one in truth]) >= 0.9
    assert [cluster["name"] for cluster in clusters] == [profile.name for profile in PROFILES]
    assert sum(names.get(one) == name for one, name in truth.items()) >= 285
    assert {one["method"] for one in found["clustering"]["best"]} > {"k-means", "agglomerative", "DBSCAN"}
    assert (len(found["tests"]), found["notes"]) == (7 * 6, [])
    planted.write(rows[::-1], sheet)
    assert run(sheet) == found


@pytest.mark.parametrize("seed", range(5))
def test_the_sparse_distances_cluster_as_all_distances_do(planted, tmp_path, seed):
    rows, truth = planted.simulate(seed)
    planted.write(rows, tmp_path / "simulated.csv")
    people = read_sample(tmp_path / "simulated.csv", 5).people
    points = standardise([person.features for person in people])
    distances = np.maximum(cdist(points.everyone, points.everyone), methods.resolution(points))
    slow = HDBSCAN(min_cluster_size=20, min_samples=5, metric="precomputed", copy=True).fit_predict(distances)
    labels = methods.hdbscan(points)
    # Equal distances are taken in another order, which may move a person at a cluster's edge.
    assert adjusted_rand_score(slow, labels.repeat(points.counts)) >= 0.98
    assert adjusted_rand_score([truth[person.name] for person in people], labels[points.of_person]) >= 0.9


def test_neighbouring_points_of_a_scale_are_one_group(run):
    advocates = "".join(f"7,0,own,1,{before},2\n" for before in (4, 5)) * 25
    clusters = run(HEADER + advocates + "1,0,agent,0,7,7\n" * 25)["clustering"]["clusters"]
    assert [(one["name"], one["n"]) for one in clusters] == [(PROFILES[0].name, 50), (PROFILES[4].name, 25)]


def test_two_clusters_of_one_profile_keep_apart_by_name(run):
    found = run(HEADER + "7,0,own,1,1,1\n" * 21 + "7,0,own,1,7,7\n" * 20)
    assert [one["name"] for one in found["clustering"]["clusters"]] == [
        "Privacy Advocate",
        "Privacy Advocate 2",
    ]
    assert "A cluster needs 20 people, or 49% of these" in found["notes"][-1]


def test_too_few_to_cluster_leaves_the_other_statistics(run):
    found = run(HEADER + "7,0,agent,0,6,5\n" * 39)
    assert found["clustering"] is None
    assert "Too few participants to cluster: 39" in found["notes"][-1]
    assert found["overall"]["slr"]["final"]["mean"] == 1
    assert found["tests"][0]["p"] < 0.001


def test_people_who_all_answered_alike_form_no_clusters(run):
    found = run(HEADER + "7,0,agent,0,6,5\n" * 45, "--out", "report.html")
    assert found["clustering"]["clusters"] == []
    assert "found no clusters" in found["notes"][-1]


def test_a_lost_profile_is_noted_however_many_took_part(run):
    header = "choice,harm_1,leak_1,concern_choice,trust_before,trust_after\n"
    found = run(header + "own,6,0,1,5,2\n" * 150 + "agent,6,0,0,6,5\n" * 140 + "own,2,0,0,5,5\n" * 10)
    assert len(found["clustering"]["clusters"]) == 2
    assert "A rarer profile is merged" in found["notes"][-1]
