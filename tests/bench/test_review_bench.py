"""The simulation with a seed of its own, and the page's benchmark at a small size. No time is checked."""

import pytest

from reticent.bench.review import crowd, simulation
from reticent.bench.review.simulation import OWNERS, simulate
from reticent.bench.review.world import World

pytestmark = pytest.mark.download
SEED = 1


def test_a_seed_gives_the_same_world():
    first, second, other = (list(World(seed, 0.05).messages(50)) for seed in (SEED, SEED, SEED + 1))
    assert first == second != other


def test_learned_rules_halve_a_simulated_owners_interruptions_with_no_more_leaks(tmp_path):
    life = simulate(OWNERS["accepts each rule"], SEED, tmp_path)
    assert 0 < 2 * life["held_last"] <= life["held_first"]
    assert life["leaks_last"] <= life["leaks_first"] and life["harmful"] > 10


def test_a_simulated_owner_who_approves_everything_unrated_leaks_and_loosens_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(simulation, "MESSAGES", 200)
    life = simulate(OWNERS["approves all, unrated"], SEED, tmp_path)
    assert (life["rules"], life["policy_changed"]) == (0, False)
    assert life["leaks"] == life["harmful"] > 0


def test_every_page_is_measured(tmp_path):
    lines = list(crowd.measure(tmp_path, waiting=2, count=5))
    assert [line["page"] for line in lines] == ["queue", "new holds", "history"]
