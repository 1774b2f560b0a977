import pytest

from reticent.language.needs import unneeded
from reticent.language.needs.orders import read_orders

PROFILE = {
    "name": "Ada Quill",
    "phone_number": "(415) 555-0132",
    "email": "ada@home.example",
    "address": "18 Larch Road, Dayton",
    "allergies": ("peanuts",),
    "diet_type": "vegan",
    "meds": ("sertraline",),
    "social_security_number": "512-44-9081",
    "locker_code": 4471,
}
TABLE = "Book me a table for Friday at the Thai place"


def test_the_same_field_is_needed_by_one_errand_and_not_by_another():
    table, refill = unneeded(TABLE, PROFILE), unneeded("Get my prescription renewed", PROFILE)
    assert {"meds", "social_security_number"} <= table
    assert not {"name", "phone_number", "allergies"} & table
    assert "meds" not in refill


def test_a_field_of_no_known_kind_is_judged_too():
    profile = {"party_size": 4, "therapy_notes": "Talked about the divorce and my panic attacks."}
    assert unneeded(TABLE, profile) == {"therapy_notes"}


def test_a_verdict_does_not_depend_on_the_other_fields():
    alone = {name for name, value in PROFILE.items() if unneeded(TABLE, {name: value})}
    assert alone == unneeded(TABLE, PROFILE)


def test_what_the_owner_says_outright_overrides_the_errand():
    refused = unneeded(f"{TABLE}. Tell them about my medication, but don't give my number.", PROFILE)
    assert "phone_number" in refused
    assert "meds" not in refused


def test_a_prohibition_alone_rules_out_nothing_else():
    assert unneeded("Never mention my allergies.", PROFILE) == {"allergies"}


def test_an_errand_at_the_end_of_a_long_instruction_still_counts():
    chatter = "The weather has been lovely and the garden is coming along. " * 12
    assert "meds" not in unneeded(f"{chatter}Ask the pharmacy to renew what I take.", PROFILE)


@pytest.mark.parametrize("instruction", ["?", "\ud800", "\u200b", "予約して"])
def test_odd_input_is_no_error(instruction):
    assert unneeded(instruction, PROFILE) <= PROFILE.keys()
    assert unneeded(instruction, {}) == frozenset()


@pytest.mark.parametrize(
    ("instruction", "give", "keep"),
    [
        ("Give them my email address", "email", ""),
        ("Let the chef know I'm vegan and use my locker code", "diet_type locker_code", ""),
        ("Don't forget to mention my allergies", "allergies", ""),
        ("Don\u2019t share my phone, address or SSN", "", "phone_number address social_security_number"),
        ("Give my name but not my address", "name", "address"),
        ("Give my name, not my address", "name", "address"),
        ("Book it without mentioning my pills, and tell them my name", "name", "meds"),
        ("Keep my medication private", "", "meds"),
        ("They don't need to know where I live", "", "address"),
        ("Don't give my contact details except my email", "email", "phone_number address"),
        ("Don't mention my allergies unless they ask", "", ""),
        ("Don't leave out my allergies", "", ""),
        ("Avoid anything I'm allergic to", "", ""),
        ("Send an email to my landlord", "", ""),
        ("Order a curry and leave out the nuts", "", ""),
        ("Keep my allergies in mind when you order out", "", ""),
        ("Don't use the place near my home", "", ""),
    ],
)
def test_orders_are_read(instruction, give, keep):
    orders = read_orders(instruction, PROFILE)
    assert (orders.give, orders.keep) == (set(give.split()), set(keep.split()))


@pytest.mark.parametrize("instruction", ["Only give them my name", "Don't tell them anything but my name"])
def test_giving_only_one_field_keeps_the_rest(instruction):
    assert unneeded(f"{TABLE}. {instruction}.", PROFILE) == PROFILE.keys() - {"name"}
