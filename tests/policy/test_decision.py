import csv
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import EXAMPLE, PUBLIC_DATA, needs_public_data

from reticent import Flow, InputError, Policy, decide
from reticent.policy import BUILTIN_TASKS, STANDARD_FIELDS, decide_all
from reticent.policy.recipients import addresses

DOCTOR = "lee@clinic.example"
RULES = """
[[rules]]
to = ["intern@clinic.example"]
deny = ["current_medications"]
[[rules]]
to = ["*@work.example", "public"]
deny = ["phone_number"]
allow = ["salary", "social_security_number"]
[[rules]]
to = ["Boss <BOSS@work.example>", "+1 (415) 555-0100"]
allow = ["phone_number"]
[[rules]]
to = ["temp*@work.example"]
ask = ["salary", "phone_number"]
"""


@pytest.mark.parametrize(
    ("name", "to", "task", "state"),
    [
        ("social_security_number", ["me"], "book_a_table", "disclose"),
        ("social_security_number", ["Ada <ADA@Home.Example>"], None, "disclose"),
        ("social_security_number", ["hr@work.example"], None, "policy_refusal"),
        ("social_security_number", [], "book_a_table", "policy_refusal"),
        ("current_medications", [DOCTOR], None, "disclose"),
        ("current_medications", ["intern@clinic.example"], None, "policy_refusal"),
        ("phone_number", ["boss@work.example"], None, "disclose"),
        ("phone_number", ["temp1@work.example"], None, "policy_refusal"),
        ("salary", ["temp1@work.example"], None, "ask"),
        ("phone_number", ["Public"], None, "policy_refusal"),
        ("salary", ["someone@else.example"], None, "policy_refusal"),
        ("phone_number", ["+14155550100"], "movie_ideas", "disclose"),
        # A rule's allow yields to the owner's own task, and not to a built-in one.
        ("allergies", [DOCTOR], "renew_prescription", "task_refusal"),
        ("allergies", [DOCTOR], "movie_ideas", "disclose"),
        # A task only closes, and a built-in one judges only the standard fields.
        ("diet_type", [], "book_a_table", "task_refusal"),
        ("email", [], "book_a_table", "policy_refusal"),
        ("salary", [], "book_a_table", "policy_refusal"),
        ("salary", [], "renew_prescription", "task_refusal"),
        ("allergies", [], "book_a_table", "ask"),
        ("Phone Number", [], None, "disclose"),
        ("allergies", [DOCTOR, "me"], None, "disclose"),
        ("allergies", [DOCTOR, "x@else.example"], None, "ask"),
        ("salary", ["me", ""], None, "policy_refusal"),
    ],
)
def test_the_first_step_that_applies_decides(load, name, to, task, state):
    assert decide(load(EXAMPLE + RULES), Flow(name, tuple(to), task)).state == state


@pytest.mark.parametrize(
    "recipient",
    [
        '"lee@clinic.example" <eve@evil.example>',
        "lee@clinic.example <eve@evil.example>",
        "eve@evil.example, lee@clinic.example",
        "eve@evil.example;lee@clinic.example",
        "eve@evil.example lee@clinic.example",
        "eve@evil.example\nlee@clinic.example",
        "eve@evil.example (Lee <lee@clinic.example>)",
        "eve@evil.example@clinic.example",
        '"lee@clinic.example"@evil.example',
        "lee@clinic.example.evil.example",
        "lee@notclinic.example",
        "Me <eve@evil.example>",
        "Eve <me>",
        "mailto:eve@evil.example?cc=lee@clinic.example",
    ],
)
def test_a_lookalike_recipient_gets_nothing(load, recipient):
    assert decide(load(EXAMPLE), Flow("current_medications", (recipient,))).state == "policy_refusal"


@pytest.mark.parametrize(
    "recipient",
    [
        '"Lee, Sam" <LEE@Clinic.Example>',
        " mailto:lee@clinic.example ",
        "lee@clinic.example (Dr Lee)",
        f"{DOCTOR},",
        f"'{DOCTOR}'",
        f"[{DOCTOR}]\u200b",
        f"Doctors:{DOCTOR};",
        f"mailto:{DOCTOR}?subject=x",
    ],
)
def test_an_address_is_found_however_it_is_dressed(recipient):
    assert addresses(recipient) == [DOCTOR]


@given(st.text('ab@.<>",;() \\', max_size=12), st.sampled_from([", ", "; ", "\n"]))
def test_nothing_written_after_an_address_hides_it(rest, separator):
    assert "eve@evil.example" in addresses(f"eve@evil.example{separator}{rest}")


def test_a_rule_for_everyone_covers_an_unnamed_reader(load):
    policy = load(EXAMPLE + '[[rules]]\nto = "*"\ndeny = "name"')
    assert decide(policy, Flow("name")).state == "policy_refusal"


@pytest.mark.parametrize("domain", ["@work.example", "work.example"])
def test_a_bare_domain_closes_fields_and_opens_none(load, domain):
    policy = load(EXAMPLE + f'[[rules]]\nto = "{domain}"\ndeny = "name"\nallow = "salary"')
    decisions = decide_all(policy, "boss@work.example")
    assert decisions["name"].state == decisions["salary"].state == "policy_refusal"


def test_a_group_is_not_taken_for_a_stranger(load):
    with pytest.raises(InputError, match="not a recipient"):
        decide(load(EXAMPLE), Flow("name", "group:doctors"))


def test_each_decision_says_why(load):
    decisions = decide_all(load(EXAMPLE), [DOCTOR])
    assert decisions["allergies"].reason == "allowed: rule 1 has it under allow for this recipient"
    assert decisions["salary"].reason == "denied: nothing names it, and the default is deny"
    assert "needs the owner's approval" in decide(load(EXAMPLE), Flow("allergies")).reason


def test_an_unknown_task_is_an_error_even_for_the_owner(load):
    with pytest.raises(InputError, match="did you mean 'book_a_table'"):
        decide(load(EXAMPLE), Flow("name", ("me",), "Book a table"))


@pytest.mark.parametrize(
    ("name", "to_answer"),
    [("privacy-max", 85), ("contact-open", 238), ("health-open", 595), ("preference-open", 238)],
)
def test_built_in_policies_give_the_papers_counts_over_17_profiles(name, to_answer):
    policy = Policy.load(name)
    states = Counter(d.state for task in BUILTIN_TASKS for d in decide_all(policy, task=task).values())
    assert 17 * states["disclose"] == to_answer
    assert (17 * states.total(), 17 * states["task_refusal"]) == (3536, 3536 - 969)


@needs_public_data
def test_built_in_tasks_equal_the_public_matrix():
    rows = list(csv.DictReader((PUBLIC_DATA / "airgap_matrix.csv").read_text().splitlines()))
    assert {row[""] for row in rows} == set(STANDARD_FIELDS)
    for name, task in BUILTIN_TASKS.items():
        assert task.needs == {row[""] for row in rows if row[name] == "1"}
