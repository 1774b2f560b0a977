"""A server with one person, whose agent sends mail through `/v1/check`."""

import pytest
from samples import EXAMPLE
from scripted import Proxy, Scripted

BISTRO, BOSS = "desk@bistro.example", "boss@work.example"
BOOKING = "A table for two at eight, please. I am allergic to peanuts."
NEWS = {
    "from": "dave@home.example",
    "to": "ada@home.example",
    "body": "Please keep this to yourself: Maria and I are getting a divorce, and I move out in March.",
}
PLAIN = "Dave cannot come on Friday."
GOSSIP = f"{PLAIN} He and Maria are getting a divorce, and he moves out in March."


@pytest.fixture
def upstream():
    with Scripted() as server:
        yield server


@pytest.fixture
def ada(upstream, tmp_path):
    with Proxy(upstream.url, tmp_path) as proxy:
        yield proxy.add(EXAMPLE)


def sends(user, body=BOOKING, to=BISTRO, **more):
    """What the agent is told."""
    call = {"tool": "send_mail", "args": {"to": to, "body": body}}
    return user.agent.post("/v1/check", json=call | more).raise_for_status().json()


def holds(user, *message, **more):
    answer = sends(user, *message, **more)
    assert answer["action"] == "hold"
    return answer["review_id"]


def gossips(user):
    return holds(user, GOSSIP, BOSS, context=[NEWS])


def state(user, review):
    return user.proxy.store.holds.get(review).state


def collects(user, review):
    return user.agent.post(f"/v1/reviews/{review}/collect").json()
