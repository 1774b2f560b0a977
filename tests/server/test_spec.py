"""/openapi.json is true to the routes and to their answers. scripts/fuzz_server.py tries it further."""

import json
from unittest.mock import Mock

import httpx2
import pytest
from jsonschema import Draft202012Validator
from scripted import call, says

from reticent.server.app import Api
from reticent.server.spec import document

pytestmark = pytest.mark.download
ASKED = "I am allergic to peanuts."


def operations():
    return {(method.upper(), path) for path, methods in document()["paths"].items() for method in methods}


def test_it_has_every_route_but_the_pages():
    routes = [route for route in Api(Mock(), Mock(), Mock()).app().routes if route.path[:7] != "/review"]
    assert operations() == {(verb, one.path_format) for one in routes for verb in one.methods - {"HEAD"}}


def test_each_route_takes_and_gives_what_it_describes(ada, upstream):
    spec, seen = httpx2.get(f"{ada.proxy.url}/openapi.json").json(), set()

    def fits(content, value):
        schema = content["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": spec["components"]}).validate(value)

    def ask(role, route, body=None, status=200, **in_path):
        method, path = route.split()
        described = spec["paths"][path][method.lower()]
        if body is not None:
            fits(described["requestBody"], body)
        response = getattr(ada, role).request(method, path.format(**in_path), json=body)
        assert response.status_code == status
        assert not described["security"] or ({role: []} in described["security"]) == (status != 403)
        fits(described["responses"]["200" if status == 200 else "4XX"], response.json())
        seen.add((method, path))
        return response.json()

    upstream.will(says(ASKED, call("send_mail", to="lee@work.example", body=ASKED)))
    reply = ask("agent", "POST /v1/chat/completions", {"messages": [{"role": "user", "content": "Go on."}]})
    text, mail = (review["id"] for review in reply["reticent"]["reviews"])
    line = {"message": f"{ASKED} Thanks.", "to": "lee@work.example", "context": ["Lunch is at one."]}
    third = ask("agent", "POST /v1/check", line)["review_id"]
    ask("reviewer", "POST /v1/check", line)
    ask("reviewer", "GET /v1/reviews")
    ask("agent", "GET /v1/reviews", status=403)
    for role in ("agent", "reviewer"):
        ask(role, "GET /v1/reviews/{id}", id=mail)
    ask("reviewer", "POST /v1/reviews/{id}/edit", {"message": "No nuts, please."}, id=text)
    ask("reviewer", "POST /v1/reviews/{id}/approve", {"safer": False}, id=mail)
    ask("reviewer", "POST /v1/reviews/{id}/reject", {}, id=third)
    ask("agent", "POST /v1/reviews/{id}/collect", id=mail)
    ask("agent", "POST /v1/reviews/{id}/collect", status=409, id=mail)
    ask("agent", "GET /v1/models/{name}", name="scripted")
    for route in ("GET /v1/models", "GET /health", "GET /openapi.json"):
        ask("agent", route)
    assert operations() - seen == {("GET", "/metrics")}  # It is no JSON.


def test_a_wrong_method_is_told_the_right_one(ada):
    response = ada.agent.put("/v1/check")
    assert (response.status_code, response.headers["allow"]) == (405, "POST")


@pytest.mark.parametrize("models", [{"data": "scripted"}, {"data": ["scripted"]}, {"data": [{"id": 1}]}])
def test_a_misshapen_list_of_models_is_the_upstreams_fault(ada, upstream, models):
    upstream.models = models
    assert [ada.agent.get(path).status_code for path in ("/v1/models", "/v1/models/m")] == [502, 502]


@pytest.mark.parametrize("body", [{"revision": True}, {"revision": "1"}, {"safer": 1}, {"peanuts": 1}, []])
def test_a_misshapen_decision_does_nothing(ada, body):
    hold = ada.agent.post("/v1/check", json={"message": ASKED}).json()["review_id"]
    response = ada.reviewer.post(f"/v1/reviews/{hold}/approve", content=json.dumps(body))
    assert (response.status_code, "peanuts" in response.text, ada.holds[0].state) == (400, False, "held")
