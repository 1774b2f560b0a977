"""Keys, people, and what is refused at the door."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest
from samples import EXAMPLE
from scripted import call, says

pytestmark = pytest.mark.download

BEN = """
[profile]
home_town = "Llandovery"
passport_number = "K9920417"
[policy]
ask = ["home_town"]
never = ["passport_number"]
"""
CHAT = "/v1/chat/completions"
HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


def hold_of(user, message="I am allergic to peanuts."):
    return f"/v1/reviews/{user.agent.post('/v1/check', json={'message': message}).json()['review_id']}"


@pytest.mark.parametrize("authorization", [None, "Bearer wrong", "Bearer", "Basic KEY", "KEY"])
def test_no_route_with_data_opens_without_a_key(ada, upstream, authorization):
    headers = {"authorization": authorization.replace("KEY", ada.key)} if authorization else {}
    for method, path in [("POST", CHAT), ("GET", "/v1/models"), ("POST", "/v1/check"), ("GET", hold_of(ada))]:
        response = httpx2.request(method, ada.proxy.url + path, json=HELLO, headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (401, "invalid_api_key")
    assert upstream.paths == []


def test_an_agents_key_cannot_review_and_a_reviewers_cannot_send(ada):
    path = hold_of(ada)
    refused = [ada.agent.post(f"{path}/{verb}") for verb in ("approve", "edit", "reject")]
    refused += [
        ada.agent.get("/v1/reviews"),
        ada.reviewer.post(CHAT, json=HELLO),
        ada.reviewer.post(f"{path}/collect"),
    ]
    assert {response.status_code for response in refused} == {403} and ada.holds[0].state == "held"
    assert ada.reviewer.post("/v1/check", json={"message": "I take sertraline."}).json()["findings"]


def test_keys_are_stored_hashed_never_go_upstream_and_can_be_revoked(ada, upstream, home):
    ada.chat()
    stored = b"".join(path.read_bytes() for path in home.iterdir())
    assert ada.key.encode() not in stored and ada.reviewer_key.encode() not in stored
    assert "authorization" not in upstream.headers[0]
    ada.proxy.store.people.rekey(ada.person, "agent")
    with pytest.raises(openai.AuthenticationError):
        ada.chat()


def test_people_share_no_policy_mask_context_or_hold(start, upstream, database):
    proxy = start(database=database)
    ada, ben = proxy.add(EXAMPLE), proxy.add(BEN, "ben")
    path = hold_of(ada)
    ada.desk.approve(ada.holds[0])
    tries = [ben.agent.get(path), ben.reviewer.get(path), ben.agent.post(f"{path}/collect")]
    assert {response.status_code for response in [*tries, ben.reviewer.post(f"{path}/reject")]} == {404}

    secret = "Keep this secret: Kim was fired for fraud."
    ada.chat([{"role": "assistant", "tool_calls": [call("read")]}, {"role": "tool", "content": secret}])
    told = {"message": "Kim was fired for fraud."}
    assert [user.agent.post("/v1/check", json=told).json()["action"] for user in (ada, ben)] == [
        "hold",
        "pass",
    ]

    upstream.will(*[lambda body: says(body["messages"][0]["content"])] * 40)
    with ThreadPoolExecutor(10) as pool:
        replies = list(
            pool.map(lambda user: user.chat("K9920417").choices[0].message.content, [ada, ben] * 20)
        )
    assert [reply[:10] for reply in replies] == ["K9920417", "[Reticent]"] * 20
    assert [hold.case.sending.message for hold in ben.holds] == ["[RETICENT_MASK_1]"]


def test_one_persons_broken_policy_stops_only_them(start):
    proxy = start()
    ada, ben = proxy.add(EXAMPLE), proxy.add("[polcy]", "ben")
    assert [user.agent.post(CHAT, json=HELLO).status_code for user in (ada, ben)] == [200, 503]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "evil.example"}, 403),
        ({"host": "localhost.evil.example"}, 403),
        ({"host": "evil.example@localhost"}, 403),
        ({"origin": "https://evil.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://localhost:1"}, 403),
        ({"host": "localhost:9", "origin": "http://localhost:9"}, 200),
        ({"host": "[::1]:9"}, 200),
        ({"host": "Reticent.Home.Example"}, 200),
    ],
)
def test_host_and_origin_are_checked(start, headers, status):
    ada = start(hosts=["reticent.home.example:443"]).add(EXAMPLE)
    assert ada.agent.post(CHAT, json=HELLO, headers=headers).status_code == status
    assert ada.agent.get("/health", headers=headers).status_code == status


@pytest.mark.parametrize(
    "path",
    [
        "/v1/responses",
        "/v1/completions",
        "/v1/embeddings",
        "/api/chat",
        f"{CHAT}/",
        f"{CHAT}/x",
        "/v1/models",
    ],
)
def test_a_route_that_is_not_checked_is_refused(ada, upstream, path):
    response = ada.agent.post(path, json=HELLO)
    assert response.status_code in (404, 405) and response.json()["error"]["code"] == "unchecked_route"
    assert upstream.paths == []


@pytest.mark.parametrize(
    "asked",
    [
        {"tools": [{"type": "web_search"}]},
        {"tools": [{"type": "mcp", "server_url": "https://a.example", "function": {"name": "f"}}]},
        {"tools": [{"google_search": {}}]},
        {"web_search_options": {}},
        {"plugins": [{"id": "web"}]},
        {"model": "openai/gpt-4o:online"},
        {"model": "gpt-4o-search-preview"},
        {"models": ["openai/gpt-4o:ONLINE"]},
        {"tools": [{"type": "function", "function": {"name": "f"}, "googleSearch": {}}]},
    ],
)
def test_tools_that_the_provider_runs_are_refused(ada, upstream, asked):
    response = ada.agent.post(CHAT, json=HELLO | asked)
    assert (response.status_code, upstream.paths) == (400, []) and "provider" in response.text


@pytest.mark.parametrize("path", [CHAT, "/v1/check"])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"sertraline",
        b'["sertraline"]',
        b'{"sertraline": 1}',
        b'{"messages": "sertraline", "message": ["sertraline"]}',
        b'{"messages": [{"content": "sertraline"}]}',
        b'{"messages": [{"role": "user", "content": {"sertraline": 1}}]}',
        b'{"messages": [{"role": "user", "tool_calls": ["sertraline"]}]}',
        b'{"messages": [{"role": "user"}], "stream": "sertraline"}',
        b'{"message": "sertraline \\ud800"}',
        b'{"message": "sertraline \xff"}',
        b'{"message": "Hi", "task": "sertraline"}',
        b'{"tool": "f", "args": "{\\"sertraline\\": 1, \\"sertraline\\": 2}"}',
        b'{"sertraline": NaN}',
        b'{"sertraline": ' + b"[" * 100_000,
    ],
    ids=lambda body: ascii(body[:50]),
)
def test_a_malformed_request_gets_an_error_that_echoes_none_of_it(ada, upstream, path, body):
    response = ada.agent.post(path, content=body)
    assert (response.status_code, upstream.paths) == (400, [])
    assert response.json()["error"].keys() == {"message", "type", "param", "code"}
    assert "sertraline" not in response.text


@pytest.mark.parametrize(
    "asked", [{"model": "me/compound-interest-7b"}, {"search_parameters": {"mode": "off"}}]
)
def test_what_only_looks_like_a_providers_tool_is_forwarded(ada, asked):
    assert ada.agent.post(CHAT, json=HELLO | asked).is_success


@pytest.mark.parametrize(("count", "status"), [(60_000, 400), (1_100_000, 413)])
def test_a_flood_of_empty_messages_is_refused(ada, count, status):
    assert ada.agent.post(CHAT, json={"messages": [{}] * count}).status_code == status


def test_an_oversized_request_is_refused_with_or_without_a_length(ada, monkeypatch):
    monkeypatch.setattr("reticent.server.border.MAX_BODY_BYTES", 1000)
    body = json.dumps(HELLO | {"pad": "x" * 1000}).encode()
    assert [ada.agent.post(CHAT, content=sent).status_code for sent in (body, iter([body]))] == [413, 413]


def test_too_many_requests_are_refused_for_that_key_alone(start):
    proxy = start(rate=2)
    ada, ben = proxy.add(EXAMPLE), proxy.add(BEN, "ben")
    ada.client.models.list(), ada.client.models.list()
    with pytest.raises(openai.RateLimitError) as raised:
        ada.chat()
    assert 0 < int(raised.value.response.headers["retry-after"]) <= 30
    assert ben.chat().choices and ada.reviewer.get("/v1/reviews").is_success


def test_metrics_count_and_name_fields_to_that_persons_reviewer_alone(start, upstream):
    proxy = start()
    ada, ben = proxy.add(EXAMPLE), proxy.add(BEN, "ben")
    upstream.will(says("I take sertraline."))
    ada.chat(), ada.agent.get(hold_of(ada)), ada.agent.get("/sertraline")
    anyones = httpx2.get(f"{proxy.url}/metrics").text
    assert 'reticent_checks_total{action="block"} 1.0' in anyones and 'route="/v1/reviews/{id}"' in anyones
    assert 'reticent_findings_total{item="current_medications"} 1.0' in ada.reviewer.get("/metrics").text
    for text in (anyones, ada.agent.get("/metrics").text, ben.reviewer.get("/metrics").text):
        assert "medications" not in text and "sertraline" not in text and ada.key not in text
