import json

import pytest

from reticent import InputError
from reticent.guard import Request
from reticent.guard.arguments import MAX_CHARACTERS, MAX_DEPTH
from reticent.guard.context import Source


def nested(depth):
    return {"a": nested(depth - 1)} if depth else "sertraline"


def cyclic():
    args = {"body": "sertraline"}
    args["self"] = args
    return args


def doubled(times):
    value = []
    for _ in range(times):
        value = [value, value]
    return value


def test_what_is_unambiguous_is_accepted():
    line = {
        "Tool": "send",
        "args": '{"a": 1}',
        "to": "x",
        "secrets": "s",
        "context": "c",
        "task": None,
        "id": 7,
    }
    request = Request.parse(line)
    assert (request.args, request.to, request.secrets, request.id) == ({"a": 1}, ("x",), ("s",), 7)
    assert request.context == (Source("c"),)
    assert Request.parse({"tool": "t", "args": nested(MAX_DEPTH)}).args


def test_context_entries_keep_their_people_their_other_keys_and_their_numbers():
    mail = {"text": "Hi", "from": {"email": "a@x", "name": "Al"}, "to": "b@x", "cc": ["c@x"]}
    result = {"rows": [1, "é"]}
    plain, fuller, empty, other = Request.parse(
        {"message": "", "context": [mail, mail | {"id": "m1"}, None, result]}
    ).context
    assert plain == Source("Hi", "a@x", ("b@x", "c@x"))
    assert (json.loads(fuller.text)["id"], fuller.to) == ("m1", plain.to)
    assert (empty.text, json.loads(other.text)) == ("", result)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (["sertraline"], "one object"),
        ({}, "either a message"),
        ({"message": "sertraline", "tool": "t"}, "either a message"),
        ({"args": {}}, "need a tool"),
        ({"message": "x", "secret": ["sertraline"]}, "did you mean 'secrets'"),
        ({"message": "x", "I take sertraline": 1}, "unknown key"),
        ({"message": 5}, "message: expected text"),
        ({"message": "x", "secrets": [{"text": "sertraline"}]}, "secrets must be texts"),
        ({"message": "sertraline\ud800"}, "not valid Unicode"),
        ({"message": "x" * (MAX_CHARACTERS + 1)}, "message is longer"),
        ({"tool": "t", "args": "{sertraline"}, "not valid JSON"),
        ({"tool": "t", "args": '{"to": "a", "to": "b"}'}, "twice"),
        ({"tool": "t", "args": '{"on sertraline": 1, "on sertraline": 2}'}, "twice"),
        ({"tool": "t", "args": 5}, "must be an object"),
        ({"tool": "t", "args": nested(MAX_DEPTH + 1)}, "nests"),
        ({"tool": "t", "args": cyclic()}, "contains itself"),
        ({"tool": "t", "args": doubled(20)}, "values"),
        ({"tool": "t", "args": {"a": b"sertraline"}}, "bytes"),
        ({"tool": "t", "args": {"a": float("nan")}}, "float"),
        ({"tool": "t", "args": {1: "sertraline"}}, "JSON"),
        ({"message": "x", "context": [cyclic()]}, "context nests"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_and_no_value(line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        Request.parse(line)
    assert "sertraline" not in str(caught.value)
