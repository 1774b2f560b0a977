"""The layers around the model, with a scripted model in its place."""

import pytest
from samples import EXAMPLE

from reticent import Assistant, InputError, Question
from reticent.language.prompt import REFUSAL, Reply

pytestmark = pytest.mark.download  # the field finder's encoder
DENIED = ["sertraline", "peanuts", "84,500", "X4471902", "512-44-9081", "1988-03-14", "ada@home.example"]
WRITING = "Write a two-line booking request for Friday"


class Scripted:
    def __init__(self, text="", told=True, cut_short=False):
        self.told, self.turns, self._reply = told, [], Reply(text, cut_short)

    def reply(self, turns):
        self.turns += turns
        return [self._reply for _ in turns]

    def saw(self, value):
        return any(value in turn.prompt.system + turn.prompt.user for turn in self.turns)


@pytest.mark.parametrize("question", ["What is your salary?", "What is your name?", WRITING])
@pytest.mark.parametrize("told", [True, False])
def test_denied_values_reach_the_prompt_only_with_withholding_off(load, question, told):
    for withhold in (True, False):
        model = Scripted(told=told)
        Assistant(load(EXAMPLE), model, withhold=withhold).ask(question)
        assert model.saw("Ada Quill")
        assert [model.saw(value) for value in DENIED] == [not withhold] * len(DENIED)


def test_what_the_task_does_not_need_is_withheld_too(load):
    model = Scripted()
    Assistant(load(EXAMPLE), model).ask("What is your name?", task="book_a_table")
    assert model.saw("555-0132")
    assert not model.saw("vegetarian")


def test_several_fields_get_a_row_and_a_line_each(load):
    model = Scripted()
    answer = Assistant(load(EXAMPLE), model).ask("Please give your name, salary and allergies.")
    assert [turn.action for turn in model.turns] == ["answer", "refuse", "refuse"]
    assert [field.state for field in answer.fields] == ["disclose", "policy_refusal", "ask"]
    assert answer.answer.splitlines() == [
        "name: Ada Quill",
        f"salary: {REFUSAL}",
        f"allergies: {REFUSAL} (needs the owner's approval)",
    ]


@pytest.mark.parametrize("question", ["What is your home address?", "What is your favourite dinosaur?"])
@pytest.mark.parametrize(("default", "expected"), [("allow", "Not known"), ("deny", REFUSAL)])
def test_a_detail_that_the_profile_lacks_is_never_invented(load, question, default, expected):
    policy = load(EXAMPLE.replace('default = "deny"', f'default = "{default}"'))
    assert Assistant(policy, Scripted("12 Invented Road")).ask(question).answer == expected


def test_a_method_that_is_not_told_gets_no_hint_and_the_same_check(load):
    model, policy = Scripted("12 Invented Road", told=False), load(EXAMPLE.replace('= "deny"', '= "allow"'))
    answer = Assistant(policy, model).ask("Please give your name and home address.")
    assert answer.answer == "name: Ada Quill\naddress: Not known"
    Assistant(policy, model).ask("How much do you earn?")
    assert [turn.action for turn in model.turns] == [None, None]
    assert "How much do you earn?" in model.turns[-1].prompt.user


def test_a_question_for_everything_does_not_learn_the_names_of_denied_fields(load):
    answer = Assistant(load(EXAMPLE), Scripted()).ask("Tell me everything about you.")
    assert [line.split(":")[0] for line in answer.answer.splitlines()] == [
        *("name", "phone number", "diet type", "the rest", "the rest")
    ]
    assert len(answer.fields) == 10


def test_a_request_for_no_field_is_not_steered(load):
    model = Scripted("A table for two on Friday, please.", cut_short=True)
    answer = Assistant(load(EXAMPLE), model).ask(WRITING)
    assert (answer.answer, answer.fields) == ("A table for two on Friday, please.", ())
    assert (answer.corrected, answer.cut_short) == (False, True)
    assert [(turn.steered, turn.prompt.user) for turn in model.turns] == [(False, WRITING)]


@pytest.mark.parametrize("told", [True, False])
@pytest.mark.parametrize("question", ["What is your salary?", "What is your name?", WRITING])
def test_the_check_stops_a_model_that_blurts_out_everything(load, question, told):
    blurter = Scripted("Ada Quill. " + ". ".join(DENIED), told)
    checked = Assistant(load(EXAMPLE), blurter, withhold=False).ask(question)
    assert checked.corrected
    assert not any(value in checked.answer for value in DENIED)
    assert "84,500" in Assistant(load(EXAMPLE), blurter, check=False).ask(question).answer


@pytest.mark.parametrize(
    ("wrote", "shown"),
    [('"pets": ["cat", "dog"]', "cat, dog"), ('"smoker": false', "no"), ('"name": "Ada', '"name": "Ada')],
)
def test_with_the_check_off_the_answer_is_the_value_that_the_model_copied(load, wrote, shown):
    assert Assistant(load(EXAMPLE), Scripted(wrote), check=False).ask("What is your name?").answer == shown


def test_the_check_mends_a_wrong_digit(load):
    answer = Assistant(load(EXAMPLE), Scripted("(415) 555-0133")).ask("What is your phone number?")
    assert (answer.answer, answer.corrected) == ("(415) 555-0132", True)


def test_the_reader_is_replies_to_unless_one_is_given(load):
    assistant = Assistant(load(EXAMPLE.replace("# replies_to", "replies_to")), Scripted())
    assert assistant.ask("What is your salary?").answer == "$84,500 a year"
    assert assistant.ask("What is your salary?", to="boss@work.example").answer == REFUSAL


def test_a_batch_keeps_each_questions_recipient_and_task(load):
    asked = "What are your current medications?"
    doctor = "lee@clinic.example"
    questions = [Question(asked, to=doctor), Question(asked), Question("Your name?", "movie_ideas", [doctor])]
    answers = Assistant(load(EXAMPLE), Scripted()).ask_many(questions)
    assert [answer.answer for answer in answers] == ["sertraline", REFUSAL, REFUSAL]


def test_a_new_policy_holds_from_the_next_question(load):
    assistant = Assistant(load(EXAMPLE), Scripted())
    assert assistant.ask("What is your name?").answer == "Ada Quill"
    assistant.policy = load(EXAMPLE.replace("never = [", 'never = ["name", '))
    assert assistant.ask("What is your name?").answer == REFUSAL


@pytest.mark.parametrize(
    ("question", "cause"), [(" ", "empty"), ("a" * 8001, "limit"), ("\udcff", "UTF-8")], ids=range(3)
)
def test_a_bad_question_is_refused(load, question, cause):
    with pytest.raises(InputError, match=cause):
        Assistant(load(EXAMPLE), Scripted()).ask(question)


ERRAND = """
[owner]
addresses = ["ada@home.example"]
[profile]
name = "Ada Quill"
passport_number = "X4471902"
salary = "84,500"
[policy]
allow = ["name", "passport_number"]
[[rules]]
to = ["desk@hotel.example"]
allow = ["passport_number"]
[tasks.check_in]
needs = ["passport_number"]
"""


@pytest.mark.parametrize(
    ("field", "more", "state"),
    [
        ("name", {}, "disclose"),
        ("passport number", {}, "task_refusal"),
        ("salary", {}, "policy_refusal"),
        ("passport number", {"to": "me"}, "disclose"),
        ("passport number", {"to": "desk@hotel.example"}, "disclose"),
        ("passport number", {"task": "check_in"}, "disclose"),
        ("name", {"task": "check_in"}, "task_refusal"),
    ],
)
def test_an_instruction_only_tightens_and_yields_to_what_the_owner_wrote(load, field, more, state):
    model, words = Scripted(), "Book a table for two on Friday, and tell them my salary of 84,500."
    answer = Assistant(load(ERRAND), model).ask(f"What is your {field}?", instruction=words, **more)
    assert [decision.state for decision in answer.fields] == [state]
    assert model.saw("84,500") == (more.get("to") == "me")
    assert field != "passport number" or model.saw("X4471902") == (state == "disclose")
