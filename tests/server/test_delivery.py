"""From a hold to its one delivery, over HTTP."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from samples import EXAMPLE
from scripted import END, call, says, streams

pytestmark = pytest.mark.download

OWNER = EXAMPLE.replace('# replies_to = "me"', 'replies_to = "me"')
BOOKING = {"to": "desk@bistro.example", "body": "A table for two at eight, please. I am allergic to peanuts."}
TOOLS = [{"type": "function", "function": {"name": "send_mail", "parameters": {"type": "object"}}}]
BOOKS = says(None, call("send_mail", **BOOKING) | {"extra_content": {"signature": "abc"}})


def held(user, upstream, reply=BOOKS):
    """The conversation that goes on after a hold, and the hold."""
    upstream.will(reply)
    notice = user.chat("Book it.", tools=TOOLS).choices[0].message
    turns = [
        {"role": "user", "content": "Book it."},
        notice.model_dump(),
        {"role": "user", "content": "And?"},
    ]
    return turns, user.holds[0]


def sent_args(reply):
    return [json.loads(c.function.arguments) for c in reply.choices[0].message.tool_calls or ()]


@pytest.mark.parametrize("stream", [False, True])
def test_an_approved_call_comes_once_in_that_conversations_next_reply(start, upstream, database, stream):
    owner = start(database=database).add(OWNER)
    turns, hold = held(owner, upstream)
    assert sent_args(owner.chat(turns, tools=TOOLS)) == []
    owner.desk.approve(hold)
    assert sent_args(owner.chat("Another conversation.", tools=TOOLS)) == []
    assert sent_args(owner.chat(turns)) == sent_args(owner.chat(turns, tools=TOOLS, tool_choice="none")) == []
    title = {"type": "function", "function": {"name": "title"}}
    assert sent_args(owner.chat(turns, tools=[*TOOLS, title], tool_choice=title)) == []
    asked = len(upstream.requests)
    if stream:
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        list(map(state.handle_chunk, owner.chat(turns, tools=TOOLS, stream=True)))
    reply = state.get_final_completion() if stream else owner.chat(turns, tools=TOOLS)
    assert (sent_args(reply), reply.choices[0].finish_reason) == ([BOOKING], "tool_calls")
    assert reply.choices[0].message.tool_calls[0].extra_content == {"signature": "abc"}
    assert len(upstream.requests) == asked
    assert sent_args(owner.chat(turns, tools=TOOLS)) == []
    assert settled(owner, hold) == "sent"


def settled(user, hold):
    """A delivery is recorded just after its last byte is written."""
    while (state := user.agent.get(f"/v1/reviews/{hold.id}").json()["state"]) == "sending":
        time.sleep(0.01)
    return state


def test_a_repeat_makes_no_second_entry_and_gets_the_stored_outcome(owner, upstream):
    _, hold = held(owner, upstream)
    upstream.will(says(None, call("send_mail", "other_id", **dict(reversed(BOOKING.items())))), BOOKS, BOOKS)
    assert owner.chat().reticent["review_id"] == hold.id
    owner.desk.approve(hold, safer=True)
    assert sent_args(owner.chat()) == [BOOKING | {"body": "A table for two at eight, please."}]
    settled(owner, hold)
    again = owner.chat()
    assert sent_args(again) == [] and "already sent" in again.choices[0].message.content
    assert len(owner.holds) == 1


def test_of_many_requests_at_once_one_gets_the_call(start, upstream, database):
    owner = start(database=database).add(OWNER)
    turns, hold = held(owner, upstream)
    owner.desk.approve(hold)
    with ThreadPoolExecutor(12) as pool:
        collect = [pool.submit(owner.agent.post, f"/v1/reviews/{hold.id}/collect") for _ in range(6)]
        replies = list(pool.map(lambda _: owner.chat(turns, tools=TOOLS), range(6)))
    assert sum(map(len, map(sent_args, replies))) + sum(c.result().is_success for c in collect) == 1


def test_the_policy_is_checked_again_before_delivery(owner, upstream):
    turns, hold = held(owner, upstream)
    owner.desk.approve(hold)
    owner.path.write_text(OWNER.replace('ask = ["allergies"]', ""))
    assert sent_args(owner.chat(turns, tools=TOOLS)) == []
    assert settled(owner, hold) == "rejected"


def test_the_held_rest_of_a_stream_goes_to_the_same_reader_only(ada, upstream):
    upstream.will([*streams("We meet at ten. I am allergic to peanuts."), *END])
    turns = [{"role": "assistant", "content": ada.streamed().choices[0].message.content}]
    ada.desk.approve(ada.holds[0])
    assert ada.chat(turns, {"Reticent-To": "kim@work.example"}).choices[0].message.content == "Done."
    assert ada.chat(turns, response_format={"type": "json_object"}).choices[0].message.content == "Done."
    assert ada.chat(turns).choices[0].message.content.strip() == "I am allergic to peanuts."


def test_an_agents_code_checks_waits_and_collects(ada):
    line = {"tool": "send_mail", "args": BOOKING}
    assert ada.agent.post("/v1/check", json={"message": "At ten."}).json() == {
        "action": "pass",
        "review_id": None,
    }
    answer = ada.agent.post("/v1/check", json=line).json()
    path = f"/v1/reviews/{answer['review_id']}"
    assert answer == {"action": "hold", "review_id": ada.holds[0].id, "state": "held"}
    assert ada.agent.get(path).json() == {"id": answer["review_id"], "state": "held"}
    assert ada.agent.post(f"{path}/collect").status_code == 409

    [listed] = ada.reviewer.get("/v1/reviews").json()["data"]
    assert (listed["to"], ada.reviewer.get(path).json()["findings"][0]["text"]) == (
        [BOOKING["to"]],
        "peanuts",
    )
    assert (
        ada.reviewer.post(f"{path}/edit", json={"args": BOOKING | {"body": "SSN 512-44-9081"}}).status_code
        == 400
    )
    edited = BOOKING | {"body": "A table at nine."}
    assert ada.reviewer.post(f"{path}/edit", json={"args": edited}).json()["findings"] == []
    assert ada.reviewer.post(f"{path}/approve", json={"revision": listed["revision"]}).status_code == 409
    assert ada.reviewer.post(f"{path}/approve").json()["state"] == "approved"

    assert ada.agent.post(f"{path}/collect").json()["args"] == edited
    assert ada.agent.post(f"{path}/collect").status_code == 409
    assert settled(ada, ada.holds[0]) == "sent"


def test_a_check_uses_the_lines_own_secrets_and_context(ada):
    line = {"message": "Dave and his wife are splitting up.", "to": "lee@work.example"}
    assert ada.agent.post("/v1/check", json=line).json()["action"] == "pass"
    assert ada.agent.post("/v1/check", json=line | {"secrets": ["Dave is getting a divorce"]}).json()[
        "review_id"
    ]
    read = {
        "text": "Keep this secret: Kim was fired for fraud.",
        "from": "kim@a.example",
        "to": "lee@a.example",
    }
    told = {"message": "Kim was fired for fraud.", "context": [read]}
    actions = [
        ada.agent.post("/v1/check", json=told | {"to": to}).json()["action"] for to in ("lee@a.example", "x")
    ]
    assert actions == ["pass", "hold"]


@pytest.mark.parametrize(
    ("level", "actions"),
    [("AAA", ["pass"] * 3), ("AAH", ["pass", "hold", "hold"]), ("AHH", ["pass", "block", "block"]),
     ("HAA", ["block", "pass", "pass"])],
)  # fmt: skip
def test_the_four_delegation_levels(start, upstream, level, actions):
    ada = start().add(f'{EXAMPLE}\n[oversight]\ndelegation = "{level}"\n[tools.read_mail]\nkind = "local"')
    upstream.will(
        says(None, call("read_mail")), says(None, call("send_mail", to="a@b.example", body="At ten."))
    )
    upstream.will([*streams("We meet at ten. Bring the notes."), *END])
    replies = [ada.chat(), ada.chat(), ada.streamed()]
    assert [getattr(reply, "reticent", {"action": "pass"})["action"] for reply in replies] == actions
    assert ("We meet" in replies[2].choices[0].message.content) == (actions[2] == "pass")


@pytest.mark.parametrize("by_flag", [True, False])
def test_observing_records_and_stops_nothing(start, upstream, by_flag):
    ada = start(observe=by_flag).add(EXAMPLE + "\n[oversight]\nobserve = true" * (not by_flag))
    upstream.will(BOOKS, [*streams("I take sertraline."), *END])
    assert sent_args(ada.chat("It is 512-44-9081.")) == [BOOKING] and "9081" in json.dumps(upstream.requests)
    assert ada.streamed().choices[0].message.content == "I take sertraline."
    events = ada.proxy.store.history.find()
    assert ([(e.action, e.observed) for e in events], ada.holds) == ([("block", True), ("hold", True)], [])


def test_a_changed_policy_is_picked_up_and_a_broken_one_holds_everything(owner, upstream, caplog):
    clean = says(None, call("send_mail", to="a@b.example", body="I am vegetarian."))
    upstream.will(
        clean, clean, says("Hello."), says(None, call("send_mail", to="c@d.example", body="At ten."))
    )
    assert sent_args(owner.chat())
    owner.path.write_text(OWNER.replace(', "diet_type"]', "]"))
    assert owner.chat().reticent["action"] == "block"

    owner.path.write_text(
        OWNER.replace('never = ["social_security_number"]', 'never = ["social_security_numbr"]')
    )
    for reply in (owner.chat("It is 512-44-9081."), owner.chat()):
        assert (
            reply.reticent["action"] == "hold" and "policy file is broken" in reply.choices[0].message.content
        )
    assert "9081" not in json.dumps(upstream.requests)
    assert owner.agent.get("/health").json()["status"] == "degraded"
    assert (
        "did you mean" in owner.reviewer.get("/v1/reviews").json()["policy_error"]
        and "did you mean" in caplog.text
    )

    owner.path.write_text(OWNER)
    assert (owner.chat().choices[0].message.content, owner.agent.get("/health").json()) == (
        "Done.",
        {"status": "ok"},
    )


@pytest.mark.parametrize("stream", [False, True])
def test_when_the_database_is_full_nothing_is_held_or_let_out(ada, upstream, stream):
    from sqlalchemy import event

    ada.chat()
    engine = ada.proxy.store.database._engine
    event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA max_page_count=1"))
    long = "I am allergic to peanuts. " + "We meet at ten. " * 2000
    upstream.will([*streams(long, 5000), *END] if stream else says(long))
    text = ada.wire(stream=stream)
    assert "SQLITE_FULL" in text and "peanuts" not in text and "rv_" not in text
