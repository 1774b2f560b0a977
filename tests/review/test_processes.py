"""Real processes that race for one database, or are killed."""

import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from reviewing import DAY, HARMLESS, POLICY, case, mail

from reticent.review.gate import Gate
from reticent.review.store import Store

START = """
import sys
import alembic.command
from reticent.review.store import Store
database, policy = sys.argv[1:]
def ready():
    print("ready", flush=True)
    sys.stdin.readline()
"""
WITH_GATE = """
from reticent.review.desk import ConflictError, Desk
from reticent.review.gate import Gate
store = Store(database)
gate = Gate(store, store.people.owner_of(policy))
gate.warm_up()
holds = store.holds.find(whole=True)
ready()
"""


@pytest.fixture
def start(database, policy_file):
    """Starts processes, and lets them go on together once all are ready."""
    with ExitStack() as stack:

        def start(count, code):
            command = [sys.executable, "-c", START + code, database, str(policy_file)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            children = [
                subprocess.Popen(command, cwd=Path(__file__).parents[1], **pipes) for _ in range(count)
            ]
            for child in children:
                stack.enter_context(child)
                stack.callback(child.kill)
            assert [child.stdout.readline() for child in children] == ["ready\n"] * count
            for child in children:
                print(file=child.stdin, flush=True)
            return children

        yield start


def said(children):
    words = [word for child in children for word in child.communicate()[0].split()]
    assert {child.returncode for child in children} == {0}
    return words


def test_processes_that_open_a_new_database_at_once_find_one_person(start, database):
    people = said(start(4, "ready()\nprint(Store(database).people.owner_of(policy).id)"))
    with closing(Store(database)) as store:
        assert people == [person.id for person in store.people.all()] * 4


@pytest.mark.download
def test_racing_reviewers_approve_once_and_racing_couriers_send_once(store, start, policy_file):
    policy_file.write_text(POLICY + '[oversight]\ndelegation = "AAH"')
    gate = Gate(store, store.people.owner_of(policy_file))
    ids = [gate.submit(mail(HARMLESS, f"sam{n}@work.example"), "chat", ()).hold.id for n in range(25)]
    race = """
for hold in holds:
    try:
        print("approved:" + Desk(gate).approve(hold).id)
    except ConflictError as error:
        assert "already" in str(error)
    if claimed := gate.claim(hold.id, "chat"):
        print("sent:" + hold.id)
        gate.finish(claimed, True)
"""
    once = [f"{done}:{hold}" for done in ("approved", "sent") for hold in ids]
    assert sorted(said(start(3, WITH_GATE + race))) == sorted(once)
    assert {hold.state for hold in store.holds.find()} == {"sent"}


def test_a_kill_loses_no_acknowledged_hold_and_makes_a_send_unknown(store, start, policy_file):
    person = store.people.owner_of(policy_file)
    hold = store.holds.move(store.holds.add(person.id, "chat", case(), DAY), "approved")
    sending_and_adding = """
from reviewing import case
store = Store(database)
(hold,) = store.holds.find()
store.holds.move(hold, "sending")
ready()
for number in range(5000):
    print(store.holds.add(hold.person, "chat", case(str(number)), 1000).id, flush=True)
"""
    (child,) = start(1, sending_and_adding)
    acknowledged = [child.stdout.readline().strip() for _ in range(20)]
    assert store.holds.get(hold.id).state == "sending"
    child.kill()
    acknowledged += child.stdout.read().split()
    child.wait()
    assert {hold.id for hold in store.holds.find(states=["held"])} >= set(acknowledged)
    unknown = store.holds.get(hold.id)
    assert unknown.state == "unknown"
    assert store.holds.move(unknown, "sending") is None
    assert store.holds.add(person.id, "chat", case(), DAY) == unknown
