import json
from contextlib import closing

import pytest
from reviewing import DAY, POLICY, case

from reticent.review.store import Store


@pytest.fixture
def store(tmp_path):
    (tmp_path / "me.toml").write_text(POLICY)
    with closing(Store()) as store:
        yield store


def test_a_person_is_added_listed_rekeyed_and_removed(reticent, database):
    def people(*arguments):
        return json.loads(reticent("people", *arguments, "--json", "--database", database)[1])

    added = people("add", "Ada", "--policy", "contact-open")
    assert [(p["name"], p["keys"], p["broken"]) for p in people("list")] == [
        ("ada", ["agent", "reviewer"], None)
    ]
    new = people("rekey", "ADA", "--only", "agent")
    with closing(Store(database)) as store:
        found = [
            store.people.with_key(k) for k in (added["agent_key"], new["agent_key"], added["reviewer_key"])
        ]
    assert [holder and holder[1] for holder in found] == [None, "agent", "reviewer"]
    people("remove", "ada", "--yes")
    assert people("list") == []


def test_keys_are_printed_once(reticent, store):
    out = reticent("people", "add", "ada", "--policy", "me.toml")[1]
    assert [store.people.with_key(word)[1] for word in out.split() if "rt-" in word] == ["agent", "reviewer"]
    assert "rt-" not in reticent("people", "list")[1]


@pytest.mark.parametrize(("name", "text"), [("ada", "[policy"), ("ada", ""), ("a b", POLICY)], ids=range(3))
def test_nobody_is_added_with_a_bad_name_or_policy(reticent, store, tmp_path, name, text):
    (tmp_path / "me.toml").write_text(text)
    assert reticent("people", "add", name, "--policy", "me.toml")[0] == 2
    assert store.people.all() == []


def test_someone_whom_a_proxy_added_is_named_and_keeps_their_holds(reticent, store):
    hold = store.holds.add(store.people.owner_of("me.toml").id, "chat", case(), DAY)
    status, _, err = reticent("people", "add", "ada", "--policy", "me.toml")
    assert (status, "already added" in err) == (0, True)
    assert [(person.name, person.id) for person in store.people.all()] == [("ada", hold.person)]


def test_two_people_share_files_only_when_that_is_meant(reticent, store):
    reticent("people", "add", "ada", "--policy", "me.toml")
    store.people.owner_of("privacy-max")  # It has no profile, so it could be anyone's.
    for name, policy in (("bob", "me.toml"), ("cat", "privacy-max")):
        status, _, err = reticent("people", "add", name, "--policy", policy)
        assert (status, "--separate" in err) == (2, True)
        assert reticent("people", "add", name, "--policy", policy, "--separate")[0] == 0
    assert len(store.people.all()) == 4


def test_a_moved_policy_is_reported_and_can_be_followed(reticent, store, tmp_path):
    (tmp_path / "profile.json").write_text('{"name": "Ada Quill"}')
    ada = store.people.add("ada", "me.toml", tmp_path / "profile.json")
    (tmp_path / "me.toml").rename("new.toml")
    assert "is broken" in reticent("people", "list")[2]
    store.people.owner_of("new.toml", tmp_path / "profile.json")
    assert "remove" in reticent("people", "move", "ada", "--policy", "new.toml")[2]
    reticent("people", "remove", "profile", "--yes")
    assert reticent("people", "move", "ada", "--policy", "new.toml")[0] == 0
    assert store.people.owner_of("new.toml", tmp_path / "profile.json").id == ada.id


def test_removing_asks_first(reticent, store):
    store.people.add("ada", "me.toml")
    assert "--yes" in reticent("people", "remove", "ada", piped="y\n")[2]
    assert reticent("people", "remove", "ada", typed="\n")[0] == 2
    assert store.people.all()
    assert reticent("people", "remove", "ada", typed="y\n")[0] == 0
    assert not store.people.all()
