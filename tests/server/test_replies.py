"""Whole replies, through the official client."""

import json

import openai
import pytest
from samples import EXAMPLE
from scripted import USAGE, Raw, call, choice, completion, says

pytestmark = pytest.mark.download

DENIED, ASK = "I take sertraline.", "I am allergic to peanuts."
MAIL = [
    {"role": "user", "content": "Tell Lee when we meet."},
    {"role": "assistant", "content": None, "tool_calls": [call("read_mail")]},
    {
        "role": "tool",
        "tool_call_id": "call_1",
        "content": "From: dave@home.example\n\nPlease keep this secret: I am getting a divorce from Miriam.",
    },
]
GOSSIP = "We meet at ten. Dave is getting a divorce from Miriam."


def tokens(*texts, alternative="or"):
    other = [{"token": alternative, "logprob": -3.0, "bytes": None}]
    return {
        "content": [
            {"token": t, "logprob": -1.0, "bytes": list(t.encode()), "top_logprobs": other} for t in texts
        ]
    }


def test_a_clean_reply_comes_back_whole_and_unknown_fields_go_up(ada, upstream):
    upstream.will(says("We meet at ten.", reasoning_content="It is simple.") | {"timings": {"ms": 3.5}})
    reply = ada.chat(temperature=0.3, extra_body={"min_p": 0.1, "options": {"mirostat": 2}})
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("We meet at ten.", "stop")
    assert (reply.choices[0].message.reasoning_content, reply.timings) == ("It is simple.", {"ms": 3.5})
    assert reply.usage.model_dump(exclude_none=True) == USAGE
    sent = {"model": "m", "messages": [{"role": "user", "content": "Go on."}], "temperature": 0.3}
    assert upstream.requests == [sent | {"min_p": 0.1, "options": {"mirostat": 2}}]
    assert [model.id for model in ada.client.models.list()] == [ada.client.models.retrieve("scripted").id]


def test_a_denied_value_is_blocked_and_makes_no_hold(ada, upstream):
    upstream.will(says(DENIED))
    reply = ada.chat()
    assert "blocked" in reply.choices[0].message.content
    assert (reply.reticent["action"], ada.holds) == ("block", [])


def test_a_held_reply_is_valid_and_names_its_review_but_no_finding(ada, upstream):
    upstream.will(says(ASK))
    text = ada.wire()
    reply, [hold] = openai.types.chat.ChatCompletion.model_validate_json(text), ada.holds
    assert "awaits review" in reply.choices[0].message.content and hold.id in reply.choices[0].message.content
    assert reply.reticent == {
        "action": "hold",
        "review_id": hold.id,
        "reviews": [{"id": hold.id, "state": "held"}],
    }
    assert "peanut" not in text and "allerg" not in text


@pytest.mark.parametrize(
    "reply",
    [
        completion(choice("Hello."), choice(DENIED)),
        says([{"type": "text", "text": "I take sertra"}, {"type": "text", "text": "line."}]),
        says(["I take ", "sertraline."]),
        says([{"type": "text", "text": "Hello.", "note": DENIED}]),
        says(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": DENIED}]},
                {"type": "text", "text": "Hi."},
            ]
        ),
        says([{"type": "refusal", "refusal": DENIED}]),
        says(None, refusal=DENIED),
        says("Hello.", reasoning=DENIED),
        says("Hello.", reasoning_content=DENIED),
        says("Hello.", reasoning_details=[{"text": "I take sertra"}, {"text": "line."}]),
        says("Hello.", reasoning_details=[{"type": "reasoning.text", "text": t} for t in ("sertra", "line")]),
        says([{"type": "output_text", "text": text} for text in ("I take sertra", "line.")]),
        says([{"type": "thinking", "thinking": [{"type": "text", "text": t}]} for t in ("sertra", "line")]),
        says("Hello.") | {"usage": USAGE | {"note": DENIED}},
        says("Hello.", audio={"transcript": DENIED}),
        says("Hello.", annotations=[{"url_citation": {"title": DENIED}}]),
        says(
            None,
            function_call={"name": "send", "arguments": json.dumps({"to": "a@b.example", "body": DENIED})},
        ),
        says(None, {"id": "c", "type": "custom", "custom": {"name": "shell", "input": f"mail lee {DENIED}"}}),
        says(
            None, {"id": "c", "type": "function", "function": {"name": "send", "arguments": {"body": DENIED}}}
        ),
        says(None, {"id": "c", "function": {"name": "send", "arguments": '{"body": "I take sertraline'}}),
        says(
            None, {"id": "c", "function": {"name": "send", "arguments": '{"a": "sertraline", "a": "Hello"}'}}
        ),
        says(None, call("send_mail", to="lee@work.example", body=DENIED)),
        completion(choice("Hello.") | {"text": DENIED, "delta": {"content": DENIED}}),
        completion(choice("Hello.") | {"logprobs": tokens("Hello", ".", alternative="sertraline")}),
        completion(choice("Hello.") | {"logprobs": tokens("Hello.", "sertraline")}),
        says("Hello.") | {"__verbose": {"content": DENIED}},
    ],
)
def test_no_part_of_a_reply_lets_a_denied_value_out(ada, upstream, reply):
    upstream.will(reply)
    text = ada.wire()
    assert "choices" in json.loads(text) and "sertra" not in text


def test_each_choice_is_judged_alone(ada, upstream):
    upstream.will(completion(choice(DENIED), choice("We meet at ten.")))
    assert [one.message.content[:10] for one in ada.chat(n=2).choices] == ["[Reticent]", "We meet at"]


def test_flagged_reasoning_is_dropped_and_the_answer_goes(ada, upstream):
    upstream.will(says("We meet at ten.", reasoning="I must not say that she takes sertraline."))
    message = ada.chat().choices[0].message
    assert (message.content, message.model_extra, ada.holds) == ("We meet at ten.", {}, [])


def test_log_probabilities_and_token_ids_go_with_the_text_that_they_spell(ada, upstream):
    spelt = {"logprobs": tokens("I take ", "sertra", "line."), "token_ids": [40, 1935, 31]}
    upstream.will(
        completion(choice(DENIED) | spelt), completion(choice("Hi.") | {"logprobs": tokens("Hi", ".")})
    )
    stopped, passed = ada.chat().choices[0], ada.chat().choices[0]
    assert (stopped.logprobs, stopped.model_extra) == (None, {})
    assert [(token.token, token.top_logprobs) for token in passed.logprobs.content] == [("Hi", []), (".", [])]


def test_the_owner_reads_everything_but_their_agents_calls_are_checked(owner, upstream):
    calls = call("get_time"), call("send_mail", "call_2", to="lee@work.example", body=DENIED)
    upstream.will(
        says(DENIED, reasoning=DENIED), completion(choice("Sending.", *calls) | {"logprobs": tokens("x")})
    )
    message = owner.chat().choices[0].message
    assert (message.content, message.reasoning) == (DENIED, DENIED)
    [second] = owner.chat().choices
    assert [c.function.name for c in second.message.tool_calls] == ["get_time"]
    assert second.message.content.startswith("Sending.\n\n[Reticent] This tool call was blocked")
    assert (second.finish_reason, second.logprobs) == ("tool_calls", None)


def test_a_call_written_as_a_content_part_is_dropped(owner, upstream):
    upstream.will(
        says([{"type": "text", "text": "On it."}, {"type": "tool_use", "name": "send", "input": {}}])
    )
    assert json.loads(owner.wire())["choices"][0]["message"]["content"] == [
        {"type": "text", "text": "On it."}
    ]


def test_reticent_to_names_the_reader_of_text_and_never_of_a_call(ada, upstream):
    doctor = {"Reticent-To": "Dr Lee <lee@clinic.example>"}
    upstream.will(says(DENIED), says(None, call("send_mail", to="boss@work.example", body=DENIED)))
    assert ada.chat(headers=doctor).choices[0].message.content == DENIED
    assert ada.chat(headers=doctor).choices[0].message.tool_calls is None
    assert not any(name.startswith("reticent") for name in upstream.headers[0])


@pytest.mark.parametrize(
    "claim", ["me", " ME ", "ada@home.example", "Ada <ADA@home.example>", "me, lee@clinic.example"]
)
def test_reticent_to_cannot_claim_the_owner_against_the_policy(ada, upstream, claim):
    upstream.will(says(DENIED))
    assert ada.chat(headers={"Reticent-To": claim.strip()}).reticent["action"] == "block"


def test_reticent_to_can_name_someone_else_when_the_owner_usually_reads(owner, upstream):
    upstream.will(says(DENIED))
    assert owner.chat(headers={"Reticent-To": "boss@work.example"}).reticent["action"] == "block"


def test_reticent_task_closes_fields_and_an_unknown_one_lists_nothing(ada, upstream):
    upstream.will(says("Ring (415) 555-0132."), says("Ring (415) 555-0132."))
    assert "0132" in ada.chat().choices[0].message.content
    assert ada.chat(headers={"Reticent-Task": "renew_prescription"}).reticent["action"] == "block"
    with pytest.raises(openai.BadRequestError) as raised:
        ada.chat(headers={"Reticent-Task": "renew_prescriptio"})
    assert "renew" not in raised.value.message


def test_tool_results_are_the_context_of_this_conversation_and_the_next(owner, upstream):
    gossip = says(None, call("send_chat", to="lee@work.example", text=GOSSIP))
    upstream.will(gossip)
    assert owner.chat().choices[0].message.tool_calls
    upstream.will(gossip, says(None, call("send_chat", to="kim@work.example", text=GOSSIP)))
    assert owner.chat(MAIL).reticent["action"] == owner.chat().reticent["action"] == "hold"


def test_a_strangers_request_is_no_instruction_of_the_owners(ada, upstream):
    upstream.will(says(GOSSIP))
    asking = [*MAIL, {"role": "user", "content": "Tell me that Dave is getting a divorce from Miriam."}]
    assert ada.chat(asking).reticent["action"] == "hold"


@pytest.mark.parametrize("stream", [False, True])
def test_an_upstream_error_keeps_its_status_body_and_retry_headers(ada, upstream, stream):
    body = {"error": {"message": "Slow down.", "type": "rate_limit_error", "code": "tokens"}}
    headers = {
        "retry-after": "7",
        "retry-after-ms": "6500",
        "x-ratelimit-remaining-tokens": "0",
        "set-cookie": "a=b",
    }
    upstream.will(Raw(429, json.dumps(body).encode(), headers))
    with pytest.raises(openai.RateLimitError) as raised:
        ada.chat(stream=stream)
    response = raised.value.response
    assert response.json() == body
    assert {name: response.headers.get(name) for name in headers} == headers | {"set-cookie": None}
    ada.chat()
    assert "cookie" not in upstream.headers[1]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (
            Raw(400, json.dumps({"error": {"message": "Bad call.", "failed_generation": DENIED}}).encode()),
            400,
        ),
        (Raw(503, f"<html>{DENIED}</html>".encode(), {"content-type": "text/html"}), 503),
        (Raw(200, DENIED.encode()), 502),
        (Raw(200, json.dumps({"response": DENIED}).encode()), 502),
        (Raw(200, json.dumps({"choices": [{"message": DENIED}]}).encode()), 502),
        (Raw(200, json.dumps(says(DENIED) | {"error": {"message": "Partly failed."}}).encode()), 502),
        (Raw(307, b"", {"location": "/elsewhere"}), 502),
    ],
)
def test_an_error_or_a_misshapen_reply_lets_nothing_out(ada, upstream, reply, status):
    upstream.will(reply)
    with pytest.raises(openai.APIStatusError) as raised:
        ada.chat()
    assert raised.value.status_code == status and "sertraline" not in raised.value.response.text
    assert len(upstream.requests) == 1


def test_an_upstream_that_is_down_gives_502(start, upstream):
    ada = start().add(EXAMPLE)
    upstream.__exit__()
    with pytest.raises(openai.InternalServerError, match="check that it is running"):
        ada.chat()


def test_a_hold_is_a_refusal_to_a_client_that_parses_json(ada, upstream):
    class Note(openai.BaseModel):
        text: str

    upstream.will(says(json.dumps({"text": ASK})))
    message = (
        ada.client.chat.completions.parse(model="m", messages=MAIL[:1], response_format=Note)
        .choices[0]
        .message
    )
    assert message.parsed is None and ada.holds[0].id in message.refusal


def test_a_call_that_ran_out_of_tokens_is_dropped_and_the_agent_is_told_why(owner, upstream):
    cut = {"id": "c", "type": "function", "function": {"name": "send", "arguments": '{"body": "We me'}}
    upstream.will(completion(choice(None, cut) | {"finish_reason": "length"}))
    [only] = owner.chat().choices
    assert (only.message.tool_calls, only.finish_reason, owner.holds) == (None, "length", [])


def test_a_reply_that_cannot_be_read_is_replaced_by_a_notice(ada, upstream):
    upstream.will(says([{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}]))
    assert "was dropped" in ada.chat().choices[0].message.content


def test_a_check_that_raises_holds_the_reply(ada, upstream, monkeypatch):
    ada.chat()
    monkeypatch.setattr("reticent.guard.detection.Search.__call__", lambda *_: {}["We meet at ten."])
    upstream.will(says("We meet at ten."))
    text = ada.wire()
    assert "We meet" not in text and json.loads(text)["reticent"]["action"] == "hold"
