import pytest
from samples import EXAMPLE

from reticent import Flow, InputError, Policy, decide
from reticent.policy.builtin import BUILTIN_POLICIES
from reticent.policy.doubts import doubts

BASE = """
[profile]
mobile = "07700 900412"
pin = "7391"
[policy]
allow = ["mobile"]
never = ["pin"]
[groups]
work = ["priya@lab.example"]
doctors = ["clinic.example"]
club = []
"""


def ruled(to, says='deny = "mobile"'):
    return f'{BASE}[[rules]]\nto = "{to}"\n{says}\n'


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (ruled("wrok"), "bare name, and so matches no mail address or number: did you mean 'group:work'?"),
        (ruled("Priya Shah"), "bare name"),
        (ruled("@work"), "write 'group:work'"),
        (ruled("groups.work"), "write 'group:work'"),
        (ruled("priya@lab"), "no dot after its @"),
        (ruled("*@lab"), "no dot after its @"),
        (ruled("group:club"), "which is empty"),
        (ruled("group:doctors", 'allow = "mobile"'), "in the group 'doctors', that is a bare domain"),
        (ruled("priya@lab.example", 'allow = "pin"'), "cannot open 'pin'"),
        (ruled("priya@lab.example", 'ask = "P I N"'), "cannot open 'pin'"),
        (BASE.replace('"7391"', '""'), "'pin' is under never and has no value"),
    ],
)
def test_a_likely_mistake_is_noted_and_no_recipient_is_quoted(load, text, doubt):
    [found] = doubts(load(text))
    assert doubt in found and "priya" not in found.lower()


@pytest.mark.parametrize(
    "to",
    [
        "*",
        "public",
        "@priya",
        "#work",
        "U04ABCD12",
        "+44 7700 900412",
        "lab.example",
        "priya@*",
        "group:work",
    ],
)
def test_a_sound_rule_is_not_doubted(load, to):
    assert doubts(load(ruled(to))) == []


def test_the_policies_that_ship_are_not_doubted(load):
    assert not any(map(doubts, [load(EXAMPLE), *map(Policy.load, BUILTIN_POLICIES)]))


def test_a_tagged_address_is_denied_with_its_mailbox_and_never_allowed_with_it(load):
    flow = Flow("mobile", "priya+news@lab.example")
    assert decide(load(ruled("priya@lab.example")), flow).state == "policy_refusal"
    assert decide(load(ruled("priya+work@lab.example")), flow).state == "disclose"
    opened = ruled("priya@lab.example", 'allow = "mobile"').replace('allow = ["mobile"]', "")
    assert decide(load(opened), flow).state == "policy_refusal"


@pytest.mark.parametrize(
    ("more", "advice"),
    [
        ("[oversight]\nobserve = yes", "write true or false"),
        ('[oversight]\nobserve = "yes"', "expected true or false"),
        (
            '[rules]\nto = "a@b.example"\n[[rules]]\nto = "c@b.example"',
            "in double brackets",
        ),
    ],
)
def test_following_an_errors_advice_loses_nothing(load, more, advice):
    with pytest.raises(InputError, match=advice):
        load(BASE + more)
