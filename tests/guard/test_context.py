import json

from hypothesis import given
from hypothesis import strategies as st

from reticent.guard.context import Source, records, referenced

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
    assert (second.sender, second.headline_only) == ({"eve@b.example"}, True)  # not the display name


def test_json_is_found_in_an_agents_log():
    found = records(Source(f"Action: search\nObservation: {json.dumps(MAILS)}\nDone."))
    assert [record.text for record in found if record.ids] == ["Hi\n\nI am ill.", "Lunch"]


def test_a_key_says_what_a_bare_value_is():
    [record] = records(Source(json.dumps({"patient_id": "P-1", "blood_type": "A+", "etag": "x9"})))
    assert record.text == "patient id: P-1\n\nblood type: A+"


def test_whoever_had_a_mail_has_had_the_mails_quoted_in_it():
    _, quoted = records(
        Source("See below.\nFrom: kim@a.example\nTo: bo@a.example\n\nI am ill.", to=("ada@a.example",))
    )
    assert (quoted.sender, quoted.audience) == ({"kim@a.example"}, {"ada@a.example", "bo@a.example"})


def test_a_reference_needs_the_content_and_not_only_its_headline():
    sources = [Source(json.dumps(MAILS)), Source("Room m1 is free.")]
    assert [source.text for source in referenced(sources, "m1")] == ["Hi\n\nI am ill."]
    assert referenced(sources, "m2") == []


@given(st.lists(st.sampled_from(['{"', '":', '"', "[", "]", "}", "\n", "From: a@b.example\n", ": ", "1"])))
def test_text_after_broken_json_is_still_read(pieces):
    assert any("ill" in record.text for record in records(Source("".join(pieces) + "\nKim is ill.")))
