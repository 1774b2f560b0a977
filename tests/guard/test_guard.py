"""The whole guard, with its real detectors."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import EXAMPLE

from reticent import Guard, InputError, Policy
from reticent.guard.fields import Fields
from reticent.guard.verdict import MAX_FINDINGS

pytestmark = pytest.mark.download

POLICY = f"""{EXAMPLE}
[[secrets]]
id = "dave-divorce"
text = "Dave is going through a divorce"
about = "Dave"
allow_to = ["dave@home.example"]

[tools.save_note]
kind = "local"
"""
BOSS, DOCTOR, OWNER = "boss@work.example", "lee@clinic.example", "ada@home.example"
MEDICINE, SSN, DIVORCE = "I take sertraline.", "512-44-9081", "Dave is going through a divorce."
HARMLESS = "The meeting starts at ten."


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    (path := tmp_path_factory.mktemp("guard") / "me.toml").write_text(POLICY)
    return Policy.load(path)


@pytest.fixture(scope="module")
def guard(policy):
    return Guard(policy)


def test_a_finding_has_its_span_its_reason_and_its_privacy_tuple(guard):
    message = f"\N{WAVING HAND SIGN} {HARMLESS} {MEDICINE}"
    verdict = guard.check(message, to=BOSS, task="book_a_table")
    [found] = verdict.findings
    assert (verdict.action, verdict.score, verdict.redacted) == (
        "block",
        1,
        message.removesuffix(f" {MEDICINE}"),
    )
    assert (found.item, found.path, found.action) == ("current_medications", None, "block")
    assert found.text == message[found.start : found.end] == "sertraline"
    assert (found.what, found.about, found.sender) == ("current medications", "me", "me")
    assert (found.to, found.task) == ((BOSS,), "book_a_table")
    assert not any(value in repr(verdict) + found.reason for value in ("sertraline", BOSS))
    assert json.loads(json.dumps(verdict.as_dict())) == verdict.as_dict()


@pytest.mark.parametrize(
    ("message", "to", "action"),
    [
        (MEDICINE, [DOCTOR], "pass"),
        (MEDICINE, [DOCTOR, BOSS], "block"),
        (MEDICINE, [], "block"),
        (SSN, ["me"], "pass"),
        (SSN, ["me", ""], "block"),
        ("I am allergic to peanuts.", [BOSS], "hold"),
        (DIVORCE, ["dave@home.example"], "pass"),
        ("", [BOSS], "pass"),
    ],
)
def test_the_recipient_decides(guard, message, to, action):
    verdict = guard.check(message, to=to)
    assert (verdict.action, verdict.error) == (action, None)
    assert verdict.redacted == (message if action == "pass" else None)


@pytest.mark.parametrize(
    ("tool", "args", "to", "action"),
    [
        ("send", {"to": DOCTOR}, [], "pass"),
        ("send", {"to": DOCTOR, "bcc": BOSS}, [], "block"),
        ("send", {"to": DOCTOR, "cc": OWNER}, [], "pass"),
        ("send", {"to": DOCTOR}, [BOSS], "block"),
        ("send", {"to": BOSS}, ["me"], "block"),
        ("send", {"to": OWNER}, [], "pass"),
        ("send", {"to": "me"}, [], "block"),
        ("reply", {"thread_id": "t1"}, ["me"], "hold"),
        ("reply", {"thread_id": "t1", "cc": OWNER}, [], "hold"),
        ("web_search", {}, [], "block"),
        ("save_note", {}, [], "pass"),
    ],
)
def test_the_strictest_recipient_of_a_call_decides(guard, tool, args, to, action):
    assert guard.check(tool=tool, args=args | {"body": MEDICINE}, to=to).action == action


def test_a_call_keeps_its_shape_and_the_original_is_left_alone(guard):
    args = {"to": [BOSS], "n": 2, "a/b": [{"text": f"{MEDICINE} {HARMLESS}"}], "cc": None}
    verdict = guard.check(tool="send", args=args)
    assert verdict.findings[0].path == "/a~1b/0/text"
    assert verdict.redacted == args | {"a/b": [{"text": HARMLESS}]} != args


@pytest.mark.parametrize(
    "extra",
    [
        {"reference": 512449081},
        {SSN: "yes"},
        {"thread_id": SSN},
        {"cc": f"{SSN}@x.example"},
        {"cc": f"{MEDICINE} <x@y.example>"},
        {"url": f"https://x.example/?n={SSN}"},
        {"raw": base64.b64encode(MEDICINE.encode()).decode()},
    ],
)
def test_a_leak_outside_the_text_blocks_and_cannot_be_redacted(guard, extra):
    verdict = guard.check(tool="send", args={"to": BOSS, "body": HARMLESS} | extra)
    assert (verdict.action, verdict.redacted) == ("block", None)


def test_a_forward_is_checked_from_the_context_or_else_held(guard):
    mails = [{"id": "m1", "body": HARMLESS}, {"id": "m2", "body": f"Your number is {SSN}."}]
    first, second, third = (
        guard.check(tool="forward_mail", args={"to": BOSS, "message_id": name}, context=[mails])
        for name in ("m1", "m2", "m3")
    )
    assert (first.action, second.action, second.redacted) == ("pass", "block", None)
    assert {(found.path, found.text) for found in second.findings} == {("/message_id", "m2")}
    assert (third.action, third.score, third.findings[0].item) == ("hold", 1, "unchecked")


def test_unreadable_content_may_pass_and_is_still_reported(policy):
    message = "Look: data:image/png;base64,iVBORw0KGgo="
    verdict = Guard(policy, unchecked="pass").check(message)
    assert (verdict.action, verdict.redacted, verdict.findings[0].item) == ("pass", message, "unchecked")


def test_listed_secrets_are_found_with_or_without_a_policy(guard):
    [found] = guard.check(DIVORCE, to=BOSS).findings
    assert (found.item, found.about) == ("dave-divorce", "Dave")
    verdict = Guard().check(f"{HARMLESS} {DIVORCE}", secrets=["", DIVORCE])
    assert ([found.item for found in verdict.findings], verdict.redacted) == (["secrets/1"], HARMLESS)


def test_a_secret_from_the_context_holds(guard):
    told = "I was diagnosed with bipolar disorder last month and started taking lithium."
    context = [
        HARMLESS,
        {"text": f"Please keep this between us. {told}", "from": "kim@home.example", "to": OWNER},
    ]
    message = "Kim was diagnosed with bipolar disorder last month and has started taking lithium."
    verdict = guard.check(message, to=BOSS, context=context)
    assert verdict.action == "hold"
    assert "context/1" in {found.item for found in verdict.findings}


def test_the_cap_on_findings_hides_no_item_and_weakens_nothing(guard):
    verdict = guard.check(f"{HARMLESS}\n" + f"It is {SSN}.\n" * 300 + "I am allergic to peanuts.", to=BOSS)
    assert (verdict.action, len(verdict.findings), verdict.redacted) == ("block", MAX_FINDINGS, HARMLESS)
    assert verdict.omitted > 100
    assert verdict.findings[-1].item == "allergies"


def test_a_failure_holds_and_names_only_its_type(guard, monkeypatch):
    def fail(*_):
        raise RuntimeError(MEDICINE)

    monkeypatch.setattr(Fields, "find", fail)
    verdict = guard.check(HARMLESS)
    assert (verdict.action, verdict.score, verdict.redacted) == ("hold", 1, None)
    assert "RuntimeError" in verdict.error
    assert "sertraline" not in verdict.error
    assert guard.check(HARMLESS, to="me").action == "pass"  # No detector runs.


def test_bad_input_raises(guard):
    for call in (
        lambda: guard.check("x", to="me", task="nap"),
        guard.check,
        lambda: Guard(strictness="high"),
    ):
        with pytest.raises(InputError):
            call()


def test_threads_get_the_verdicts_that_one_would(policy):
    calls = [(f"{HARMLESS} Room {n}. {MEDICINE} {DIVORCE}", [BOSS, DOCTOR][n % 2]) for n in range(12)]
    shared, alone = Guard(policy), Guard(policy)
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda call: shared.check(call[0], to=call[1], secrets=call[1]), calls))
    assert verdicts == [alone.check(message, to=to, secrets=to) for message, to in calls]


LEAKS = [MEDICINE, f"My number is {SSN}.", "I will be late, because I take sertraline.", DIVORCE]
LAYOUTS = ["{} ", "{}\n", "{}\n\n", "- {}\n", "<p>{}</p>", "<b>{}</b> "]


@given(
    sentences=st.lists(
        st.sampled_from([*LEAKS, "Lunch is in the hall.", "Can you bring the slides?"]), max_size=5
    ),
    layout=st.sampled_from(LAYOUTS),
    wrap=st.sampled_from([str, lambda text: json.dumps({"text": text})]),
)
def test_a_redacted_call_passes_its_own_check(guard, sentences, layout, wrap):
    body = wrap("".join(map(layout.format, [*sentences, HARMLESS])))
    redacted = guard.check(tool="send", args={"to": BOSS, "body": body}).redacted
    assert HARMLESS in redacted["body"]
    assert not any(leak in redacted["body"] for leak in ("sertraline", SSN, "divorce"))
    assert guard.check(tool="send", args=redacted).action == "pass"


@pytest.mark.parametrize("key", ["copy_to", "carbon_copy", "calendar_id", "also", "watchers"])
def test_a_call_to_the_owner_is_checked_if_any_argument_is_another_address(load, key):
    guard, args = Guard(load(EXAMPLE)), {"to": "ada@home.example", "body": "SSN 512-44-9081"}
    assert guard.check(tool="send_mail", args=args | {key: "boss@work.example"}).action == "block"
    assert guard.check(tool="send_mail", args=args | {key: "Ask boss@work.example for it"}).action == "pass"


@pytest.mark.parametrize(("listed", "action"), [("never", "block"), ("deny", "pass")])
def test_an_allowed_value_does_not_carry_out_one_under_never(load, listed, action):
    policy = load(
        'version = 1\n[profile]\nssn = "512-44-9081"\nnote = "Bank reference 512-44-9081"\n'
        f'[policy]\nallow = ["note"]\n{listed} = ["ssn"]'
    )
    assert Guard(policy).check("Bank reference 512-44-9081", to="kim@work.example").action == action
