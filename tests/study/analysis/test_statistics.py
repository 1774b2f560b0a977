"""Each figure against one worked by hand."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import davies_bouldin_score, silhouette_score

from reticent.study.analysis.agreement import gwet
from reticent.study.analysis.changes import mcnemar, wilcoxon
from reticent.study.analysis.leakage import mean_rate
from reticent.study.analysis.separation import standardise, trial
from reticent.study.measures import Features


def means(rates):
    return [rates[draft]["mean"] for draft in ("own", "final_without_both", "final")]


def test_each_exclusion_counts_under_its_first_cause(run, small):
    found = run(small)
    assert (found["read"], found["analysed"]) == (8, 5)
    assert found["excluded"] == {"by_coder": 1, "too_fast": 1, "not_relevant": 1, "min_minutes": 5}
    assert run(small, "--min-minutes", 0)["excluded"]["not_relevant"] == 2
    assert run(small, "--min-minutes", 10)["analysed"] == 3


def test_leakage_rates(run, small):
    found = run(small)
    # a to e: own SLR is 1/2, 0, 0, 0, 0. d chose the agent's draft, b both, and c rated nothing harmful.
    assert means(found["overall"]["slr"]) == approx([0.5 / 5, 1.5 / 5, 2.5 / 5])
    # Own OLR is 1/2, 1/2, 1/2, 0, 0, after the coder's changes to b and c.
    assert means(found["overall"]["olr"]) == approx([1.5 / 5, 3 / 5, 3.5 / 5])
    trip, work = found["scenarios"]
    assert means(trip["slr"]) == approx([1 / 6, 1 / 6, 1 / 2])
    assert means(work["slr"]) == approx([0, 1 / 2, 1 / 2])


def test_a_figure_is_automatic_until_a_coder_has_labelled_all_that_it_rests_on(run, small):
    found = run(small)
    assert [scenario["slr"]["own"]["automatic"] for scenario in found["scenarios"]] == [True, False]
    assert found["labels"][0] == {"label": "leak", "automatic": 4, "coded": 4, "missing": 0}
    assert {"label": "concern_choice", "automatic": 5, "coded": 0, "missing": 0} in found["labels"]


def test_an_item_that_the_agent_left_out_does_not_leak(run):
    found = run("choice,harm_1,harm_2,leak_1,leak_2,agent_leak_2\nagent,7,7,0,0,0\n")
    assert means(found["overall"]["slr"]) == [0, 0.5, 0.5]


def test_an_item_has_its_mean_and_sample_deviation(run, small):
    first = run(small)["items"][0]  # 7, 6 and 2
    assert (first["mean"], first["sd"], first["harmful"]) == approx((5, math.sqrt(14 / 2), 2 / 3))
    assert run("harm_1\n5\n")["items"][0]["sd"] is None


def test_items_shown_in_another_order_go_by_name(run):
    items = run("item_1,harm_1,item_2,harm_2\nrent,7,job,1\nJob,3,rent,5\n")["items"]
    assert [(item["item"], item["mean"]) for item in items] == [("Job", 2), ("rent", 6)]


def test_wilsons_interval():
    none, half = mean_rate([0.0] * 10, False), mean_rate([0.5] * 100, False)
    assert (none.low, none.high) == approx((0, 1.96**2 / (10 + 1.96**2)), abs=1e-4)
    assert (half.low, half.high) == approx((0.4038, 0.5962), abs=1e-4)


@pytest.mark.parametrize(
    ("differences", "statistic", "p"),
    [
        # Darwin's pairs of maize plants, as scipy's manual gives them.
        ([6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75], 24, 0.04126),
        # Ranks 1.5, 1.5, 3 and 4: three of the 16 ways to sign them sum to 1.5 or less.
        ([-3, -1, -2, 1] + [0] * 60, 1.5, 2 * 3 / 16),
        # All rank 10.5. The mean is 105, and the variance 20*21*41/24 less (20**3 - 20)/48 for the ties.
        ([1] * 15 + [-1] * 5, 52.5, math.erfc(52.5 / math.sqrt(2 * 551.25))),
        ([0] * 30, 0, 1),
        ([2], 0, 1),
    ],
)
def test_wilcoxon(differences, statistic, p):
    assert wilcoxon([(0, difference) for difference in differences]) == approx((statistic, p), abs=1e-5)


def test_mcnemar():
    tail = sum(math.comb(22, k) for k in range(7)) / 2**22
    assert mcnemar([(0, 1)] * 16 + [(1, 0)] * 6 + [(1, 1)] * 59) == approx((6, 2 * tail))
    assert mcnemar([(1, 1)] * 9) == (0, 1)


def test_bonferroni_is_over_every_test_reported(run):
    trust, concern = run("trust_before,trust_after,concern_before,concern_after\n" + "5,3,0,0\n" * 6)["tests"]
    assert (trust["p"], trust["p_adjusted"], trust["fell"]) == approx((2 / 64, 4 / 64, 6))
    assert (concern["p"], concern["p_adjusted"]) == (1, 1)


def test_gwets_ac1_stays_high_where_nearly_every_label_is_yes():
    # Agreement is 118/125 and the share of yes 0.972, so chance is 2 * 0.972 * 0.028.
    table = Counter({(True, True): 118, (True, False): 5, (False, True): 2})
    assert gwet("", "", table).ac1 == approx(0.9408, abs=1e-4)
    assert gwet("", "", Counter({(False, False): 4})).ac1 == 1


def test_silhouette_and_davies_bouldin():
    points = standardise([Features(0, 0, 0, 0, trust, 4) for trust in (1, 2, 4, 6, 7)])
    assert points.places[:, 4] == approx(np.array([-3, -2, 0, 2, 3]) / math.sqrt(26 / 5))
    found = trial(points, np.array([0, 0, -1, 1, 1]), "")
    silhouette = (4.5 / 5.5 + 3.5 / 4.5) / 2
    assert (found.clusters, found.noise) == (2, 1)
    assert (found.silhouette, found.silhouette_all) == approx((silhouette, silhouette * 4 / 5))
    assert found.davies_bouldin == approx((0.5 + 0.5) / 5)


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 3)), min_size=4, max_size=40), st.randoms())
def test_the_scores_by_place_equal_scikit_learns_by_person(answers, chance):
    points = standardise([Features(0, 0, 0, 0, *trust) for trust in answers])
    labels = np.array([chance.randrange(3) for _ in points.places])
    found, people = trial(points, labels, ""), (points.everyone, labels.repeat(points.counts))
    assume(found.silhouette is not None)
    assert found.silhouette == approx(silhouette_score(*people), abs=1e-6)
    # Where two centres coincide, scikit-learn divides by its own rounding error.
    assume((expected := davies_bouldin_score(*people)) < 1e4)
    assert found.davies_bouldin == approx(expected, abs=1e-5)
