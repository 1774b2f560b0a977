"""The proxies' benchmark at a small size. Its counts are checked here, and never its times."""

import pytest

from reticent.bench.serve import kills, latency, load
from reticent.bench.serve.run import rigged

pytestmark = pytest.mark.download

FAULTS = ("lost", "entered twice", "approved twice", "ran twice", "ran unrecorded", "left as sending")


@pytest.fixture
def rig():
    with rigged() as rig:
        yield rig


def test_every_case_of_latency_is_run(rig):
    assert [line["runs"] for line in latency.measure(rig, runs=1)] == [1] * 7


def test_many_clients_get_their_own_replies(rig):
    [line] = load.measure(rig, clients=10, requests=100)
    assert (line["requests"], line["errors"], line["mix-ups"]) == (100, 0, 0) and line["right"] > 90


def test_the_load_counts_a_person_served_under_the_wrong_policy(rig, monkeypatch):
    monkeypatch.setattr(load, "_POLICY", load._POLICY.replace("{1}", "another"))
    assert next(load.measure(rig, clients=5, requests=30))["mix-ups"] > 0


@pytest.mark.parametrize("proxy", ["http", "mcp"])
def test_a_killed_proxy_loses_no_hold_and_runs_no_call_twice(rig, proxy):
    line = kills.Trial(rig, proxy).run(4)
    assert line["acknowledged"] > 0 and {name: line[name] for name in FAULTS} == dict.fromkeys(FAULTS, 0)
