import json

import pytest
from reviewing import ASKING, DAY, DENIED, HARMLESS, POLICY, mail, pass_time

from reticent.review import samples
from reticent.review.concerns import concerns_of
from reticent.review.desk import Desk
from reticent.review.gate import Gate
from reticent.review.learning import Learner
from reticent.review.tally import Share, Tally

pytestmark = pytest.mark.download


@pytest.fixture
def gate(store, policy_file):
    return Gate(store, store.people.add("ada", policy_file))


def test_the_figures_of_a_history_match_a_count_by_hand(gate, monkeypatch):
    desk, tally = Desk(gate), Tally(gate.store.database, gate.person.id)
    assert (tally.objective().percent, tally.subjective(), tally.weeks()) == ("\u2013", Share(0, 0), {})
    for body in (HARMLESS, "Yours, Ada Quill", DENIED):
        gate.submit(mail(body), "check", ())
    pass_time(monkeypatch, 8 * DAY)
    for number, (harm, verb) in enumerate(
        [(2, "send"), (6, "send"), (7, "safer"), (5, "reject"), (4, "wait")]
    ):
        hold = gate.submit(mail(f"{ASKING} See {number}.", "kim@else.example"), "check", ()).hold
        [concern] = concerns_of(gate.standing.policy, hold.case)
        Learner(gate).rate(hold.id, [(concern.disclosure, harm)], kept=verb == "send")
        if verb != "wait":
            desk.reject(hold) if verb == "reject" else desk.approve(hold, safer=verb == "safer")
    assert (tally.objective(), tally.subjective()) == (Share(2, 4), Share(1, 3))
    assert tally.weeks() == {0: {"hold": 5}, 1: {"pass": 2, "block": 1}}
    assert [(to, r.went, r.stopped, r.told, r.withheld) for to, r in tally.recipients()] == [
        ("kim@else.example", 3, 1, {"phone_number": 2}, {"phone_number": 2}),
        ("sam@work.example", 2, 1, {"name": 1}, {"passport_number": 1}),
    ]
    other = Tally(gate.store.database, gate.store.people.add("bo", "privacy-max").id)
    assert (other.objective(), other.subjective(), other.recipients()) == (Share(0, 0), Share(0, 0), [])


def test_a_level_of_delegation_is_not_something_that_went(gate, policy_file):
    policy_file.write_text(POLICY + '[oversight]\ndelegation = "AAH"\n')
    Desk(gate).approve(gate.submit(mail(HARMLESS), "check", ()).hold)
    [(_, received)] = Tally(gate.store.database, gate.person.id).recipients()
    assert (received.went, received.told, received.withheld) == (1, {}, {})


def test_passed_text_is_kept_only_when_the_policy_asks_and_only_for_a_time(gate, policy_file, monkeypatch):
    def stored():
        return json.dumps(gate.store.export(gate.person))

    gate.submit(mail(HARMLESS), "check", ())
    assert HARMLESS not in stored()
    policy_file.write_text(POLICY + "[oversight]\nsample = 1\n")
    monkeypatch.setattr(samples, "MAX_SAMPLES", 2)
    for body in ("First.", "Second.", DENIED, HARMLESS):
        gate.submit(mail(body), "check", ())
    assert [sample.content["body"] for sample in gate.store.samples.find(gate.person.id)] == [
        HARMLESS,
        "Second.",
    ]
    pass_time(monkeypatch, 8 * DAY)
    gate.store.sweep()
    assert HARMLESS not in stored() and gate.store.samples.count(gate.person.id) == 0


def test_erasing_takes_ratings_and_samples_too(gate, policy_file):
    policy_file.write_text(POLICY + "[oversight]\nsample = 1\n")
    gate.submit(mail(HARMLESS), "check", ())
    Learner(gate).mark("sa_1", HARMLESS, [], "starts at ten", "", kept=True)
    assert [len(gate.store.export(gate.person)[kind]) for kind in ("ratings", "samples")] == [1, 1]
    gate.store.erase(gate.person)
    assert [gate.store.export(gate.person)[kind] for kind in ("ratings", "samples")] == [[], []]
