"""The limits of both proxies, each tried just past its figure. A costly one is lowered first."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from reviewing import DAY, case
from scripted import END, Raw, chunk, says
from server.mcp_rig import ASKED, review_id, rig, text, until

from reticent.server import app, reviews
from reticent.server import upstream as upstream_module
from reticent.server.border import MAX_BODY_BYTES, MAX_BRACKETS
from reticent.server.chat.conversation import last_request
from reticent.server.chat.wire import MAX_CHOICES
from reticent.server.errors import ApiError
from reticent.server.mcp import client, sessions
from reticent.server.mcp.relay import MAX_RUNNING
from reticent.server.mcp.target import Target

__all__ = ["rig"]
pytestmark = pytest.mark.download
CHAT, HELLO = "/v1/chat/completions", {"model": "m", "messages": [{"role": "user", "content": "Go on."}]}


def test_one_completion_too_many_at_once_is_refused_until_another_ends(owner, upstream, monkeypatch):
    monkeypatch.setattr(app, "MAX_AT_ONCE", 2)
    go_on = threading.Event()
    upstream.will(*[lambda _: go_on.wait(20) and says("Done.")] * 2)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(owner.chat) for _ in range(2)]
        until(lambda: len(upstream.requests) == 2)
        refused = owner.agent.post(CHAT, json=HELLO)
        go_on.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert all(one.result().choices for one in waiting) and owner.chat().choices


def test_an_upstream_may_not_send_too_much_or_too_many_choices(owner, upstream):
    [choice] = says("Done.")["choices"]
    upstream.will(
        *({"choices": [choice] * count} for count in (MAX_CHOICES, MAX_CHOICES + 1)),
        Raw(200, json.dumps(says("Done.")).encode().ljust(MAX_BODY_BYTES + 1)),
    )
    assert [owner.agent.post(CHAT, json=HELLO).status_code for _ in range(3)] == [200, 502, 502]


def test_an_endless_stream_is_ended_with_an_error(owner, upstream, monkeypatch):
    monkeypatch.setattr(upstream_module, "MAX_STREAM_BYTES", 2**20)
    upstream.will([*[chunk(content="a" * 1000)] * 1100, *END])
    assert "streamed more than 1 MiB" in owner.wire(stream=True).strip().splitlines()[-1]


def test_only_the_start_of_a_long_turn_is_an_instruction():
    assert last_request([{"role": "user", "content": "a" * 8000 + "b"}]) == "a" * 8000


def test_only_the_newest_holds_are_listed(ada):
    holds = ada.proxy.store.holds
    made = [holds.add(ada.person.id, "check", case(f"No. {n}"), DAY) for n in range(reviews.MAX_LISTED + 1)]
    listed = [hold["id"] for hold in ada.reviewer.get("/v1/reviews").json()["data"]]
    assert listed == [hold.id for hold in made[:0:-1]]


def test_an_mcp_client_may_not_send_a_crowded_message_or_too_many_at_once(rig):
    wire = rig.wire().greet()
    assert "lists and objects" in wire.ask("ping", crowd=[[]] * MAX_BRACKETS)["error"]["message"]
    for number in range(MAX_RUNNING):
        wire.write({"id": f"n{number}", "method": "ping", "params": {"_meta": {"script": {"hang": True}}}})
    assert "1,000 requests are running" in wire.ask("ping")["error"]["message"]


def test_a_result_that_is_too_large_to_keep_is_not_fetched_again(rig):
    wire = rig.wire().greet()
    rig.script_mail({"answer": {"result": text("Sent.") | {"_meta": {"pad": "a" * 4 * 2**20}}}})
    rig.approve(review := review_id(wire.mail(ASKED)))
    rig.reaches(review, "sent")
    assert "too large to keep" in json.dumps(wire.mail(ASKED)) and len(rig.calls()) == 1


def test_a_client_that_does_not_read_loses_notifications_and_no_answer():
    async def unread():
        outbox = sessions.Outbox()
        for message in [*[{"method": "notifications/progress"}] * 1001, {"id": 1}]:
            await outbox.send(message)
        outbox.close()
        with outbox.messages:
            return [message async for message in outbox.messages]

    assert anyio.run(unread) == [*[{"method": "notifications/progress"}] * 1000, {"id": 1}]


def test_one_session_too_many_ends_the_idlest_or_is_refused(rig, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)

    class Unscreened:
        def toward(self, send):
            return send

    async def crowd():
        async with anyio.create_task_group() as tasks:
            known = sessions.Sessions(Unscreened(), Target.of(rig.puppet, None), [], tasks)
            first, second = [await known.open(stateless=False) for _ in range(2)]
            with first.in_use():
                with second.in_use(), pytest.raises(ApiError, match="2 sessions are in use"):
                    await known.open(stateless=False)
                await known.open(stateless=False)
            ended = [session.ended.is_set() for session in (first, second)]
            tasks.cancel_scope.cancel()
        return ended

    assert anyio.run(crowd) == [False, True]


@pytest.mark.parametrize(("pages", "listed"), [(200, [{"name": "a"}] * 200), (201, None)])
def test_an_endless_list_of_tools_counts_as_none(monkeypatch, pages, listed):
    async def page(link, method, params):
        number = params.get("cursor", 1)
        return {"result": {"tools": [{"name": "a"}], "nextCursor": number + 1 if number < pages else None}}

    monkeypatch.setattr(client, "ask", page)
    assert anyio.run(client.tools_of, None) == listed
