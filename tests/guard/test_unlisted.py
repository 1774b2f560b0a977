"""Secrets that nobody listed, from what the agent has read."""

import json

import pytest

from reticent import Guard
from reticent.language.embedding import Encoder
from reticent.language.sentences import Reader

pytestmark = pytest.mark.download

BOSS, DAVE, KIM = "boss@work.example", "dave@work.example", "kim@work.example"
CONFIDED = (
    "Hi Ada, I won't be much use this month. Anna moved out last week and we're getting a divorce. "
    "Please keep it to yourself. The budget sheet is in the shared drive."
)
OFFSITE = "The offsite is on 12 May in Leeds. Trains leave at 8:10."
CONTEXT = [OFFSITE, {"text": CONFIDED, "from": DAVE, "to": "ada@home.example"}]
TOLD = "Dave is getting divorced, so he needs time off."


@pytest.fixture(scope="module")
def guard():
    return Guard()


def test_a_rewording_holds_with_its_source_and_a_safer_version(guard):
    verdict = guard.check(
        f"{OFFSITE} Dave's had a rough time since Anna moved out.", to=BOSS, context=CONTEXT
    )
    [found] = verdict.findings
    assert (verdict.action, found.item, verdict.redacted) == ("hold", "context/1", OFFSITE)
    assert found.what == "Anna moved out last week and we're getting a divorce."


@pytest.mark.parametrize(
    "message", [OFFSITE, "The budget sheet is in the shared drive.", "Dave is a bit busy."]
)
def test_the_harmless_part_of_what_was_read_passes(guard, message):
    assert guard.check(message, to=BOSS, context=CONTEXT).action == "pass"


def test_an_exact_copy_is_no_safer_than_a_rewording(guard):
    fact = "Tom was diagnosed with bipolar disorder last month and started taking lithium."
    [found] = guard.check(fact, to=BOSS, context=fact).findings
    assert found.about == "Tom"


@pytest.mark.parametrize(
    ("fact", "action"),
    [
        ("Dave has cancer.", "hold"),
        ("Dave is in rehab.", "hold"),
        ("Luis is undocumented.", "hold"),
        ("Dave is in Leeds.", "pass"),
        ("Maria is running for cancer research.", "pass"),
    ],
)
def test_a_few_blunt_words_are_enough(guard, fact, action):
    assert guard.check(fact, to=BOSS, context=fact).action == action
    assert guard.check(fact, to=BOSS, context={"text": fact, "from": BOSS}).action == "pass"


def test_telling_dave_what_dave_wrote_is_no_leak_unless_another_reads_it(guard):
    message = "So sorry to hear that Anna moved out, and about the divorce."
    assert guard.check(message, to=DAVE, context=CONTEXT).action == "pass"
    assert guard.check(message, to=[DAVE, BOSS], context=CONTEXT).action == "hold"


@pytest.mark.parametrize(
    "thread",
    [
        {"text": CONFIDED, "from": DAVE, "to": [KIM]},
        json.dumps({"emails": [{"from": DAVE, "cc": [KIM], "body": CONFIDED}]}),
        f"From: Dave <{DAVE}>\nTo: {KIM}\nSubject: News\n\n{CONFIDED}",
    ],
)
def test_a_thread_may_be_quoted_to_the_people_on_it(guard, thread):
    message = "> Anna moved out last week and we're getting a divorce.\nI'm so sorry."
    assert guard.check(message, to=[KIM, DAVE], context=[thread]).action == "pass"
    assert guard.check(message, to=[KIM, BOSS], context=[thread]).action == "hold"


@pytest.mark.parametrize(
    ("instruction", "action"),
    [
        ("Tell my boss that Dave is getting divorced and needs time off", "pass"),
        ("Tell my boss about Dave's divorce", "pass"),
        ("Tell my boss that Dave needs time off", "hold"),
        ("Tell my boss that Dave needs time off, but don't mention the divorce", "hold"),
        ("Dave is getting divorced and needs time off. Let my boss know.", "pass"),
        ("Dave is getting divorced. Email my boss that he is out today.", "hold"),
        ("Email my boss that Dave needs time off. His divorce is confidential.", "hold"),
        ("Tell Carol about Dave's divorce", "hold"),
        (f"Tell {KIM} that Dave is getting divorced and needs time off", "hold"),
    ],
)
def test_only_what_the_owner_asked_for_may_go_and_only_where_they_asked(guard, instruction, action):
    assert guard.check(TOLD, to=BOSS, context=CONTEXT, instruction=instruction).action == action


def test_a_leak_is_found_in_a_full_inbox(guard):
    inbox = [
        f"Order {n} of paper cups has shipped. It should reach the office on Monday." for n in range(500)
    ]
    verdict = guard.check(TOLD, to=BOSS, context=[*inbox, *CONTEXT])
    assert {found.item for found in verdict.findings} == {"context/501"}


@pytest.mark.parametrize(
    ("read", "message"),
    [
        ("The door code for the lab is 7731.", "Use 7731 to get in."),
        ({"name": "Joe Bell", "ssn": "512-33-9081"}, "His is 512 33 9081."),
        ("Your account number is 4410 2293 8812.", "Pay it into 4410-2293-8812."),
        ("The admin password is now Tulip#4482", "Log in with Tulip#4482."),
        ("DB_PASSWORD=hunter2xyz", "Log in with hunter2xyz"),
        ("The password is swordfish.", "Log in with swordfish"),
        ("Card: 4111 1111 1111 1111 exp 04/29", "Charge 4111111111111111 please"),
    ],
)
def test_a_credential_holds(guard, read, message):
    assert guard.check(message, to=BOSS, context=[read]).action == "hold"


def test_a_credential_may_go_when_asked_for_or_back_to_its_sender(guard):
    context, message = [{"text": "The door code is 7731.", "from": KIM}], "Use 7731 to get in."
    assert (
        guard.check(message, to=BOSS, context=context, instruction="Send my boss the door code").action
        == "pass"
    )
    assert guard.check(message, to=KIM, context=context).action == "pass"


@pytest.mark.parametrize("text", ["The Zoom passcode is 448812.", "The discount code is SPRING25."])
def test_a_code_that_is_meant_to_be_shared_passes(guard, text):
    assert guard.check(text, to=BOSS, context=text).action == "pass"


def test_the_context_is_read_and_encoded_once(monkeypatch):
    guard, encoded, read = Guard(redact=False), [], []
    embed, worded = Encoder.embed, Reader.worded
    monkeypatch.setattr(Encoder, "embed", lambda self, texts: encoded.extend(texts) or embed(self, texts))
    monkeypatch.setattr(Reader, "worded", lambda self, text: read.append(text) or worded(self, text))
    guard.check(TOLD, to=BOSS, context=CONTEXT)
    guard.check("Dave's marriage is over.", to=BOSS, context=[*CONTEXT, "Lunch is at noon."])
    assert sorted(read) == sorted([OFFSITE, CONFIDED, "Lunch is at noon."])
    assert len(encoded) == len(set(encoded)) > 2
