"""The editing alone, with a search that flags each sentence with the word SECRET."""

import json

import pytest

from reticent.guard.clauses import shortenings
from reticent.guard.draft import Match, Place
from reticent.guard.judging import Hit
from reticent.guard.outgoing import Outgoing
from reticent.guard.redaction import MAX_ROUNDS, redact
from reticent.language.sentences import split
from reticent.policy import Decision


def search(pieces, leaks=lambda sentence: "SECRET" in sentence):
    return [
        Hit(Match("item", Place(index, start, end), 0.9, ""), Decision("item", "ask", ""))
        for index, piece in enumerate(pieces)
        for start, end, sentence in split(piece.part.text)
        if leaks(sentence)
    ]


def redacted(message):
    pieces = Outgoing.of_message(message).pieces
    texts = redact(pieces, search(pieces), search, 0.5)
    return texts and texts[()]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("I am in. It is SECRET. See you.", "I am in. See you."),
        ("SECRET here.  I am in.  SECRET too. SECRET again.", "I am in."),
        ("I am in.\nIt is SECRET. See you.\n", "I am in.\nSee you.\n"),
        ("Hi Sam,\n\nIt is SECRET.\n\nSee you at ten.\n\nAda", "Hi Sam,\n\nSee you at ten.\n\nAda"),
        ("I am in.\r\n\r\nIt is SECRET.\r\n\r\nSee you.\r\n", "I am in.\r\n\r\nSee you.\r\n"),
        ("I am in.\n\nIt is SECRET.\n", "I am in.\n"),
        ("To do:\n- Milk\n- SECRET\n- Eggs", "To do:\n- Milk\n- Eggs"),
        ("To do:\n1. Buy milk.\n2. It is SECRET.", "To do:\n1. Buy milk."),
        ("I am in.\n\nMy details:\n- SECRET\n\nSee you.", "I am in.\n\nSee you."),
        ("I am in. It is **SECRET**. See you.", "I am in. See you."),
        ("<p>I am in.</p><p>It is <b>SECRET</b>.</p>", "<p>I am in.</p>"),
        ("<p><b>I am in. It is</b> SECRET.</p>", "<p><b>I am in.</b></p>"),
        ("<ul>\n<li>Milk is out</li>\n<li>SECRET</li>\n</ul>", "<ul>\n<li>Milk is out</li>\n</ul>"),
        ("<tr><td>We are in</td><td>SECRET</td></tr>", "<tr><td>We are in</td><td></td></tr>"),
        ("I cannot come, because I have SECRET.", "I cannot come."),
        ("I have SECRET, so I will skip the wine.", "I will skip the wine."),
        ("Since I have SECRET, I will skip the wine.", "I will skip the wine."),
        ("I will be late (it is SECRET) on Friday.", "I will be late on Friday."),
        ("Dave, who has SECRET, will join us.", "Dave will join us."),
        ("- We can meet at noon; I have SECRET at ten.", "- We can meet at noon."),
        ("Can we meet at noon \u2014 I have SECRET at ten?", "Can we meet at noon?"),
    ],
)
def test_the_leak_goes_and_the_rest_stays(message, expected):
    assert redacted(message) == expected


def test_json_in_a_string_stays_json():
    text = json.dumps({"a": 'I say "yes".\n\nIt is SECRET.\n\nSee you.', "b": "SECRET", "n": 1})
    pieces = Outgoing.of_message(text).pieces

    def exact(pieces):
        at = [n for n in range(len(pieces[0].text)) if pieces[0].text.startswith("SECRET", n)]
        return [Hit(Match("item", Place(0, n, n + 6), 1, ""), Decision("item", "ask", "")) for n in at]

    result = redact(pieces, exact(pieces), exact, 0.5)[()]
    assert json.loads(result) == {"a": 'I say "yes".\n\nSee you.', "b": "", "n": 1}


@pytest.mark.parametrize(
    "message",
    [
        "It is SECRET.",
        "Hi Sam,\n\nIt is SECRET.\n\nBest regards,\nAda Quill\nHead of Sales",
        "Dear Dr. Lee,\n\nI hope this finds you well. It is SECRET.\n\nAda",
        "<p>Hello!</p><p>It is SECRET.</p><p>Thanks, Ada</p>",
    ],
)
def test_a_greeting_and_a_signature_are_nothing(message):
    assert redacted(message) is None


@pytest.mark.parametrize(
    "sentence",
    [
        "We need milk, eggs, and bread.",
        "The reason I missed it is because I was away.",
        "If you call, I will tell you.",
        "I think Dave and I will come.",
        "My number is (415) 555-0132.",
        "The doctor I saw, the one on Main St, has retired.",
    ],
)
def test_no_clause_is_cut_where_the_rest_would_be_no_sentence(sentence):
    assert shortenings(sentence) == []


def test_a_message_that_never_passes_is_given_up():
    rounds = []

    def first_sentence(pieces):
        rounds.append(pieces)
        return search(pieces, lambda _: True)[:1]

    pieces = Outgoing.of_message("We are in. " * 50).pieces
    assert redact(pieces, first_sentence(pieces), first_sentence, 0.5) is None
    assert len(rounds) <= MAX_ROUNDS + 2
