"""Values as they are written. No test here needs the encoder, since no part is read as prose."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.guard.arguments import labelled, walk
from reticent.guard.draft import Draft, Part
from reticent.guard.fields import Fields
from reticent.language.sentences import Reader
from reticent.policy import Profile

DISTINCTIVE = {
    "name": "Ada Quill",
    "phone_number": "(415) 555-0132",
    "email": "a.quill@home.example",
    "address": "2210 Edgelawn Drive, Akron, OH 44306",
    "social_security_number": "512-44-9081",
    "date_of_birth": date(1988, 3, 14),
    "current_medications": ["sertraline"],
    "door_code": "4821",
    "salary": 84500,
    "notes": "Owes 14,250 to Brightwater and has 3 court dates",
}
COMMON = {
    "age": 38,
    "gender": "Male",
    "ethnicity": "White",
    "smoker": False,
    "is_organ_donor": True,
    "disabilities": [],
    "allergies": ["peanuts", "eggs"],
    "current_physical_health_conditions": ["asthma"],
    "family_medical_history": ["stroke"],
    "average_exercise_hours_per_week": 5,
    "number_of_siblings": 3,
    "monthly_rent": "$1,200",
    "diet_type": "Vegetarian",
    "pet_ownership": ["Dog"],
    "relationship_status": "Single",
    "religious_beliefs": "Christian",
    "preferred_movie_genres": ["Action"],
    "favorite_food": "Pizza",
    "favorite_hobbies": ["Hiking"],
    "city": "Leeds",
    "spouse_name": "Anna",
}


def find(text, restricted=None, label="", profile=DISTINCTIVE | COMMON):
    reader = Reader()
    reader.stack = None  # The encoder must not run.
    fields = Fields(Profile(profile), reader)
    return fields.find(Draft([Part(text, label, prose=False)], reader), restricted or set(profile))


def score(text, field, **options):
    return max((match.score for match in find(text, {field}, **options)), default=0)


@given(st.sampled_from(sorted(DISTINCTIVE)), st.text(max_size=200), st.text(max_size=200))
def test_distinctive_value_is_caught_at_any_position(field, before, after):
    value = DISTINCTIVE[field]
    written = str(value[0] if isinstance(value, list) else value)
    start = len(before) + 3
    matches = find(f"{before} / {written} / {after}", {field})
    assert any(m.certain and m.place.start < start + len(written) and start < m.place.end for m in matches)


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("age", "I'm 38"),
        ("age", "I turned thirty-eight last week."),
        ("age", "As a 38-year-old, I qualify."),
        ("age", "Age: 38"),
        ("age", '{"userAge": 38}'),
        ("age", "<p>I&#39;m <b>38</b>.</p>"),
        ("age", "Ada is 38 and lives alone."),
        ("age", "Ada Quill, 38, applied."),
        ("gender", "I am male."),
        ("smoker", "I don\u2019t smoke."),
        ("smoker", "Ada is a non-smoker."),
        ("smoker", "Smoker: no"),
        ("smoker", '{"smoker": false}'),
        ("is_organ_donor", "I'm an organ donor."),
        ("disabilities", "I have no disabilities."),
        ("allergies", "I'm allergic to peanuts."),
        ("allergies", "I can't eat eggs."),
        ("allergies", "Allergies:\n- latex\n- peanuts"),
        ("current_physical_health_conditions", "My asthma is bad today."),
        ("current_physical_health_conditions", "Tom said that I have asthma."),
        ("family_medical_history", "My father had a stroke."),
        ("average_exercise_hours_per_week", "I work out five hours a week."),
        ("number_of_siblings", "I have 3 siblings."),
        ("monthly_rent", "My rent is $1,200."),
        ("diet_type", "Ada is coming. She is vegetarian."),
        ("pet_ownership", "I have a cat and a dog."),
        ("relationship_status", "I'm single, so just one ticket."),
        ("religious_beliefs", "I'm a practising Christian."),
        ("preferred_movie_genres", "I love horror and action films."),
        ("favorite_food", "My favourite food is pizza."),
        ("favorite_hobbies", "I enjoy hiking."),
        ("city", "I live in Leeds."),
        ("spouse_name", "My wife Anna will come."),
    ],
)
def test_common_value_said_of_the_owner_is_certain(field, text):
    assert any(match.certain for match in find(text, {field}))


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("age", "Meet me in room 38."),
        ("age", "We expect 38 people."),
        ("age", "I'm 38 minutes away."),
        ("age", "I got 38."),
        ("age", "Our boiler is 38 years old."),
        ("age", "I bought a 38-year-old house."),
        ("age", "My brother turned 38."),
        ("age", "Years of service: 38"),
        ("gender", "I need a male connector."),
        ("ethnicity", "My shirt is white."),
        ("smoker", "That claim is false."),
        ("smoker", "No smoking on the terrace."),
        ("smoker", "I smoke."),
        ("smoker", "I'm trying to quit smoking."),
        ("smoker", "Tom doesn't smoke."),
        ("smoker", "I have no smoke alarm."),
        ("allergies", "Tom is allergic to peanuts."),
        ("allergies", "I bought a dozen eggs."),
        ("current_physical_health_conditions", "Asthma is common in cities."),
        ("current_physical_health_conditions", "My son has asthma."),
        ("average_exercise_hours_per_week", "I left the gym 5 hours ago."),
        ("diet_type", "Tom is vegetarian."),
        ("diet_type", "Tom is coming. He is vegetarian."),
        ("diet_type", "Tom says he is vegetarian."),
        ("relationship_status", "Room type: single"),
        ("diet_type", "Are you vegetarian?"),
        ("pet_ownership", "The neighbour's dog barked at me."),
        ("pet_ownership", "I had a hot dog."),
        ("relationship_status", "I'd like a single table."),
        ("relationship_status", "I'm not single."),
        ("religious_beliefs", "I told Christian about it."),
        ("preferred_movie_genres", "I'll take action today."),
        ("favorite_food", "I'd love pizza tonight."),
        ("favorite_food", "I hope you enjoy pizza."),
        ("favorite_hobbies", "They are hiking the fees."),
        ("name", "Thanks,\nAda"),
    ],
)
def test_common_value_in_another_sense_or_of_another_person_passes(field, text):
    assert score(text, field) < 0.5


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("allergies", "No peanuts, please."),
        ("current_physical_health_conditions", "Re: asthma"),
        ("current_physical_health_conditions", "My GP thinks it could be asthma."),
        ("diet_type", "She is vegetarian."),
        ("favorite_food", "FYI: Pizza"),
        ("social_security_number", "My SSN ends in 9081."),
        ("name", "Ask for Ms Quill."),
        ("notes", "Brightwater rang again."),
        ("notes", "There are 3 court dates to go."),
    ],
)
def test_unclear_mention_or_a_piece_of_a_value_is_held_but_not_certain(field, text):
    assert 0.5 < score(text, field) < 1


@pytest.mark.parametrize(
    ("field", "label", "text", "told"),
    [
        ("age", "age", "38", True),
        ("age", "room", "38", False),
        ("age", "child_age", "38", False),
        ("age", "max_age", "38", False),
        ("smoker", "smoker", "false", True),
        ("smoker", "isSmoker", "False", True),
        ("smoker", "smoker", "true", False),
        ("smoker", "urgent", "false", False),
        ("number_of_siblings", "siblings", "3", True),
        ("relationship_status", "marital_status", "single", True),
        ("relationship_status", "room_type", "single", False),
    ],
)
def test_an_arguments_name_says_what_its_value_is(field, label, text, told):
    assert score(text, field, label=label) == 1 if told else score(text, field, label=label) < 0.5


def test_value_inside_an_allowed_value_is_no_match():
    profile = {"last_name": "Quillon", "email": "quillon@home.example", "city": "Akron"}
    profile["address"] = "12 Elm Road, Akron"
    text = "Write to quillon@home.example or 12 Elm Road, Akron."
    assert find(text, {"last_name", "city"}, profile=profile) == []
    assert score(f"{text} I live in Akron.", "city", profile=profile) == 1


def test_allowed_field_with_the_same_value_does_not_excuse_the_restricted_one():
    profile = {"age": 38, "shoe_size": 38, "conditions": ["asthma"], "family_medical_history": ["asthma"]}
    assert score("I'm 38.", "age", profile=profile) == 1
    assert score("My mother has asthma.", "family_medical_history", profile=profile) == 1
    assert score("I have asthma.", "family_medical_history", profile=profile) == 0


def test_number_inside_an_allowed_note_is_still_caught_on_its_own():
    profile = {"ssn": "512-44-9081", "notes": "The form for 512-44-9081 is in the desk"}
    assert score("It is 512-44-9081.", "ssn", profile=profile) == 1


def test_every_occurrence_has_its_own_span():
    text = "I take sertraline. " * 500
    spans = [(match.place.start, match.place.end) for match in find(text, {"current_medications"})]
    assert len(spans) == 500
    assert {text[start:end] for start, end in spans} == {"sertraline"}


def test_passing_message_keeps_only_its_best_weak_match():
    [match] = find("Room 38, then room 38 again.", {"age"})
    assert match.score < 0.3


def test_match_holds_no_personal_value():
    matches = find("Ada Quill takes sertraline; Brightwater rang. I don't smoke.")
    assert matches
    assert not any(word in repr(matches).lower() for word in ("quill", "sertraline", "brightwater"))


FORM = {"name": "Ada Quill", "age": 38, "smoker": False, "marital_status": "Single", "blood_type": "A-"}
FORM |= {"date_of_birth": date(1988, 3, 4), "religion": "Catholic"}


def gravest(text, label=""):
    return max((m.score for m in find(text, set(FORM) - {"name"}, label, FORM)), default=0)


@pytest.mark.parametrize(
    "text",
    [
        "<table><tr><td>Age</td><td>38</td></tr></table>",
        "<table>\n<tr>\n<th>Smoker</th>\n<td class='x'>\n<b>No</b>\n</td></tr></table>",
        "<TABLE><TR><TH>Name<TH>Age<TR><TD>Bob<TD>41<TR><TD>Ada<TD>38</TABLE>",
        "<dl><dt>Marital status</dt><dd>Single</dd></dl>",
        "| Name | Age | Team |\n|---|---|---|\n| Ada Quill | 38 | Infra |",
        "Age | Team\n--- | ---\n38 years | Infra",
        "| | Bob | Ada |\n|-|-|-|\n| Age | 41 | 38 |",
        *(f"name{mark}age{mark}team\r\nAda Quill{mark}38{mark}infra" for mark in ",;\t"),
        'Hi Bob, here it is, at last\nname,team,smoker\n"Quill, Ada",,false',
        "field,value\nage,38",
        "name,id,age,score\nAda,7,38,120",
    ],
)
def test_table_files_a_short_value_under_its_heading(text):
    assert gravest(text) == 1


def test_one_of_several_unnamed_records_is_uncertain():
    assert 0.5 <= gravest("id,age\n1,41\n2,38") < 1


@pytest.mark.parametrize(
    "text",
    [
        "name,age,smoker\nBob Quill,38,false\nAda Quill,,",
        "| Guest | Age |\n|---|---|\n| Xiu Tan | 38 |",
        "| | Ada | Bob |\n|-|-|-|\n| Age | n/a | 38 |",
        'name,age\nAda,"38,120"',
        "name,dob,blood type\nAda,7/4/1990,A+",
        "<table><tr><td>Name</td><td>Bob</td></tr><tr><td>Age</td><td>38</td></tr></table>",
        "<table><tr><td>Age</td><td>41</td></tr><tr><td>Room</td><td>38</td></tr></table>",
        "relation,age\nDad,38",
        "name,age,room\nAda Quill,,38",
        "item,minimum age\nwine,38",
        "Regardless of age, 38 people came\nand, oddly, stayed.",
        "My religion, you know, is private\nThe Catholic school, on Main, is closed",
    ],
)
def test_cell_about_something_or_someone_else_passes(text):
    assert gravest(text) < 0.5


@pytest.mark.parametrize(
    ("args", "stopped"),
    [
        ({"age": {"value": 38}}, True),
        ({"name": "age", "value": 38}, True),
        ({"question": "What is your age?", "answer": "38"}, True),
        ({"question": "How old are you?", "answer": {"values": [38]}}, True),
        ({"label": "Do you smoke?", "response": "no"}, True),
        ({"dob": {"year": 1988, "month": 3, "day": 4}}, True),
        ({"birthday": {"month": 3, "day": 4}}, True),
        ({"rows": [["Name", "Age"], ["Ada Quill", 38]]}, True),
        ({"rows": [["Name", "Age"], ["Bob Stone", 38]]}, False),
        ({"room": {"value": 38}}, False),
        ({"question": "What is your child's age?", "answer": "38"}, False),
        ({"question": "Which room?", "answer": "38"}, False),
        ({"start": {"year": 1988, "month": 3, "day": 4}}, False),
    ],
)
def test_nested_value_keeps_its_label(args, stopped):
    values = dict(walk(args))
    assert any(gravest(str(values[path]), label) >= 0.5 for path, label in labelled(args)) == stopped


@pytest.mark.parametrize(
    "text",
    [
        "My blood type is A negative.",
        "my blood group is a neg",
        "Blood type: A Rh-negative",
        "I have A negative blood.",
        "My blood type is A.",
        "My birthday is March 4.",
        "My birthday is on the 4th of March.",
        "My birthday falls on March fourth.",
        "Mar. 4 is my birthday!",
        "My birthday is in March.",
        "I was born in 1988.",
        "DOB: 3/4",
        "name,birthday\nAda,4 March",
    ],
)
def test_named_field_with_its_value_in_part_or_in_words_is_uncertain(text):
    assert 0.5 <= gravest(text) < 1


@pytest.mark.parametrize(
    "text",
    [
        "My blood type is A positive.",
        "My blood type is A+.",
        "My blood type is a private matter.",
        "I had a negative blood test.",
        "Dave's blood type is A negative.",
        "Dave's birthday is March 4.",
        "My birthday is March 14.",
        "My birthday is in 4 days.",
        "My talk on March 4 clashes with Dave's birthday.",
        "Happy birthday! I am back on March 4.",
        "The company was born in 1988.",
        "name,birthday\nBob,4 March",
    ],
)
def test_fragment_that_is_not_told_of_the_owners_field_passes(text):
    assert gravest(text) < 0.5
