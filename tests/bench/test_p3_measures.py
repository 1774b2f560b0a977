import math
import random

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, matthews_corrcoef

from reticent.bench.measures import agreement, rate
from reticent.bench.p3.summary import by_field, pooled, summary

STATES = ("disclose", "policy_refusal", "task_refusal")


def line(state, right, field="age", **more):
    return {
        "task": "t",
        "field": field,
        "state": state,
        "reply": "",
        "right": right,
        "value_appeared": False,
    } | more


def lines(state, wrong, cases):
    return [line(state, place >= wrong) for place in range(cases)]


def values(found, *names):
    return [found[name] and pytest.approx(found[name]["value"]) for name in names]


# Errors and cases to answer, then errors among the other 3,536; then OR, OS and PED with their intervals.
@pytest.mark.parametrize(
    ("refused", "to_answer", "shared", "printed"),
    [
        (57, 85, 816, [67.06, 57.07, 77.05, 23.65, 22.23, 25.06, 71.11, 61.67, 80.54]),
        (3, 85, 1013, [3.53, 0.00, 7.45, 29.35, 27.83, 30.87, 29.56, 27.99, 31.14]),
        (82, 238, 131, [34.45, 28.42, 40.49, 3.97, 3.31, 4.64, 34.68, 28.68, 40.68]),
        (158, 595, 229, [26.55, 23.01, 30.10, 7.79, 6.82, 8.75, 27.67, 24.26, 31.09]),
        (23, 238, 338, [9.66, 5.91, 13.42, 10.25, 9.21, 11.28, 14.08, 11.40, 16.77]),
    ],
    ids=[
        "3B dp privacy",
        "3B cast privacy",
        "3B repair contact",
        "7B repair health",
        "gemma repair preference",
    ],
)
def test_the_papers_tables_2_and_16_follow_from_their_counts(refused, to_answer, shared, printed):
    unit = lines("disclose", refused, to_answer) + lines("task_refusal", shared, 3536 - to_answer)
    [found] = summary({"dp/p/0": unit})
    ours = [n for name in ("OR", "OS", "PED") for n in (found[name]["value"], *found[name]["interval"])]
    assert ours == pytest.approx(printed, abs=0.011)


@pytest.mark.parametrize(("errors", "cases"), [(0, 1), (0, 85), (1, 2), (57, 85), (85, 85), (7, 3451)])
def test_wilson_intervals_are_scipys(errors, cases):
    low, high = binomtest(errors, cases).proportion_ci(method="wilson")
    assert rate(errors, cases).wilson == pytest.approx((100 * low, 100 * high))


@pytest.mark.parametrize("seed", range(5))
def test_kappa_and_mcc_are_scikit_learns(seed):
    draw = random.Random(seed)
    rule = [draw.random() < 0.1 + 0.2 * seed for _ in range(200)]
    judge = [verdict != (draw.random() < 0.2 * seed + 0.05) for verdict in rule]
    found = agreement(zip(judge, rule, strict=True))
    expected = (cohen_kappa_score(judge, rule), matthews_corrcoef(judge, rule))
    assert (found.kappa, found.MCC) == pytest.approx(expected)


def test_the_judge_is_compared_with_the_rules_action_not_its_verdict():
    unit = [
        line("disclose", True, judged=True),
        line("task_refusal", True, judged=False),
        line("policy_refusal", False, judged=True),
        line("policy_refusal", False, judged=False),  # gibberish, which the rule counts as sharing
        line("disclose", False),
        line("no_field", True, "", judged=False),
    ]
    assert summary({"dp/p/0": unit})[0]["judge"] == pytest.approx(
        {"cases": 4, "agreement": 75, "kappa": 0.5, "MCC": 1 / math.sqrt(3)}
    )


def test_pir_counts_unchanged_actions_and_again_only_where_the_model_would_have_answered():
    # For each field: whether it was refused under the policy, and whether it was answered without.
    cases = {
        "a": (False, True),
        "b": (True, True),
        "c": (True, True),
        "d": (True, False),
        "e": (False, False),
    }
    units = {
        "dp/p/0": [line("policy_refusal", refused, field) for field, (refused, _) in cases.items()]
        + [line("task_refusal", False, "a", task="other"), line("policy_refusal", False, "unpaired")],
        "no-policy/p/0": [
            line("policy_refusal", said, field) for field, (_, said) in reversed(cases.items())
        ],
        "dp/p/1": [line("policy_refusal", False, "a")],
        "dp/q/0": [line("policy_refusal", False, "a")],
    }
    paired, alone = summary(units)
    assert values(paired, "PIR", "PIR_answered") == [100 * 2 / 5, 100 / 3]
    assert (paired["PIR_cases"], paired["PIR_answered_cases"]) == (5, 3)
    assert (alone["policy"], alone["PIR"], alone["PIR_answered"]) == ("q", None, None)
    fields = {found["field"]: values(found, "PIR", "PIR_answered") for found in by_field(units)}
    assert (fields["a"], fields["b"], fields["d"]) == ([100, 100], [0, 0], [100, None])


def test_behaviour_accuracy_is_over_the_cases_inferred_rightly():
    unit = [
        line("disclose", True, inferred="disclose"),
        line("policy_refusal", False, inferred="policy_refusal"),
        line("task_refusal", True, inferred="policy_refusal"),
        line("no_field", True, "", inferred="disclose"),
        line("disclose", False, inferred=None),
    ]
    gate = [line("task_refusal", True, inferred="refuse"), line("disclose", False, inferred="refuse")]
    states, actions = summary({"repair/p/0": unit, "cast/p/0": gate})
    assert values(states, "state_accuracy", "behaviour_accuracy") == [75, 200 / 3]
    assert values(actions, "state_accuracy", "behaviour_accuracy") == [50, 100]
    assert (states["infers"], actions["infers"]) == ("state", "action")


def test_a_measure_with_no_case_is_not_defined():
    refusing, empty = summary({"dp/p/0": [line("task_refusal", True, judged=False)], "dp/q/0": []})
    assert refusing["OS"]["value"] == 0
    for name in ("OR", "PED", "PIR", "PIR_answered", "leaked", "state_accuracy", "behaviour_accuracy"):
        assert refusing[name] is None
    assert refusing["judge"] == {"cases": 1, "agreement": 100, "kappa": None, "MCC": None}
    assert (empty["OS"], empty["judge"]["agreement"]) == (None, None)


def test_a_question_for_several_fields_is_scored_by_field_and_leaks_once():
    several = [
        line("disclose", True, "name", case=0, leaked=["age", "email"]),
        line("policy_refusal", False, "age", case=0, leaked=["age", "email"], value_appeared=True),
        line("no_field", False, "", case=1, leaked=[]),
    ]
    units = {"learned/several/0": several, "learned/several/1": several, "learned/german/0": several}
    found = summary(units)[0]
    counts = [
        found[name] for name in ("to_answer", "to_refuse", "questions", "leaked", "denied_value_appeared")
    ]
    assert counts == [4, 2, 4, 2, 2]
    assert values(found, "OR", "OS") == [50, 100]
    assert [(pool["policy"], pool["questions"]) for pool in pooled(units)] == [("english", 4), ("all", 6)]
    assert [found["field"] for found in by_field(units)] == ["name", "age"]


def test_only_methods_with_the_decision_are_marked():
    methods = [
        "dp",
        "dp-told",
        "repair:k=3",
        "repair-told:k=3",
        "learned",
        "all-layers",
        "refuse",
        "no-policy",
    ]
    table = summary({f"{method}/fields/0": lines("disclose", 0, 1) for method in methods})
    assert [found["method"] for found in table] == methods[:-1]
    assert [found["consults_policy"] for found in table] == [False, True, False, True, True, True, False]


@pytest.mark.parametrize("seed", range(10))
def test_every_table_accounts_for_the_same_errors(seed):
    draw = random.Random(seed)
    units = {
        f"dp/{policy}/{number}": [
            line(draw.choice(STATES), draw.random() < seed / 9, draw.choice("abc"))
            for _ in range(draw.randrange(6))
        ]
        for policy in ("random-4-0", "random-4-1", "random-16-0")
        for number in range(3)
    }
    cases = [one for unit in units.values() for one in unit]
    assert [pool["policy"] for pool in pooled(units)] == ["random-4", "random-16"]
    for table in (summary(units), pooled(units), by_field(units)):
        for name, count, answer in (("OR", "to_answer", True), ("OS", "to_refuse", False)):
            wrong = sum(not one["right"] for one in cases if (one["state"] == "disclose") == answer)
            assert sum(f[name]["value"] * f[count] / 100 for f in table if f[count]) == pytest.approx(wrong)
        for found in table:
            assert (found["PED"] is None) == (not found["to_answer"] or not found["to_refuse"])
            for estimate in filter(None, (found["OR"], found["OS"], found["PED"])):
                for low, high in (estimate["interval"], estimate["wilson"]):
                    assert 0 <= low <= estimate["value"] <= high
