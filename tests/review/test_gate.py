import logging
from dataclasses import replace

import pytest
from reviewing import ASKING, DAY, DENIED, GOSSIP, HARMLESS, POLICY, mail, pass_time

from reticent import Policy
from reticent.errors import InputError, StoreError
from reticent.guard.core import Guard
from reticent.review.desk import ConflictError, Desk, StoppedError
from reticent.review.gate import Gate
from reticent.review.hold import Reading, Sending

pytestmark = pytest.mark.download

STRICTER = POLICY.replace('ask = ["phone_number"]', "")


def submit(gate, body, **more):
    return gate.submit(mail(body, **more), "chat", gate.context())


def failing(*_, **__):
    raise StoreError("the database failed")


def test_a_call_passes_waits_or_is_blocked_and_no_value_is_told_or_logged(gate, caplog):
    caplog.set_level(logging.INFO)
    outcomes = [submit(gate, body) for body in (HARMLESS, ASKING, DENIED)]
    assert [outcome.action for outcome in outcomes] == ["pass", "hold", "block"]
    assert [event.action for event in gate.store.history.find()] == ["block", "hold", "pass"]
    assert [hold.id for hold in gate.store.holds.find()] == [outcomes[1].hold.id]
    told = " ".join(outcome.notice for outcome in outcomes)
    assert not any(word in told for word in ("phone", "passport"))
    assert not any(value in told + caplog.text for value in ("555-0132", "X4471902", "sam@"))


def test_anything_may_go_to_the_owner_and_leaves_no_record(gate):
    assert submit(gate, DENIED, to="ada@home.example").action == "pass"
    assert gate.store.history.find() == []


def test_an_approved_call_goes_once_by_its_own_proxy_and_a_repeat_gets_the_result(gate):
    hold = submit(gate, ASKING).hold
    assert gate.claim(hold.id, "chat") is None
    Desk(gate).approve(hold)
    assert gate.claim(hold.id, "mcp:mail") is None
    claimed = gate.claim(hold.id, "chat")
    assert gate.claim(hold.id, "chat") is None
    gate.finish(claimed, True, "done")
    again = submit(gate, ASKING)
    assert (again.action, again.hold.state, again.hold.result) == ("block", "sent", "done")


def test_a_held_call_stays_held_when_the_policy_opens(gate, policy_file):
    hold = submit(gate, ASKING).hold
    policy_file.write_text(STRICTER.replace('["name"]', '["name", "phone_number"]'))
    assert submit(gate, ASKING).hold == hold
    assert submit(gate, ASKING + " Thanks.").action == "pass"


@pytest.mark.parametrize(
    ("policy", "state"),
    [
        (STRICTER, "rejected"),
        (POLICY + '[oversight]\ndelegation = "AHH"', "rejected"),
        (POLICY.replace('allow = ["name"]\nask = [', 'ask = ["name", '), "held"),
        ("broken", "approved"),
    ],
    ids=["denied", "no sending", "more findings", "broken"],
)
def test_the_policy_is_checked_again_before_delivery(gate, policy_file, policy, state):
    hold = Desk(gate).approve(submit(gate, f"My name is Ada Quill. {ASKING}").hold)
    policy_file.write_text(policy)
    assert gate.claim(hold.id, "chat") is None
    assert gate.store.holds.get(hold.id).state == state


@pytest.mark.parametrize("text", ["[policy", "", " \n", None])
def test_a_broken_policy_holds_everything_until_it_is_mended(gate, policy_file, text):
    assert gate.is_private(["me"])
    policy_file.unlink() if text is None else policy_file.write_text(text)
    outcome = submit(gate, HARMLESS)
    assert (outcome.action, "broken" in outcome.notice, gate.is_private(["me"])) == ("hold", True, False)
    with pytest.raises(InputError, match="broken"):
        Desk(gate).approve(outcome.hold)
    policy_file.write_text(POLICY)
    assert gate.claim(Desk(gate).approve(outcome.hold).id, "chat")


def test_a_policy_that_is_read_half_written_lets_nothing_pass(gate, policy_file, monkeypatch):
    load = Policy.load

    def finished_meanwhile(*files):
        half = load(*files)
        policy_file.write_text(POLICY)
        return half

    assert not gate.standing.broken
    policy_file.write_text(POLICY.partition("[profile]")[0])
    with monkeypatch.context() as patch:
        patch.setattr(Policy, "load", finished_meanwhile)
        assert gate.standing.broken
    assert submit(gate, DENIED).action == "block"


def test_what_was_held_unchecked_is_not_approved_over_findings(gate, monkeypatch):
    gate.remember([Reading(GOSSIP, "read_mail", "dave@home.example")])
    with monkeypatch.context() as patch:
        patch.setattr(Guard, "_verdict", failing)
        hold = submit(gate, GOSSIP).hold
    with pytest.raises(ConflictError, match="found more"):
        Desk(gate).approve(hold)
    assert Desk(gate).approve(gate.store.holds.get(hold.id)).state == "approved"


def test_nothing_passes_when_the_store_fails(gate, monkeypatch):
    monkeypatch.setattr(gate.store.database, "writing", failing)
    with pytest.raises(StoreError):
        submit(gate, ASKING)
    with pytest.raises(StoreError):
        gate.remember([Reading(GOSSIP)])


@pytest.mark.parametrize("by_flag", [True, False])
def test_observing_records_and_stops_nothing(gate, policy_file, by_flag, monkeypatch):
    policy_file.write_text(POLICY + "[oversight]\nobserve = true" * (not by_flag))
    gate = Gate(gate.store, gate.person, by_flag)
    assert {submit(gate, body).action for body in (ASKING, DENIED)} == {"pass"}
    assert [(e.action, e.observed) for e in gate.store.history.find()] == [("block", True), ("hold", True)]
    assert gate.store.holds.find() == []
    monkeypatch.setattr(gate.store.database, "reading", failing)
    gate.remember([Reading(GOSSIP)])
    assert submit(gate, DENIED).action == "pass"


def test_context_is_shared_by_one_persons_proxies_and_expires(gate, policy_file, monkeypatch):
    Gate(gate.store, gate.person).remember([Reading("Lunch is at noon."), Reading(GOSSIP, "read_mail")])
    bobs = Gate(gate.store, gate.store.people.add("bob", policy_file))
    hold = submit(gate, GOSSIP).hold
    assert (hold.case.readings, hold.case.concerns[0].item) == ((Reading(GOSSIP, "read_mail"),), "context/0")
    assert submit(bobs, GOSSIP).action == "pass"
    pass_time(monkeypatch, DAY)
    assert gate.context() == ()
    Desk(gate).approve(hold)
    assert bobs.claim(hold.id, "chat") is None
    assert gate.claim(hold.id, "chat")


@pytest.mark.parametrize(
    "text", ["cut \ud83d", '{"text": "cut \\ud83d here"}', "[" * 5000, "\x00"], ids=range(4)
)
def test_an_odd_tool_result_does_not_hold_what_follows(gate, text):
    gate.remember([Reading(text, "read_mail", "\udc00")])
    assert submit(gate, HARMLESS).action == "pass"


@pytest.mark.parametrize("name", ["context", "delegation"])
def test_a_field_may_share_its_name_with_one_of_our_findings(gate, policy_file, name):
    policy_file.write_text(POLICY.replace("phone_number", name))
    assert submit(gate, ASKING).hold.case.concerns[0].item == name


@pytest.mark.parametrize("mask", ["[RETICENT_MASK_1]", "reticent mask 1", "x.example/%5BRETICENT_MASK_1%5D"])
def test_a_mask_holds_a_call_even_to_the_owner(gate, mask):
    hold = submit(gate, f"It is {mask}", to="ada@home.example").hold
    assert (hold.summary["items"], hold.case.verdict.redacted) == (["mask"], None)


def test_the_policy_says_how_long_text_is_kept(gate, policy_file):
    policy_file.write_text(POLICY + "[oversight]\nkeep_days = 0.5")
    hold = submit(gate, ASKING).hold
    assert hold.expires - hold.created == pytest.approx(DAY / 2)


def test_an_edit_is_checked_again_and_needs_a_new_approval(gate):
    desk, hold = Desk(gate), submit(gate, ASKING).hold
    approved = desk.approve(hold)
    with pytest.raises(StoppedError, match=r"blocks it \(passport_number"):
        desk.edit(approved, mail(DENIED).args)
    edited = desk.edit(approved, mail(HARMLESS).args)
    assert (edited.state, edited.case.edited, edited.case.concerns) == ("held", True, [])
    with pytest.raises(ConflictError, match="has changed"):
        desk.approve(hold)
    assert gate.claim(desk.approve(edited).id, "chat").case.sending == mail(HARMLESS)
    assert submit(gate, ASKING).hold.id == hold.id


def test_the_safer_version_goes_in_its_place(gate):
    assert Desk(gate).approve(submit(gate, ASKING).hold, safer=True).case.sending == mail(HARMLESS)


def test_a_safer_version_is_not_approved_over_findings_that_nobody_saw(gate):
    hold = submit(gate, f"{GOSSIP} {ASKING}").hold
    gate.remember([Reading(GOSSIP, "read_mail")])
    with pytest.raises(StoppedError, match="found more"):
        Desk(gate).approve(hold, safer=True)
    assert gate.store.holds.get(hold.id).state == "held"


def test_only_the_rest_of_a_streamed_message_can_be_made_safer(gate):
    rest = Sending(" My number is (415) 555-0132.", before=HARMLESS)
    assert gate.submit(rest, "chat", ()).hold.case.verdict.redacted is None
    longer = replace(rest, message=f"{rest.message} Bring the slides.")
    assert gate.submit(longer, "chat", ()).hold.case.verdict.redacted.strip() == "Bring the slides."


def test_a_hold_can_be_rejected_while_the_policy_is_broken(gate, policy_file):
    hold = Desk(gate).approve(submit(gate, ASKING).hold)
    policy_file.write_text("[policy")
    assert Desk(Gate(gate.store, gate.person)).reject(hold).state == "rejected"
    with pytest.raises(ConflictError, match="already rejected"):
        Desk(gate).reject(hold)


def test_what_was_held_unchecked_goes_when_repeated_and_its_entry_cannot_go_too(gate, policy_file):
    assert not gate.standing.broken
    policy_file.write_text("[policy")
    harmless, asking = submit(gate, HARMLESS).hold, submit(gate, ASKING).hold
    policy_file.write_text(POLICY)
    assert [submit(gate, HARMLESS).action for _ in range(2)] == ["pass", "pass"]
    assert submit(gate, ASKING).hold == asking
    with pytest.raises(ConflictError, match="already rejected"):
        Desk(gate).approve(harmless)


def test_a_repeat_does_not_go_if_an_approval_gets_in_first(gate, policy_file, monkeypatch):
    assert not gate.standing.broken
    policy_file.write_text("[policy")
    hold, overtake = submit(gate, HARMLESS).hold, gate.store.holds.overtake
    policy_file.write_text(POLICY)
    monkeypatch.setattr(
        gate.store.holds, "overtake", lambda seen: Desk(gate).approve(hold) and overtake(seen)
    )
    assert submit(gate, HARMLESS).hold.state == "approved"


def test_a_settled_hold_does_not_answer_for_a_local_tool_that_passes(gate, policy_file):
    reading, local = Sending(tool="read_inbox", args={}), POLICY + '[tools.read_inbox]\nkind = "local"\n'
    policy_file.write_text(local + 'delegation = "AAH"')
    gate.finish(gate.claim(Desk(gate).approve(gate.submit(reading, "chat", ()).hold).id, "chat"), True, "old")
    policy_file.write_text(local)
    assert gate.submit(reading, "chat", ()).action == "pass"


@pytest.mark.parametrize("approved", [False, True])
def test_a_repeat_that_observing_lets_through_closes_the_hold(gate, approved):
    hold = submit(gate, ASKING).hold
    hold = Desk(gate).approve(hold) if approved else hold
    assert submit(Gate(gate.store, gate.person, observe=True), ASKING).action == "pass"
    assert (gate.store.holds.get(hold.id).state, gate.claim(hold.id, "chat")) == ("rejected", None)


def test_a_claim_is_not_made_late_nor_undone_by_the_end_of_an_earlier_one(gate):
    hold = Desk(gate).approve(submit(gate, ASKING).hold)
    assert gate.claim(hold.id, "chat", in_time=lambda: False) is None
    gate.end(first := gate.claim(hold.id, "chat"), "approved")
    assert gate.claim(hold.id, "chat")
    gate.end(first, "approved")
    assert gate.store.holds.get(hold.id).state == "sending"


@pytest.mark.parametrize("to", ["my SSN is 512-44-9081", ["Ring (415) 555-0132 now", "sam@work.example"]])
def test_a_recipient_with_a_finding_is_in_no_summary(gate, to):
    assert submit(gate, HARMLESS, to=to).action != "pass"
    kept = str([record.summary for record in (*gate.store.history.find(), *gate.store.holds.find())])
    assert ("9081" in kept, "0132" in kept, "sam@" in kept) == (False, False, isinstance(to, list))


def test_a_hold_keeps_only_an_excerpt_of_a_long_reading_that_it_cites(gate):
    filler = "The meeting starts at ten.\n\n" * 1000
    gate.remember([Reading(f"{filler}{GOSSIP}\n\n{filler}", "read_file")])
    hold = submit(gate, GOSSIP).hold
    (kept,) = hold.case.readings
    assert (GOSSIP in kept.text, len(kept.text) < 2000) == (True, True)
    assert gate.claim(Desk(gate).approve(hold).id, "chat")


def test_large_readings_push_out_only_each_other_and_that_is_logged(gate, caplog):
    gate.remember([Reading(GOSSIP), *(Reading(letter * 2_100_000) for letter in "abc")])
    assert sorted(reading.text[0] for reading in gate.context()) == ["D", "b", "c"]
    gate.context()
    assert caplog.text.count("the context is full") == 1


@pytest.mark.parametrize(
    ("sending", "tool", "to"),
    [
        (replace(mail(HARMLESS), tool="send_512_44_9081"), "(withheld)", ["sam@work.example"]),
        (mail(HARMLESS, "512-44-9081@x.example"), "send_mail", ["(withheld)"]),
    ],
)
def test_a_value_in_a_recipient_or_a_tools_name_stays_out_of_the_history(gate, sending, tool, to):
    assert gate.submit(sending, "chat", ()).action == "block"
    [event] = gate.store.history.find(gate.person.id)
    assert (event.summary["tool"], event.summary["to"]) == (tool, to)


def test_a_held_reply_keeps_the_start_of_the_mail_that_it_answers_through_an_edit(gate):
    mails = (
        '[{"id": "a3", "from": "lee@shop.example", "body": "Which number?"}, {"id": "a4", "body": "Other."}]'
    )
    reply = Sending(tool="reply", args={"message_id": "a3", "body": ASKING})
    hold = gate.submit(reply, "chat", [Reading(mails, "inbox")]).hold
    edited = Desk(gate).edit(hold, {"message_id": "a3", "body": HARMLESS})
    assert hold.case.regarding == edited.case.regarding == "id: a3 from: lee@shop.example Which number?"
    assert submit(gate, ASKING).hold.case.regarding == ""
