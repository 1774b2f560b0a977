"""Approved calls go once, whatever becomes of the processes."""

import psutil
import pytest
from server.mcp_rig import ASKED, HARMLESS, review_id, rig, until

__all__ = ["rig"]
pytestmark = pytest.mark.download


def test_calls_approved_while_no_proxy_ran_go_once_at_the_next_start_of_two(rig):
    first = rig.wire().greet()
    reviews = [review_id(first.mail(f"{ASKED} Table {number}.")) for number in range(6)]
    child = psutil.Process(first.ask("environment")["result"]["pid"])
    assert (first.leave(), child.is_running()) == (0, False)
    for review in reviews:
        rig.approve(review)
    for wire in [rig.wire(), rig.wire()]:
        wire.greet()
    for review in reviews:
        rig.reaches(review, "sent")
    bodies = [call["arguments"]["body"] for call in rig.calls()]
    assert len(bodies) == len(set(bodies)) == 6


def test_a_call_cut_off_by_the_death_of_either_process_is_unknown_and_not_sent_again(rig):
    def delivering(script, ending):
        wire, sent = rig.wire().greet(), len(rig.calls())
        rig.script_mail(script)
        rig.approve(review := review_id(wire.mail(f"{ASKED} Table {sent}.")))
        until(lambda: len(rig.calls()) > sent)
        ending(wire.process)
        status = wire.process.wait(60)
        assert rig.store.holds.get(review).state == "unknown"
        return status

    assert delivering({"hang": True}, lambda proxy: proxy.kill()) == -9
    assert delivering({"hang": True}, lambda proxy: proxy.terminate()) == 0
    assert delivering({"die": True}, lambda proxy: None) == 3
    last = rig.wire().greet()
    assert last.mail(f"{ASKED} Table 0.")["result"]["_meta"]["reticent/state"] == "unknown"
    assert len(rig.calls()) == 3
    assert "may or may not have run" in last.call("read", {"die": True})["error"]["message"]


def test_what_is_approved_goes_before_the_proxy_follows_its_client_out(rig):
    wire = rig.wire().greet()
    rig.approve(review := review_id(wire.mail(ASKED)))
    assert wire.leave() == 0
    assert (rig.store.holds.get(review).state, len(rig.calls())) == ("sent", 1)


def test_the_proxy_of_a_removed_person_runs_nothing_more(rig):
    wire = rig.wire("--observe").greet()
    rig.store.people.remove(rig.person)
    for answer in (wire.mail(HARMLESS), wire.call("read"), wire.ask("resources/read", uri="notes://1")):
        assert "was removed" in answer["error"]["message"]
    assert [entry for entry in rig.entries() if "/" in entry["method"]][1:] == []
