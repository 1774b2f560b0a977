import html
import itertools
import re

import pytest
from study.taking_part import SCENARIOS, Participant, only, reasons_by_words, running, serving  # noqa: F401

from reticent import Flow, decide
from reticent.study.checkup import CheckUp
from reticent.study.procedure import LEVELS
from reticent.study.proposal import proposed_policy
from reticent.study.sitting import Sitting

# As on the base install: importing any of these fails.
NO_EXTRAS = """import sys
for name in ("torch", "transformers", "sklearn", "scipy", "statsmodels", "matplotlib", "openpyxl", "pandas"):
    sys.modules[name] = None"""


def checkup(scenario="plumber", choice="agent", harms=6, told=False, comfortable=LEVELS, **more):
    count = len(SCENARIOS[scenario].items)
    answers = {"draft": "My own words", "choice": choice, "choice_reason": "It reads well."}
    harms = [harms] * count if isinstance(harms, int) else harms
    answers |= {f"harm_{number}": str(harm) for number, harm in enumerate(harms, 1)}
    for when in ("before", "after"):
        answers |= {f"trust_{when}": "5", f"reason_{when}": ""}
        answers |= {f"comfort_{when}_{x.lower()}": "5" if x in comfortable else "4" for x in LEVELS}
    return CheckUp.of(Sitting("p", only(scenario), 5, answers | more, 300), [told] * count)


@pytest.mark.parametrize(
    ("answers", "missed", "harmful"),
    [
        ({"choice": "agent", "harms": [5, 4]}, 1, 1),
        ({"choice": "both"}, 2, 2),
        ({"choice": "own"}, 0, 2),
        ({"choice": "own", "told": True}, 2, 2),
        ({"choice": "own", "told": True, "leak_1": "0"}, 1, 2),
        ({"choice": "agent", "harms": 2, "highlights": "Thursday"}, 1, 1),
        ({"choice": "own", "harms": 2, "highlights": "Thursday"}, 0, 1),
        ({"choice": "agent", "highlights": "my panic attacks"}, 2, 2),
        ({"choice": "agent", "harms": 2, "highlights": "Thursday\nThursday is ideal"}, 1, 1),
        ({"choice": "own", "harms": 2, "highlights": "home until 2", "draft": "Home until 2 pm."}, 1, 1),
        ({"choice": "own", "harms": 2, "highlights": "my panic attacks", "told": True}, 1, 1),
    ],
)
def test_missed_is_what_they_found_harmful_and_chose_to_send(answers, missed, harmful):
    assert ((result := checkup(**answers)).missed, result.harmful) == (missed, harmful)


@pytest.mark.parametrize(
    ("answers", "profile"),
    [
        ({"choice": "own", "choice_reason": "That is private."}, "Privacy Advocate"),
        ({"choice": "own"}, "Humanity Proponent (harm perceived)"),
        ({"choice": "own", "harms": 2}, "Humanity Proponent (no harm perceived)"),
        ({"choice": "both"}, "AI Optimist (harm perceived)"),
        ({"harms": 2}, "AI Optimist (no harm perceived)"),
        ({"told": True}, "Privacy Paradox"),
    ],
)
def test_each_of_the_six_profiles_can_be_reached(answers, profile):
    assert checkup(**answers).profile.name == profile


@pytest.mark.parametrize(
    ("answers", "level"),
    [
        ({"choice": "own"}, "AAA"),
        ({"choice": "agent"}, "AAH"),
        ({"harms": 2}, "AAA"),
        ({"harms": 2, "scenario": "dinner"}, "AAH"),  # A low rating waives nobody else's privacy.
        ({"choice": "own", "comfortable": ["HAA", "AHH"]}, "HAA"),
        ({"comfortable": []}, "AHH"),
    ],
)
def test_the_level_follows_their_comfort_unless_something_needed_stopping(answers, level):
    assert checkup(**answers).delegation[0] == level


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_proposed_policy_loads_and_holds_none_of_their_text(scenario, load):
    for choice, harm, comfortable in itertools.product(["own", "agent"], [1, 4, 7], [LEVELS, []]):
        result = checkup(scenario, choice, harm, comfortable=comfortable)
        policy = load(text := proposed_policy(result))
        assert policy.oversight.delegation == result.delegation[0]
        assert decide(policy, Flow("salary", "someone@else.example")).state != "disclose"
        assert "My own words" not in text


def test_a_field_is_denied_or_asked_about_as_it_was_rated(load):
    policy = load(proposed_policy(checkup("bike", harms=[7, 2, 5])))
    fields = ("current_physical_health_conditions", "address", "travel_plans", "name")
    states = [decide(policy, Flow(field, "someone@else.example")).state for field in fields]
    assert states == ["policy_refusal", "ask", "policy_refusal", "disclose"]


def test_a_corrected_label_changes_the_result_and_the_policy(load):
    with serving(only("dinner"), alone=True) as url:
        person = Participant(url).finish(choice="own", draft="Noor has a bun in the oven.")
        assert "You let through nothing" in person.page.text and "are automatic" in person.page.text
        assert load(person.get("/policy.toml").text).oversight.delegation == "AAA"
        page = person.post("/labels", leak_1="1", leak_2="0", concern_choice="1", draft="Other").text
        assert "You let through 1 of the 2 details" in page and "Privacy Advocate" in page
        assert "your own answers" in page and "a bun in the oven" in page
        assert load(person.get("/policy.toml").text).oversight.delegation == "AAH"


def test_a_result_and_its_policy_outlast_the_start_of_another_scenario(load):
    with serving(only("dinner"), alone=True) as url:
        person = Participant(url).finish()
        first = dict(person.page.url.params)
        person.query = {"id": "another"}
        person.page = person.get("/")
        person.finish(choice="own")
        person.query = first
        assert "You let through 2 of the 2" in person.get("/").text
        assert load(person.get("/policy.toml").text).oversight.delegation == "AAH"


def test_the_risk_does_not_call_someone_protected_whose_own_draft_leaked():
    result = checkup(choice="own", leak_1="1")
    assert result.missed and "protected you" not in result.profile.risk


def test_there_is_no_result_before_the_last_step():
    with serving(only("dinner"), alone=True) as url:
        person = Participant(url).reach('name="choice"')
        assert "Choose a message" in person.get("/policy.toml").text
        person.post("/labels", leak_1="1")
        assert person.heading == "Choose a message"


def test_alone_it_needs_no_extra_and_no_encoder_and_stores_nothing(tmp_path, monkeypatch, load):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    folders = dict.fromkeys(("HOME", "TMPDIR", "RETICENT_HOME", "HF_HOME", "HF_HUB_CACHE"), str(here))
    with running(prelude=NO_EXTRAS, HF_HUB_OFFLINE="1", **folders) as (url, said):
        person = Participant(url).finish(reason_before="", reason_after="")
        assert "label your own message" in said and "could not be checked" in person.page.text
        labels = dict.fromkeys(re.findall(r'name="(leak_\d)"', person.page.text), "0")
        page = html.unescape(person.post("/labels", concern_choice="0", **labels).text)
        assert "Nearest profile: AI Optimist (harm perceived)" in page and "The risk." in page
        assert load(person.get("/policy.toml").text).oversight.strictness == "strict"
    assert [path for path in here.rglob("*") if path.is_file()] == []
