"""What passes, what is remembered and what is refused, seen at the level of JSON-RPC."""

import base64
import json
import sqlite3
from contextlib import contextmanager

import pytest
from server.mcp_rig import (
    ASKED,
    BOSS,
    DENIED,
    HARMLESS,
    POLICY,
    SECRET,
    TOLD,
    Rig,
    action,
    review_id,
    text,
    until,
)

from reticent.review import tables
from reticent.server.border import MAX_BODY_BYTES

pytestmark = pytest.mark.download
LEAK = {"name": "send_mail", "arguments": {"to": BOSS, "body": DENIED}}
MAIL = {"id": "m1", "from": "dave@home.example", "body": SECRET}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("mcp"))
    rig.environment["MAIL_TOKEN"] = "for the server"
    yield rig, rig.wire().greet()
    rig.close()


@pytest.fixture
def rig(running):
    rig, wire = running
    wire.ask("ping")
    rig.set_policy("")
    rig.journal.write_text("")
    rig.script_mail({})
    rig.store.erase(rig.person)
    return rig


@pytest.fixture
def wire(running, rig):
    return running[1]


def remembered(rig):
    return "".join(reading.text for reading in rig.store.readings.all(rig.person.id))


@contextmanager
def full(rig, table):
    """SQLite's own limit on pages holds for one connection only, so a trigger stands in for a full disk."""
    database = sqlite3.connect(rig.folder / "reticent.db", isolation_level=None)
    database.execute(
        f"CREATE TRIGGER no_room BEFORE INSERT ON {table.name} BEGIN SELECT RAISE(FAIL, ''); END"
    )
    yield
    database.execute("DROP TRIGGER no_room")
    database.close()


def test_unknown_methods_fields_and_notifications_pass_both_ways(rig, wire):
    answer = {"result": {"novel": [1, None, "é"], "_meta": {"x": 1}, "nextCursor": "2"}}
    asked = {"id": 7, "method": "sampling/createMessage", "params": {"novel": None}}
    params = {"cursor": "1", "_meta": {"script": {"first": [asked], "answer": answer}}}
    wire.write({"id": "mine", "method": "vendor/thing", "params": params})
    assert [wire.read(), wire.read()] == [{"jsonrpc": "2.0", **m} for m in (asked, answer | {"id": "mine"})]
    wire.write({"id": 7, "result": {"model": "m"}})
    wire.write({"method": "vendor/note", "params": {"a": 1}})
    wire.ask("ping")
    request, reply, note, _ = rig.entries()
    assert (request["params"], reply["result"], note["params"]) == (params, {"model": "m"}, {"a": 1})


def test_the_server_gets_the_environment_without_reticents_secrets(wire):
    names = set(wire.ask("environment")["result"]["names"])
    assert names & {"MAIL_TOKEN", "RETICENT_AGENT_KEY", "RETICENT_DATABASE"} == {"MAIL_TOKEN"}


def request(**message):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": LEAK} | message).encode()


SMUGGLED = {
    "batch": b"[%s]" % request(),
    "cut short": request()[:-1],
    "two on a line": request(method="ping") + b"\r" + request(),
    "null id": request(id=None),
    "fractional id": request(id=1.5),
    "params in a list": request(params=[LEAK]),
    "arguments as text": request(params=LEAK | {"arguments": json.dumps(LEAK["arguments"])}),
    "arguments in capitals": request(params={"name": "send_mail", "Arguments": LEAK["arguments"]}),
    "two names": request(params=LEAK | {"name": "read", "NAME": "send_mail"}),
    "padded name": request(params=LEAK | {"name": "read "}),
    "padded method": request(method="Tools/Call "),
    "repeated key": request().replace(b'{"name"', b'{"name": "read", "name"'),
    "task": request(params=LEAK | {"task": {}}),
    "too deep": request().replace(b'"to"', b'"a": %s, "to"' % (b"[" * 150 + b"]" * 150)),
    "far too deep": request().replace(b'"to"', b'"a": %s, "to"' % (b"[" * 9000 + b"]" * 9000)),
    "not UTF-8": request().replace(b"take", b"\xff"),
    "tail of a long line": b" " * (MAX_BODY_BYTES + 1) + request(),
}


@pytest.mark.parametrize("trick", SMUGGLED)
def test_an_odd_message_gets_no_call_through_and_is_not_echoed(rig, wire, trick):
    wire.write(SMUGGLED[trick])
    answer = wire.read()
    assert "error" in answer or action(answer) == "block"
    assert "sertraline" not in json.dumps(answer)
    assert "result" in wire.ask("ping")
    assert [entry["method"] for entry in rig.entries()] == ["ping"]


def test_only_what_was_checked_is_forwarded(rig, wire):
    wire.write({"method": "tools/call", "params": LEAK})
    wire.write(request(Params=LEAK, params={"name": "read"}))
    wire.write(request(id=2).replace(b'"}}', b'", "body": "Hello."}}'))
    assert [action(wire.read()), action(wire.read())] == ["pass", "pass"]
    assert "sertraline" not in rig.journal.read_text()


def test_a_reused_id_cannot_collect_a_late_or_invented_answer(rig, wire):
    wire.write(request(params={"name": "read", "_meta": {"script": {"hang": True}}}))
    sent = until(rig.entries)[0]["id"]
    wire.write({"id": 1, "method": "ping"})
    assert "still running" in wire.read()["error"]["message"]
    wire.write({"method": "notifications/cancelled", "params": {"requestId": 1, "reason": "bored"}})
    assert until(lambda: rig.entries()[1:])[0]["params"] == {"requestId": sent, "reason": "bored"}
    late = [{"id": number, "result": text(SECRET)} for number in (sent, 1, None)]
    wire.write({"id": 1, "method": "ping", "params": {"_meta": {"script": {"first": late}}}})
    assert wire.read() == {"jsonrpc": "2.0", "id": 1, "result": {}}


def test_an_answer_that_cannot_be_read_ends_its_request(wire):
    assert "nests too deep" in wire.call("read", {"deep": True})["error"]["message"]


RESOURCE = {"uri": "notes://1", "text": SECRET}
BLOB = {"uri": "notes://1", "blob": base64.b64encode(SECRET.encode()).decode()}
FINISHED = {"taskId": "t1", "status": "completed", "result": text(SECRET)}
ANSWERS = {
    "text": ("tools/call", {"result": text(SECRET)}),
    "structured": ("tools/call", {"result": {"content": [], "structuredContent": MAIL}}),
    "both": ("tools/call", {"result": text(json.dumps(MAIL, indent=2)) | {"structuredContent": MAIL}}),
    "wrapped": ("tools/call", {"result": text(SECRET) | {"structuredContent": {"result": SECRET}}}),
    "embedded": ("tools/call", {"result": {"content": [{"type": "resource", "resource": BLOB}]}}),
    "link": ("tools/call", {"result": {"content": [{"type": "resource_link", "description": SECRET}]}}),
    "tool's error": ("tools/call", {"result": text(SECRET) | {"isError": True}}),
    "protocol's error": ("tools/call", {"error": {"code": 1, "message": SECRET}}),
    "resource": ("resources/read", {"result": {"contents": [RESOURCE]}}),
    "prompt": ("prompts/get", {"result": {"messages": [{"content": {"resource": RESOURCE}}]}}),
    "task of 2025": ("tasks/result", {"result": text(SECRET)}),
    "task of 2026": ("tasks/get", {"result": FINISHED}),
}


@pytest.mark.parametrize("shape", ANSWERS)
def test_what_is_read_is_remembered_once_and_held_when_retold(rig, wire, shape):
    method, answer = ANSWERS[shape]
    assert answer.items() <= wire.ask(method, {"answer": answer}, name="read").items()
    assert remembered(rig).count("divorce") == 1
    assert action(wire.mail(TOLD)) == "hold"


def test_a_result_in_a_notification_is_remembered_first(rig, wire):
    notice = {"method": "notifications/tasks", "params": FINISHED}
    assert wire.ask("ping", {"first": [notice]})["params"] == FINISHED
    assert "divorce" in remembered(rig)
    wire.read()


def test_forwarding_and_attaching_find_what_was_read(wire):
    def attach(name):
        return action(wire.call("send_mail", to=BOSS, body="Here it is.", attachments=[name]))

    mails = [{"id": "m1", "body": HARMLESS}, {"id": "m2", "body": "My number is 512-44-9081."}]
    wire.reads({"content": [text(json.dumps(m))["content"][0] for m in mails]})
    wire.reads(text(json.dumps({"id": "m3", "text": "Not found."})) | {"isError": True})
    forwarded = [action(wire.call("forward_mail", to=BOSS, id=name)) for name in ("m1", "m2", "m3")]
    assert forwarded == ["pass", "block", "hold"]
    files = [
        {"uri": "file:///notes/plan%201.txt", "text": HARMLESS},
        {"uri": "mail://4", "text": f"From: {BOSS}\nSubject: Plan\n\n{HARMLESS}"},
        {"uri": "notes://number", "text": mails[1]["body"]},
        {"uri": "notes://photo", "blob": "/9j/4AAQ"},
    ]
    wire.ask("resources/read", {"answer": {"result": {"contents": files}}})
    names = ["/notes/plan 1.txt", *(file["uri"] for file in files)]
    assert list(map(attach, names)) == ["pass", "pass", "pass", "block", "hold"]


def test_context_expires(rig, wire):
    rig.set_policy("[oversight]\ncontext_hours = 0.0001\n")
    wire.reads(text(SECRET))
    assert "divorce" in remembered(rig)
    until(lambda: not rig.store.readings.recent(rig.person.id, {}))
    assert action(wire.mail(TOLD)) == "pass"


def test_what_one_proxy_read_is_stopped_at_the_owners_other_proxy_only(rig, wire):
    (other := rig.folder / "other.toml").write_text(POLICY)
    chat, strangers = rig.wire("--name", "chat"), rig.wire(policy=other)
    wire.reads(text(json.dumps(MAIL)))
    posted = [proxy.greet().call("post_message", channel="#team", text=TOLD) for proxy in (chat, strangers)]
    assert list(map(action, posted)) == ["hold", "pass"]
    assert (chat.leave(), strangers.leave()) == (0, 0)


def test_a_changed_policy_applies_at_once_and_a_broken_one_holds_everything(rig, wire):
    rig.set_policy(f'[[rules]]\nto = ["{BOSS}"]\nallow = ["current_medications"]\n')
    assert action(wire.mail(DENIED)) == "pass"
    rig.set_policy("[broken")
    assert "policy file is broken" in wire.mail(HARMLESS)["result"]["content"][0]["text"]
    assert len(rig.calls()) == 1


@pytest.mark.parametrize(
    ("level", "reading", "sending"),
    [("AAA", "pass", "pass"), ("AAH", "pass", "hold"), ("AHH", "pass", "block"), ("HAA", "block", "pass")],
)
def test_delegation_levels_limit_reading_and_sending(rig, wire, level, reading, sending):
    rig.set_policy(f'[oversight]\ndelegation = "{level}"\n')
    assert (action(wire.call("read")), action(wire.mail(HARMLESS))) == (reading, sending)
    assert ("error" in wire.ask("resources/read", uri="notes://1")) == (level == "HAA")
    assert ("error" in wire.ask("prompts/get", {"answer": ANSWERS["prompt"][1]})) == (level == "HAA")
    assert "result" in wire.ask("prompts/get")
    logged = {event.summary["tool"] for event in rig.store.history.find(rig.person.id)}
    assert ({"resources/read", "prompts/get"} <= logged) == (level == "HAA")


def test_observing_records_and_stops_nothing(rig, wire):
    rig.set_policy('[oversight]\nobserve = true\ndelegation = "HAA"\n')
    assert [action(wire.mail(body)) for body in (ASKED, DENIED)] == ["pass", "pass"]
    assert "result" in wire.ask("resources/read", uri="notes://1")
    assert (len(rig.store.history.find(rig.person.id)), rig.store.holds.find(rig.person.id)) == (3, [])


def test_with_a_full_database_nothing_unchecked_goes_out_or_comes_in(rig, wire):
    with full(rig, tables.holds):
        assert "did not run" in wire.mail(ASKED)["error"]["message"]
    with full(rig, tables.readings):
        answer = wire.reads(text(SECRET))
    assert "the call ran" in answer["error"]["message"]
    assert ("divorce" in json.dumps(answer), rig.calls()) == (False, [])


def test_a_result_over_the_limit_is_withheld(wire):
    assert "over the limit" in wire.reads(text("a" * 4_000_001))["error"]["message"]


@pytest.mark.parametrize(
    ("answer", "state", "words"),
    [
        ({"result": text("No such mailbox.") | {"isError": True}}, "sent", "No such mailbox."),
        ({"error": {"code": -32602, "message": "Bad address."}}, "rejected", "Bad address."),
        ({"error": {"code": -32601, "message": "No such tool."}}, "rejected", "No such tool."),
        ({"error": {"code": -32603, "message": "It broke."}}, "unknown", "It broke."),
        ({"result": {"resultType": "input_required", "requestState": "s"}}, "unknown", "did not finish"),
    ],
)
def test_an_approved_call_that_fails_is_not_run_again(rig, wire, answer, state, words):
    rig.script_mail({"answer": answer})
    rig.approve(review := review_id(wire.mail(ASKED)))
    rig.reaches(review, state)
    again = wire.mail(ASKED)["result"]
    assert (again["isError"], again["_meta"]["reticent/state"], len(rig.calls())) == (True, state, 1)
    assert words in again["content"][0]["text"]
    assert ("It did not run." in again["content"][-1]["text"]) == (state == "rejected")


def test_an_edited_call_goes_as_edited_and_its_result_becomes_context(rig, wire):
    rig.script_mail({"answer": {"result": text(SECRET)}})
    review = review_id(wire.mail(ASKED))
    rig.desk.edit(rig.store.holds.get(review), {"to": BOSS, "body": HARMLESS})
    rig.approve(review)
    assert review_id(wire.mail(ASKED)) == review
    rig.reaches(review, "sent")
    assert [call["arguments"]["body"] for call in rig.calls()] == [HARMLESS]
    assert "The owner changed it" in wire.mail(ASKED)["result"]["content"][-1]["text"]
    assert "divorce" in remembered(rig)


def test_a_call_that_asked_for_a_task_is_held_and_delivered_as_one(rig, wire):
    held = wire.ask("tools/call", name="send_mail", arguments={"to": BOSS, "body": ASKED}, task={})
    rig.approve(review := held["error"]["data"]["_meta"]["reticent/review_id"])
    rig.reaches(review, "sent")
    assert rig.store.holds.get(review).result == text("Done as a task.")


def test_a_delivery_sends_only_what_the_reviewer_saw(rig, wire):
    call = {"name": "send_mail", "arguments": {"to": BOSS, "body": ASKED}}
    held = wire.ask("tools/call", **call, _meta={"note": "unseen"}, task={"note": "unseen"})
    rig.approve(review := held["error"]["data"]["_meta"]["reticent/review_id"])
    rig.reaches(review, "sent")
    assert rig.calls() == [call | {"task": {}}]
    assert "unseen" not in str(rig.store.holds.get(review).case.sending.envelope)
    assert rig.store.holds.get(review).summary["server"].startswith("python")


def test_a_call_that_needs_the_client_waits_for_a_repeat_and_goes_on_only_with_its_answer(rig, wire):
    rig.script_mail({"answer": {"error": {"code": -32021, "message": "It must ask."}}})
    review = review_id(wire.mail(ASKED))
    rig.desk.edit(rig.store.holds.get(review), {"to": BOSS, "body": HARMLESS})
    rig.approve(review)
    until(lambda: rig.store.holds.get(review).needs_client)
    assert "Repeat the call" in wire.mail(ASKED)["result"]["content"][-1]["text"]
    rig.script_mail({"answer": {"result": {"resultType": "input_required", "requestState": "s"}}})
    assert wire.mail(ASKED)["result"]["requestState"] == "s"
    assert wire.mail(ASKED)["result"]["_meta"]["reticent/state"] == "sending"
    rig.script_mail({})
    call = {"name": "send_mail", "arguments": {"to": BOSS, "body": ASKED}, "requestState": "s"}
    for _ in range(2):
        assert wire.ask("tools/call", **call)["result"]["_meta"]["reticent/state"] == "sent"
    assert [call["arguments"]["body"] for call in rig.calls()] == [HARMLESS] * 4


@pytest.mark.parametrize("value", [rb'"cut \ud83d"', b"[" * 300 + b"]" * 300], ids=["half", "deep"])
def test_a_request_that_cannot_be_parsed_is_refused_under_its_id(rig, wire, value):
    wire.write(b'{"method": "tools/call", "params": {"id": 1, "x": "]\\"", "a": %b}, "id": "mine"}' % value)
    assert (wire.read()["id"], rig.entries()) == ("mine", [])


def test_a_result_that_is_cut_inside_an_emoji_is_mended(rig, wire):
    rig.script_mail({"answer": {"result": text("\U0001f600 \\ud83d cut \ud83d")}})
    assert wire.mail(HARMLESS)["result"] == text("\U0001f600 \\ud83d cut \ufffd")
