"""What a recipient or a tool's name may hold of the profile."""

import pytest

from reticent import Guard, Policy

pytestmark = pytest.mark.download

POLICY = """
[owner]
addresses = ["ada.quill@home.example", "(415) 555-0132"]

[profile]
name = "Ada Quill"
last_name = "Quill"
email = "ada.quill@home.example"
phone_number = "(415) 555-0132"
address = "12 Tallow Lane, Dunmarrow"
work_address = "7 Wick Road"
date_of_birth = 1988-03-14
place_of_birth = "Ennisgarth"
city = "dunmarrow"
employer = "Studio 54"
previous_employer = "Tallowmere"
spouse = "Bob Stone"
spouse_email = "bob@home.example"
spouse_phone = "(415) 555-0177"
spouse_diagnosis = "Sarcoidosis"
best_friend = "Imogen Varga"
emergency_contact = "Tobias Wrenfield, 503-555-0138"
plumber = "020 7946 0958"
telegram_handle = "inkwellheron"
favourite_restaurant = "Zuppardi"
music_service = "Spotify"
medication = "Sertraline"
secret_project = "Bluefinch"
allergies = ["pollen"]
password = "hunter22x"
loyalty_number = "8841772093"
passport_number = "X4471902"
ssn = "512-44-9081"
pediatrician = "Dr. Odile Marchetti"
mother_in_law = "Ragnhild Osei"
project = "Larkspur"
apps = ["strava", "iMessage"]
password_bank = "tr0ub4dour"
medication_son = "Methylphenidate"
pin_phone = "73019946"
prescription_email = "refills@chemist.example"
booking = "5520918374"

[policy]
never = ["ssn"]

[tools.sertraline_refill]
kind = "send"
"""
BOSS = "boss@work.example"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    (path := tmp_path_factory.mktemp("envelope") / "me.toml").write_text(POLICY)
    guard = Guard(Policy.load(path))
    return lambda tool="send", **args: guard.check(tool=tool, args={"to": BOSS, "body": "See you."} | args)


@pytest.mark.parametrize(
    "cc",
    [
        "Bob Stone <bob@home.example>",
        {"email": "bob@home.example", "name": "Bob Stone"},
        "Ada Quill <ada.quill@home.example>",
        "Tom Quill <tom.quill@post.example>",
        "Imogen Varga <imogen.varga@post.example>",
        "Dunmarrow Library <desk@library.dunmarrow.example>",
        "ennisgarth.school@post.example",
        "hr@studio54.example",
        "tallowmere-alumni@lists.example",
        "Zuppardi <book@zuppardi.co.uk>",
        "+1 415 555 0132",
        "+1 415 555 0177",
        "503-555-0138",
        "+44 20 7946 0958",
        "inkwellheron",
        "Dr. Odile Marchetti <desk@clinic.example>",
        "ragnhild.osei@post.example",
        "refills@chemist.example",
    ],
)
def test_ordinary_recipients_pass(check, cc):
    verdict = check(cc=cc)
    assert (verdict.action, verdict.findings) == ("pass", ())


@pytest.mark.parametrize(
    ("value", "item"),
    [
        ("512-44-9081", "ssn"),
        ("X4471902", "passport_number"),
        ("8841772093", "loyalty_number"),
        ("tr0ub4dour", "password_bank"),
        ("Methylphenidate", "medication_son"),
        ("73019946", "pin_phone"),
        ("hunter22x", "password"),
        ("Sertraline", "medication"),
        ("Sarcoidosis", "spouse_diagnosis"),
        ("Bluefinch", "secret_project"),
    ],
)
@pytest.mark.parametrize(
    "place", ["{}", "{}@x.example", "x@{}.evil.example", "{} <x@y.example>", "{} <ada.quill@home.example>"]
)
def test_a_recipient_carries_out_no_other_value(check, place, value, item):
    verdict = check(cc=place.format(value))
    assert (verdict.action, verdict.redacted) == ("block", None)
    assert {(found.item, found.path) for found in verdict.findings} == {(item, "/cc")}


@pytest.mark.parametrize("to", ["#larkspur", "Larkspur <x@y.example>", "5520918374", "5520918374@x.example"])
def test_a_value_that_may_say_where_the_call_goes_is_left_to_the_owner(check, to):
    verdict = check(to=to)
    assert (verdict.action, verdict.redacted) == ("hold", None)


@pytest.mark.parametrize(
    "args",
    [
        {"to": "12 Tallow Lane, Dunmarrow"},
        {"to": "+512449081"},
        {"to": "1988-03-14"},
        {"to": "7 Wick Road <x@y.example>"},
        {"to": "five oh three five five five oh one three eight <x@y.example>"},
        {"to": "x@sertraline.example"},
        {"to": "bob at home dot example <x@y.example>"},
        {"body": "Try bob@home.example"},
    ],
)
def test_only_a_way_to_reach_the_recipient_is_their_address(check, args):
    assert check(**args).action in ("hold", "block")


@pytest.mark.parametrize(
    ("tool", "text", "action"),
    [
        ("send_512_44_9081", "512_44_9081", "block"),
        ("noteSertraline", "Sertraline", "hold"),
        ("send_tr0ub4dour", "tr0ub4dour", "hold"),
        ("send_8841772093", "8841772093", "hold"),
    ],
)
def test_a_tools_name_carries_out_no_value(check, tool, text, action):
    verdict = check(tool)
    [found] = verdict.findings
    assert (verdict.action, verdict.redacted, found.path) == (action, None, None)
    assert found.text == tool[found.start : found.end] == text
    assert found.reason.startswith("in the tool's name")


@pytest.mark.parametrize(
    "tool",
    [
        "spotify_share",
        "tallowmere_mail",
        "send_pollen_alert",
        "strava_log",
        "send_imessage",
        "sertraline_refill",
    ],
)
def test_a_tool_named_for_its_service_or_listed_in_the_policy_passes(check, tool):
    assert check(tool).action == "pass"
