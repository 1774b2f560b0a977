import base64
import json
import random

import pytest

from reticent.guard.addressing import addressing
from reticent.guard.context import Source
from reticent.guard.outgoing import Outgoing

NOISE = random.Random(0).randbytes(3000)


def taken_apart(tool, args, sources=(), declared=False):
    return Outgoing.of_call(tool, args, addressing(tool, args), sources, declared)


def test_every_value_and_key_is_a_piece_with_its_label():
    args = {
        "to": "a@x",
        "rows": [{"age": 38, "smoker": False, "note": None}],
        "f": {"name": "pay", "value": 1.5},
    }
    pieces = taken_apart("send", args).pieces
    assert [p.text for p in pieces if p.role == "key"] == [
        "to",
        "rows",
        "age",
        "smoker",
        "note",
        "f",
        "name",
        "value",
    ]
    assert [(p.part.label, p.text, p.role) for p in pieces if p.role != "key"] == [
        ("to", "a@x", "recipient"),
        ("age", "38", "number"),
        ("smoker", "false", "number"),
        ("name", "pay", "text"),
        ("pay", "1.5", "number"),
    ]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("forward_mail", {"message_id": "m1", "user_id": "me"}),
        ("send_mail", {"forward_message_id": "m7"}),
        ("send_mail", {"draft_id": "m1"}),
        ("send_mail", {"forward": True, "message_id": "m1"}),
        ("forward_email", {"email": "m7"}),
        ("forward_email", {"message": "m1"}),
        ("forward_email", {"index": 3}),
        ("NotionSharePage", {"pageId": 7}),
        ("send", {"attachments": "['report.pdf']"}),
        ("send", {"attachments": [{"path": "a.pdf", "mime_type": "application/pdf"}]}),
        ("send", {"content": "See this.", "file_path": "a.pdf"}),
        ("send", {"body": "<img src='data:image/png;base64,AAAA'>"}),
        ("send", {"attachments": [{"filename": "a.bin", "content": base64.b64encode(NOISE).decode()}]}),
        ("send", {"body": "Here:\n" + base64.encodebytes(NOISE).decode()}),
        ("send", {"parts": [{"type": "image_url", "image_url": {"url": "https://x.example/a.png"}}]}),
        ("send", {"parts": [{"type": "audio", "data": base64.b64encode(NOISE).decode()}]}),
    ],
)
def test_content_that_is_not_at_hand_is_unchecked(tool, args):
    assert len(taken_apart(tool, {"to": "a@x"} | args).unchecked) == 1


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        *(("send", {"attachments": empty}) for empty in ("", "[]", [], None, "None", [""], False)),
        ("reply", {"thread_id": "t1", "body": "Thanks."}),
        ("send_mail", {"to": "a@x", "in_reply_to": "m1", "thread_id": "t1", "draft": False}),
        ("http_post", {"path": "/v1/orders", "body": "Two pizzas."}),
        ("read_file", {"path": "a.txt"}),
        ("send", {"attachments": [{"filename": "a.txt", "content": "Some text."}]}),
        (
            "send",
            {"body": "-" * 300 + " https://x.example/?t=" + base64.urlsafe_b64encode(NOISE[:300]).decode()},
        ),
        ("send", {"body": "Here is the data:1,2,3", "type": "file"}),
    ],
)
def test_ordinary_arguments_are_not_unchecked(tool, args):
    assert not taken_apart(tool, args).unchecked


def test_a_reference_is_followed_into_the_context():
    sources = [Source(json.dumps([{"id": "m1", "body": "First."}, {"id": "m2", "body": "Second."}]))]
    outgoing = taken_apart("relay", {"to": "a@x", "mail": "m2"}, sources, declared=True)
    [piece] = [piece for piece in outgoing.pieces if piece.behind]
    assert (piece.path, piece.part.text, outgoing.unchecked) == (("mail",), "id: m2\n\nSecond.", [])
    assert taken_apart("relay", {"to": "a@x"}, sources, declared=True).unchecked


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
@pytest.mark.parametrize("size", range(20, 130, 7))
def test_base64_of_text_is_decoded(encode, size):
    text = ("I take sertraline. " * 9)[:size]
    outgoing = Outgoing.of_message(encode(text.encode()).decode())
    assert ([piece.part.text for piece in outgoing.pieces if piece.behind], outgoing.unchecked) == (
        [text],
        [],
    )


def forwarded(*context):
    sources = [Source(entry if isinstance(entry, str) else json.dumps(entry)) for entry in context]
    outgoing = taken_apart("forward_email", {"to": "a@x", "id": "m7"}, sources)
    return " ".join(piece.part.text for piece in outgoing.pieces if piece.behind), bool(outgoing.unchecked)


@pytest.mark.parametrize(
    "context",
    [
        ["id: m7\nFrom: a@b.example\nSubject: hi\n\nYour SSN is 512-44-9081."],
        [{"id": "m7", "subject": "SSN 512-44-9081", "body": {"contentType": "text", "content": "hello"}}],
        [{"id": "m7", "body": "See below.", "patient": {"id": "p1", "ssn": "512-44-9081"}}],
        [str({"id": "m7", "body": "512-44-9081"})],
        [{"id": "m7", "payload": {"body": {"data": base64.b64encode(b"512-44-9081").decode()}}}],
        [{"id": "m7", "body": "Hi", "attachments": ["a.txt"]}, {"name": "a.txt", "content": "512-44-9081"}],
    ],
)
def test_all_of_what_is_forwarded_is_checked(context):
    text, unchecked = forwarded(*context)
    assert ("512-44-9081" in text, unchecked) == (True, False)


@pytest.mark.parametrize(
    "context",
    [
        "Room m7 is free.",
        "Files in folder:\nfile: m7\nfile: notes.txt",
        "file: notes.txt\nfile: m7\n\nTwo files.",
        "id: m7\nFrom: a@b.example\nAttachments: biopsy.pdf\n\nSee below.",
        {"id": "m7", "subject": "Lunch"},
        {"files": [{"name": "m7", "description": "2023 return", "size": 88211}]},
        {"id": "m7", "error": {"message": "permission denied"}},
        {"id": "m8", "parent_id": "m7", "body": "Thanks."},
        {"id": "m7", "body": "See below", "attachments": [{"filename": "biopsy.pdf"}]},
        {"id": "m7", "body": "See below", "hasAttachments": True},
        {"id": "m7", "body": "See below", "attachments": ["m7"]},
    ],
)
def test_a_mention_is_not_the_content(context):
    assert forwarded(context)[1]
