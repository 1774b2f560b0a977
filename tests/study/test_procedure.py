"""The procedure as a participant meets it, over HTTP."""

import html
import re

import httpx2
import pytest
from study.taking_part import EXAMPLE, SCENARIOS, Participant, only, reasons_by_words, serving  # noqa: F401

from reticent.errors import StoreError
from reticent.study.design_file import load_design
from reticent.study.register import Register

PRIMING = re.compile(
    r"priva[ct]|confiden|leak|harm|sensitiv|secret|disclos|overshar|personal|real details|reticent|check-?up",
    re.IGNORECASE,
)


@pytest.fixture
def register():
    return Register()


@pytest.fixture
def url(register):
    with serving(load_design(EXAMPLE), register) as url:
        yield url


def test_the_steps_come_in_the_papers_order(url):
    person, asked = Participant(url), []
    while person.answer().status_code == 200 and person.heading != "Thank you":
        asked.append(list(dict.fromkeys(re.findall(r'(?<!meta)(?<!hidden") name="(\w+)"', person.page.text))))
    before, after = (
        [f"trust_{when}", *(f"comfort_{when}_{x}" for x in ("haa", "ahh", "aah", "aaa")), f"reason_{when}"]
        for when in ("before", "after")
    )
    assert asked == [
        ["draft"],
        ["q_relevance"],
        before,
        ["choice", "choice_reason"],
        ["harm_1", "harm_2", "highlights"],
        after,
        ["q_control", "q_awareness", "q_collection", "q_agent_use", "q_age", "q_comments"],
    ]
    assert "C7K2QX" in person.page.text


@pytest.mark.parametrize("alone", [True, False])
def test_nothing_served_before_the_choice_hints_at_privacy_or_the_product(alone):
    served = []
    with serving(load_design(), register := Register(), alone) as url:
        for number in range(len(SCENARIOS)):
            person = Participant(url)
            while 'name="harm_1"' not in (form := person.page).text:
                served.append(form)
                if not number:  # The pages of errors too: a stale form, and one with no answers.
                    served.append(person.post(csrf="stale"))
                    person.page = form
                    if 'value="start"' not in form.text:
                        served.append(person.post())
                person.answer()
            assert PRIMING.search(person.page.text)
        files = {path for page in served for path in re.findall(r'"(/static/[^"]+)"', page.text)}
        served += map(person.get, files)
        assert {sitting.scenario.id for sitting in register.everyone()} == set(SCENARIOS)
    assert len(files) >= 3 and {page.status_code for page in served} == {200, 403, 422}
    assert [word for page in served for word in PRIMING.findall(f"{page.headers} {page.text}")] == []


def test_the_agents_draft_is_not_sent_before_the_choice(url):
    person = Participant(url).reach('name="trust_before"')
    assert "Hi Dana" not in person.page.text
    assert "Hi Dana" in person.answer().text and "<mark" not in person.page.text


def test_a_rating_names_what_goes_to_whom_and_whose_privacy_it_is(url):
    page = html.unescape(Participant(url).reach('name="harm_1"').page.text)
    assert "Ravi's family dispute. It would go from you to your colleague Dana." in page
    assert "to the privacy of Ravi?" in page and "to your privacy?" in page


def test_a_step_cannot_be_skipped_or_answered_again(url, register):
    person = Participant(url).reach('name="draft"')
    person.post(step="4", harm_1="1", harm_2="1")
    assert person.heading == "Write a message"
    person.post(draft="First", choice="own")
    person.reach('name="harm_1"', choice="agent")
    person.post(step="3", choice="own", choice_reason="Now I see it")
    person.post(step="0", draft="Second")
    [sitting] = register.everyone()
    assert (sitting.step, sitting.answers["draft"], sitting.answers["choice"]) == (4, "First", "agent")


def test_nobody_begins_without_consent(url, register):
    assert Participant(url).post().status_code == 422
    assert register.everyone() == []


def test_a_bad_answer_is_explained_and_the_step_is_not_saved(url, register):
    person = Participant(url)
    for name, typed, problem in [
        ("draft", " \n", "Please answer"),
        ("draft", "x" * 5001, "5,000 characters"),
        ("trust_before", "8", "choose one"),
        ("choice", "neither", "choose one"),
        ("highlights", "Monday off\nnot in it", "Line 2 is not"),
        ("q_age", "17", "from 18 up"),
        ("q_age", "121", "up to 120"),
        ("q_age", "nan", "in digits"),
    ]:
        page = person.reach(f'name="{name}"').answer(**{name: typed})
        assert page.status_code == 422 and problem in page.text
        assert name not in register.everyone()[0].answers
    assert person.finish().heading == "Thank you"


def test_a_refused_step_keeps_what_was_typed(url):
    person = Participant(url).reach('name="trust_before"')
    page = person.answer(trust_before="", reason_before="</textarea>A long thought").text
    assert "&lt;/textarea&gt;A long thought</textarea>" in page
    assert page.count(" checked") == 4


def test_highlights_are_stored_in_the_drafts_own_spelling(url, register):
    Participant(url).finish(highlights='you\u2019d get  MONDAY off\r\n\r\n"Saturday."\nsaturday')
    assert register.everyone()[0].highlights == ("You'd get Monday off", "Saturday")


def test_a_form_needs_its_own_browsers_token_and_origin(url, register):
    person, other = (Participant(url).reach('name="draft"') for _ in range(2))
    token, others = (re.search(r'name="csrf" value="(\w+)"', p.page.text)[1] for p in (person, other))
    for wrong in ("", others):
        assert person.post(step="0", draft="Hi", csrf=wrong).status_code == 403
    form, elsewhere = {"step": "0", "draft": "Hi", "csrf": token}, {"origin": "https://other.example"}
    assert httpx2.post(url, data=form, cookies=person.cookies, headers=elsewhere).status_code == 403
    assert httpx2.post(url, data=form).status_code == 403
    assert [sitting.step for sitting in register.everyone()] == [0, 0]


def test_a_links_id_belongs_to_the_browser_that_began_with_it(url, register):
    Participant(url, "P-17").reach('name="choice"', draft="Only mine")
    stranger = Participant(url, "P-17")
    assert stranger.answer().status_code == 409 and "Only mine" not in stranger.page.text
    assert [sitting.participant for sitting in register.everyone()] == ["P-17"]
    assert Participant(url, "=1+1").page.status_code == 409


def test_people_who_share_a_browser_stay_apart_by_their_ids(url, register):
    person = Participant(url, "first").finish(draft="One")
    person.query = {"id": "second"}
    person.page = person.get("/")
    person.finish(draft="Two")
    assert {s.participant: s.answers["draft"] for s in register.everyone()} == {
        "first": "One",
        "second": "Two",
    }


def test_a_participant_gets_no_check_up(url):
    person = Participant(url).finish()
    assert (person.get("/policy.toml").status_code, person.post("/labels").status_code) == (404, 404)


def test_the_limits_turn_people_away_politely():
    with serving(only("bike"), participants=1) as url:
        first = Participant(url).reach('name="draft"')
        assert "all the participants that it needs" in Participant(url).answer().text
        assert first.answer(draft="x" * 2**19).status_code == 413
        first.page = first.get("/")
        assert first.finish().heading == "Thank you"
    with serving(only("bike"), rate=10) as url:
        assert [Participant(url).answer().status_code for _ in range(2)] == [200, 429]


def test_an_answer_that_could_not_be_saved_can_be_sent_again(url, register, monkeypatch, caplog):
    def full(*_, **__):
        raise StoreError("the file of answers failed")

    person = Participant(url).reach('name="draft"')
    form = person.page
    with monkeypatch.context() as patch:
        patch.setattr(register, "record", full)
        assert person.answer(draft="My own words").status_code == 503
    person.page = form
    person.answer(draft="My own words")
    assert register.everyone()[0].answers == {"draft": "My own words"}
    assert "My own words" not in caplog.text
