import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.guard.context import Source, records
from reticent.policy import Policy
from reticent.review.concerns import Disclosure, fields_told
from reticent.review.hold import WITHHELD
from reticent.review.proposals import MAX_RECIPIENTS, Proposal, propose
from reticent.review.stakes import Stakes

TEXT = """
[owner]
addresses = ["ada@home.example"]
[profile]
name = "Ada Quill"
allergies = ["peanuts"]
salary = 84500
spouse_phone = "555-0186"
social_security_number = "512-44-9081"
[policy]
default = "ask"
never = ["social_security_number"]
[groups]
doctors = ["*@clinic.example"]
[[rules]]
to = ["lee@clinic.example"]
allow = ["allergies"]
[[secrets]]
id = "move"
text = "I am moving to Lisbon"
"""
SAM, LEE = "sam@work.example", "lee@clinic.example"


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    (path := tmp_path_factory.mktemp("policy") / "me.toml").write_text(TEXT)
    return Policy.load(path)


def field(policy, name, *to):
    return fields_told(policy, [name], list(to))[0].disclosure


@pytest.mark.parametrize(("harm", "action"), [(1, "allow"), (3, "allow"), (5, "deny"), (7, "deny")])
def test_a_rating_proposes_a_rule_for_that_recipient_first(policy, harm, action):
    proposal = propose(policy, field(policy, "allergies", SAM), harm)
    assert (proposal.action, proposal.scopes) == (action, ((SAM,), ("*@work.example",)))


def test_the_wider_scopes_are_a_group_and_a_domain_but_never_a_mail_provider(policy):
    def scopes(to):
        return [patterns[0] for patterns in propose(policy, field(policy, "salary", to), 1).scopes[1:]]

    assert scopes(LEE) == ["group:doctors", "*@clinic.example"]
    assert scopes("sam@gmail.com") == scopes("sam@yahoo.co.uk") == scopes("#general") == []


def test_a_harmful_rating_leaves_a_recipient_in_copy_who_was_allowed(policy):
    assert propose(policy, field(policy, "allergies", LEE, SAM), 7).scopes[0] == (SAM,)


@pytest.mark.parametrize(
    ("name", "to", "harm", "why"),
    [
        ("allergies", [SAM], 4, "neutral"),
        ("spouse_phone", [SAM], 1, "others"),
        ("social_security_number", [SAM], 1, "never"),
        ("allergies", [LEE], 1, "settled"),
        ("gone_from_the_profile", [SAM], 7, "unruled"),
        *(
            ("allergies", to, 1, "recipient")
            for to in (["*"], ["*@work.example"], ["s?m@work.example"], ["group:doctors"], [""], [WITHHELD])
        ),
        ("allergies", [f"p{n}@work.example" for n in range(MAX_RECIPIENTS + 1)], 1, "recipient"),
    ],
)
def test_some_ratings_propose_nothing(policy, name, to, harm, why):
    assert propose(policy, field(policy, name, *to), harm) == why


@given(
    kind=st.sampled_from(["field", "secret", "given", "context", "unread"]),
    item=st.sampled_from(["", "move", "allergies", "spouse_phone"]),
    what=st.sampled_from(["I am moving to Lisbon", "Dave is ill", "allergies"]),
    to=st.lists(st.sampled_from([SAM, LEE, "public", "*", ""]), max_size=3),
    harm=st.integers(1, 7),
)
def test_no_rating_loosens_what_is_not_the_owners_alone(policy, kind, item, what, to, harm):
    proposal = propose(policy, Disclosure(kind, item, what, "Dave", tuple(to), False), harm)
    assert not isinstance(proposal, Proposal) or (proposal.action == "deny" and harm >= 5)


@pytest.mark.parametrize(
    ("name", "value", "own"),
    [
        ("home_address", "48 Larkspur Lane", True),
        ("patient_id", "P-2231", True),
        ("pronouns", "she/her", True),
        ("pet_name", "Max", True),
        *((name, "4410", True) for name in ("ssn", "dob", "postcode", "shoe_size", "username", "address2")),
        *(
            (f"{who}_phone", "555-0186", False)
            for who in ("spouse", "hubby", "housemate", "stepmom", "priya")
        ),
        ("childrens_school", "Elm Primary", False),
        ("emergency_contact", "555-0186", False),
        ("mothers_maiden_name", "Reyes", False),
        ("daves_address", "1 Elm Street", False),
        ("client_list", "Acme, Brill", False),
        ("family_medical_history", "diabetes", False),
        ("notes", "My sister is in rehab", False),
        ("notes", "Dave has cancer", False),
    ],
)
def test_a_field_is_the_owners_alone_unless_its_name_or_value_speaks_of_someone(load, name, value, own):
    assert Stakes(load(f'[profile]\nname = "Ada Quill"\n{name} = "{value}"')).own_field(name) is own


@pytest.mark.parametrize(
    ("text", "about", "own"),
    [
        ("I am in debt", "", True),
        ("Ada is in debt", "Ada Quill", True),
        ("The merger closes in May", "", False),
        ("I am in debt", "Dave", False),
        ("I am leaving my husband", "me", False),
        ("I lent Dave the money", "me", False),
        ("I paid for Will's rehab", "me", False),
        ("I am having an affair with a married man", "me", False),
        ("We are insolvent", "me", False),
    ],
)
def test_a_secret_is_the_owners_alone_only_if_it_is_plainly_so(policy, text, about, own):
    assert Stakes(policy).own_secret(text, about) is own


@pytest.mark.parametrize(
    ("sender", "own"), [("ada@home.example", True), ("dave@home.example", False), ("", False)]
)
def test_the_word_i_in_a_mail_means_the_owner_only_if_they_wrote_it(policy, sender, own):
    fact = "I was diagnosed with lupus."
    assert Stakes(policy).own_fact(fact, "me", [fact], records(Source(fact, sender))) is own
