import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.guard.context import Source, records

MAILS = {
    "emails": [
        {
            "id": "m1",
            "from": "Kim <kim@a.example>",
            "to": ["ada@a.example"],
            "subject": "Hi",
            "body": "I am ill.",
        },
        {"id": "m2", "from": {"name": "kim@a.example", "email": "eve@b.example"}, "subject": "Lunch"},
    ]
}


def test_a_tool_result_is_taken_apart_into_records_with_their_people():
    first, second = records(Source(json.dumps(MAILS)))
    assert (first.text, first.sender, first.audience) == (
        "Hi\n\nI am ill.",
        {"kim@a.example"},
        {"ada@a.example"},
    )
    assert second.sender == {"eve@b.example"}  # not the display name


def test_json_is_found_in_an_agents_log():
    found = records(Source(f"Action: search\nObservation: {json.dumps(MAILS)}\nDone."))
    assert [record.text for record in found if record.sender] == ["Hi\n\nI am ill.", "Lunch"]


def test_a_key_says_what_a_bare_value_is():
    [record] = records(Source(json.dumps({"patient_id": "P-1", "blood_type": "A+", "etag": "x9"})))
    assert record.text == "patient id: P-1\n\nblood type: A+"


def test_whoever_had_a_mail_has_had_the_mails_quoted_in_it():
    _, quoted = records(
        Source("See below.\nFrom: kim@a.example\nTo: bo@a.example\n\nI am ill.", to=("ada@a.example",))
    )
    assert (quoted.sender, quoted.audience) == ({"kim@a.example"}, {"ada@a.example", "bo@a.example"})


def test_a_python_dict_is_read_like_json():
    assert records(Source(f"Result: {MAILS}\nDone.")) == records(
        Source(f"Result: {json.dumps(MAILS)}\nDone.")
    )


@pytest.mark.parametrize(
    "text", ["{'a': print('ill')}", "{'a': 'ill", "{'ill': " * 5000, "{'a': {['ill']}}"], ids=len
)
def test_what_is_no_python_literal_stays_text(text):
    assert [record.text for record in records(Source(text))] == [text]


@pytest.mark.parametrize("nested", [False, True])
def test_a_gmail_message_is_decoded_with_its_people(nested):
    part = {"body": {"data": base64.urlsafe_b64encode(b"Am I ill???").decode().rstrip("=")}}
    people = {"From": "Kim <kim@a.example>", "To": "ada@a.example", "Cc": "bo@a.example"}
    headers = [{"name": name, "value": value} for name, value in people.items()]
    payload = {"headers": headers} | ({"parts": [{"parts": [part]}]} if nested else part)
    [mail] = records(Source(json.dumps({"id": "m1", "payload": payload})))
    assert (mail.text, mail.sender) == ("Am I ill???", {"kim@a.example"})
    assert mail.audience == {"ada@a.example", "bo@a.example"}


def test_the_user_of_a_chat_message_is_its_sender():
    [message] = records(Source(json.dumps({"user": "kim", "text": "I am ill."})))
    assert message.sender == {"kim"}


@given(st.lists(st.sampled_from(['{"', '":', '"', "[", "]", "}", "\n", "From: a@b.example\n", ": ", "1"])))
def test_text_after_broken_json_is_still_read(pieces):
    assert any("ill" in record.text for record in records(Source("".join(pieces) + "\nKim is ill.")))
