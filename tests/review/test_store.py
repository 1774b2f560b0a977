import json
from dataclasses import replace

import pytest
from reviewing import DAY, case, pass_time
from sqlalchemy import select

from reticent.errors import InputError
from reticent.review import holds, readings, samples, tables
from reticent.review.hold import Reading, Sending

ODD = "a\x00b \u202e \U0001f9d1\u200d\U0001f9b0 \ud83d '; -- %_ \\u0000"


def test_a_hold_comes_back_as_it_went_in(store, ada):
    sending = Sending(tool=ODD, args={ODD: [ODD, 2**70, 0.1, None]}, to=(ODD,), envelope={"id": ODD})
    odd = replace(case(ODD), sending=sending, readings=(Reading(ODD, ODD, ODD, (ODD,)),))
    hold = store.holds.add(ada.id, "chat", odd, DAY)
    assert store.holds.get(hold.id).case == odd
    assert store.holds.finish(store.holds.move(hold, "sending"), "sent", {ODD: ODD}).result == {ODD: ODD}
    store.history.add(ada.id, "chat", odd, False, hold.id)
    store.readings.add(ada.id, odd.readings, DAY)
    assert store.history.find()[0].summary["tool"] == ODD
    assert store.readings.all(ada.id) == list(odd.readings)


def test_a_number_that_json_lacks_is_stored_as_text(store, ada):
    sending = store.holds.move(store.holds.add(ada.id, "chat", case(), DAY), "sending")
    assert store.holds.finish(sending, "sent", [float("nan")]).result == ["NaN"]


def test_an_odd_id_or_name_finds_nothing(store, ada):
    assert store.holds.get(ODD) is None
    assert store.people.with_key(ODD) is None
    with pytest.raises(InputError, match="no person"):
        store.people.named(ODD)


def test_a_repeat_makes_no_second_entry_whatever_the_order_of_its_keys(store, ada):
    first = store.holds.add(ada.id, "chat", case(), DAY)
    turned = case().sending.with_content(dict(reversed(case().sending.args.items())))
    assert store.holds.add(ada.id, "chat", replace(case(), sending=turned), DAY) == first
    assert store.holds.add(ada.id, "mcp:mail", case(), DAY).id != first.id


def test_a_day_after_it_is_over_the_same_words_are_new(store, ada, monkeypatch):
    over = store.holds.move(store.holds.add(ada.id, "chat", case("over"), 7 * DAY), "rejected")
    waiting = store.holds.add(ada.id, "chat", case("waiting"), 7 * DAY)
    assert store.holds.add(ada.id, "chat", case("over"), DAY) == over
    pass_time(monkeypatch, DAY + 1)
    store.sweep()
    assert store.holds.add(ada.id, "chat", case("over"), DAY).id != over.id
    assert store.holds.add(ada.id, "chat", case("waiting"), DAY) == waiting


def test_a_change_needs_the_revision_that_was_read(store, ada):
    seen = store.holds.add(ada.id, "chat", case(), DAY)
    store.holds.move(seen, "held", case("edited"))
    assert store.holds.move(seen, "approved") is None


def test_a_hold_expires_even_if_nothing_sweeps(store, ada, monkeypatch):
    approved = store.holds.move(store.holds.add(ada.id, "chat", case(), DAY), "approved")
    pass_time(monkeypatch, DAY + 1)
    assert store.holds.move(approved, "sending") is None
    expired = store.holds.get(approved.id)
    assert (expired.state, expired.case, expired.summary["items"]) == ("expired", None, ["phone_number"])


def test_a_send_that_takes_too_long_is_unknown_until_it_ends(store, ada, monkeypatch):
    sending = store.holds.move(store.holds.add(ada.id, "chat", case(), 60), "sending")
    pass_time(monkeypatch, holds.SENDING_SECONDS + 1)
    assert store.holds.get(sending.id).state == "unknown"
    sent = store.holds.finish(sending, "sent", "a result after the text's time")
    assert (sent.state, sent.case, sent.result) == ("sent", None, None)


def test_text_goes_at_its_time_and_the_record_of_it_later(store, ada, monkeypatch):
    sending = store.holds.move(store.holds.add(ada.id, "chat", case(), 7 * DAY), "sending")
    store.holds.finish(sending, "sent", "Sent 555-0132")
    store.history.add(ada.id, "chat", case(), False, sending.id)
    store.readings.add(ada.id, [Reading("555-0132")], DAY)
    pass_time(monkeypatch, 8 * DAY)
    store.sweep()
    exported = store.export(ada)
    assert "555-0132" not in json.dumps(exported)
    assert (exported["holds"][0]["state"], len(exported["history"])) == ("sent", 1)
    pass_time(monkeypatch, 83 * DAY)
    store.sweep()
    assert store.holds.find() == store.history.find() == []


def test_a_full_queue_refuses_only_that_person(store, ada, monkeypatch):
    monkeypatch.setattr(holds, "MAX_WAITING", 1)
    store.holds.add(ada.id, "chat", case("one"), DAY)
    with pytest.raises(holds.QueueFullError):
        store.holds.add(ada.id, "chat", case("two"), DAY)
    store.holds.add(store.people.add("bob", "privacy-max").id, "chat", case("two"), DAY)


def test_the_context_is_the_newest_that_fit_and_expires(store, ada, monkeypatch):
    monkeypatch.setattr(readings, "WINDOW_CHARACTERS", 6)
    store.readings.add(ada.id, [Reading("one"), Reading(" "), Reading("two"), Reading("six")], 3600)
    assert {reading.text for reading in store.readings.recent(ada.id, {}).values()} == {"two", "six"}
    pass_time(monkeypatch, 3000)
    store.readings.add(ada.id, [Reading("one")], 3600)
    pass_time(monkeypatch, 3000)
    assert list(store.readings.recent(ada.id, {}).values()) == [Reading("one")]


def test_many_readings_at_once_leave_a_large_one_and_their_overflow_is_logged(
    store, ada, monkeypatch, caplog
):
    monkeypatch.setattr(readings, "WINDOW_READINGS", 2)
    monkeypatch.setattr(readings, "LARGE_READING", 3)
    store.readings.add(ada.id, [Reading(text) for text in ("large", "a", "b", "c", " ", "d", "d")], 3600)
    assert {reading.text for reading in store.readings.recent(ada.id, {}).values()} == {"large", "c", "d"}
    assert "miss the oldest ordinary readings" in caplog.text


def test_samples_are_the_newest_that_fit_until_they_expire(store, ada, monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAMPLES", 2)
    longest = "x" * samples.MAX_CHARACTERS
    for text in ("old", "new", longest, f"{longest}x"):
        store.samples.add(ada.id, text, {}, DAY)
    assert [sample.content for sample in store.samples.find(ada.id)] == [longest, "new"]
    pass_time(monkeypatch, DAY + 1)
    assert store.samples.count(ada.id) == 0


def test_people_share_nothing_and_are_erased_alone(store, ada):
    bob, made = store.people.add("bob", "privacy-max"), {}
    key = store.people.rekey(ada, "agent")
    for person in (ada, bob):
        made[person] = store.holds.add(person.id, "chat", case(), DAY)
        store.readings.add(person.id, [Reading(f"read by {person.name}")], DAY)
        store.history.add(person.id, "chat", case(), False, None)
    assert made[ada].id != made[bob].id
    assert store.holds.get(made[ada].id, bob.id) is None
    assert store.holds.starting(made[ada].id, bob.id) == []
    before = store.export(bob)
    assert [reading["text"] for reading in before["context"]] == ["read by bob"]
    assert store.erase(ada) == {"holds": 1, "context": 1, "history": 1}
    assert store.export(bob) == before
    assert store.people.with_key(key) == (ada, "agent")
    store.people.remove(bob)
    assert store.holds.find() == store.history.find() == store.readings.all(bob.id) == []


def test_keys_are_stored_hashed_and_a_new_one_ends_the_old(store, ada):
    old, reviewer = store.people.rekey(ada, "agent"), store.people.rekey(ada, "reviewer")
    new = store.people.rekey(ada, "agent")
    found = [store.people.with_key(key) for key in (old, new, reviewer, "")]
    assert found == [None, (ada, "agent"), (ada, "reviewer"), None]
    with store.database.reading() as connection:
        assert new[-20:] not in str(connection.execute(select(tables.people)).all())


def test_the_same_files_by_any_path_are_one_person(store, policy_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.toml").symlink_to(policy_file)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/me.toml").touch()
    owners = [store.people.owner_of(path).name for path in ("me.toml", "link.toml", "other/me.toml")]
    assert owners == ["me", "me", "me-2"]


def test_no_repr_holds_a_personal_value(store, ada):
    hold = store.holds.add(ada.id, "chat", case(), DAY)
    store.history.add(ada.id, "chat", case(), False, hold.id)
    shown = repr([hold, hold.case, hold.case.sending, store.history.find(), Reading("555-0132")])
    assert "555-0132" not in shown and "sam@" not in shown
