"""Values as they are written. No test here needs the encoder, since no part is read as prose."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
