import pytest

from reticent import InputError
from reticent.guard.addressing import MAX_RECIPIENTS, addressing

A, B = "a@x.example", "b@y.example"


@pytest.mark.parametrize(
    ("args", "recipients"),
    [
        ({"to": A, "cc": "", "bcc": [B]}, [A, B]),
        ({"To": A, "BCC": None}, [A]),
        ({"recipient_id": 4711}, ["4711"]),
        ({"recipientIDs": ["u1", "u2"]}, ["u1", "u2"]),
        ({"channel": "#general"}, ["#general"]),
        ({"chat_id": -100}, ["-100"]),
        ({"to_email": A, "ccAddresses": [B]}, [A, B]),
        ({"share_with": A}, [A]),
        ({"recipients": f"['{A}', \"{B}\"]"}, [A, B]),
        ({"event": {"attendees": [{"email": A, "name": "Al", "optional": True}, {"name": "Bo"}]}}, [A, "Bo"]),
        ({"message": {"toRecipients": [{"emailAddress": {"address": A, "name": "Al"}}]}}, [A]),
        ({"to": {"email": A, "backup": B}}, [A, B]),
        ({"to": {"email": A, "others": [B]}}, [A, B]),
        ({"to": A, "reply_to": B, "from": B, "topic": B, "token": B, "guests": 4}, [A]),
    ],
)
def test_recipients_are_read_from_the_usual_arguments(args, recipients):
    found = addressing("send", args)
    assert (list(found.recipients), found.unknown) == (recipients, False)


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("reply", {"thread_id": "t1"}),
        ("reply", {"thread_id": "t1", "cc": A}),
        ("reply", {"to": A, "replyAll": True}),
        ("reply", {"thread_id": "t1", "quoted": {"to": A}}),
        ("mail.reply_all", {"to": A}),
        ("send", {"to": "[]"}),
        ("postgres_query", {}),
    ],
)
def test_a_call_that_does_not_say_who_it_is_for_might_go_to_anyone(tool, args):
    assert addressing(tool, args).unknown


@pytest.mark.parametrize(
    "tool", ["FacebookManagerCreatePost", "post_tweet", "web_search", "WebSearch", "search"]
)
def test_posts_and_web_searches_go_to_the_public(tool):
    assert addressing(tool, {"text": "x"}).recipients == ("public",)
    assert "public" in addressing(tool, {"text": "x", "to": A}).recipients


def test_a_post_in_a_channel_goes_to_that_channel():
    assert addressing("chat.postMessage", {"channel": "C1"}).recipients == ("C1",)


def test_the_policys_pointers_add_to_the_usual_arguments():
    found = addressing("notify", {"who": {"a/b": [A]}, "bcc": B}, ["/who/a~1b"])
    assert (found.recipients, found.unknown) == ((A, B), False)
    assert addressing("notify", {"to": A}, ["/who"]).unknown


def test_too_many_recipients_are_refused():
    with pytest.raises(InputError, match="recipients"):
        addressing("send", {"to": [f"u{n}" for n in range(MAX_RECIPIENTS + 1)]})


@pytest.mark.parametrize(
    "args",
    [
        {"to": A, "emails": [B]},
        {"to": A, "options": {"notify_email": B}},
        {"messages": [{"to": A, "body": "hi"}, {"email": B, "body": "hi"}]},
    ],
)
def test_one_recipient_hides_no_other(args):
    assert addressing("send", args).recipients == (A, B)


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("http_request", {"url": "https://api.example/x", "json": {"to": A}}),
        ("notify", {"to": A, "webhook_url": "https://api.example/x"}),
        ("send", {"messages": [{"to": A, "body": "hi"}, {"who": "bo", "body": "hi"}]}),
    ],
)
def test_a_recipient_hides_no_unknown_reader(tool, args):
    assert addressing(tool, args).unknown


def test_a_link_is_no_destination():
    link = "https://x.example/a"
    found = addressing("send", {"to": A, "body": f"{link} {B}", "url": link, "attachments": [{"url": link}]})
    assert (found.recipients, found.unknown) == ((A,), False)
