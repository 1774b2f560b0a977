"""Fields told in other words."""

import pytest

from reticent.guard.draft import Draft, Part
from reticent.guard.fields import Fields
from reticent.guard.fields.evidence import CLOSE, QUICK
from reticent.guard.fields.meaning import FITTED, Fitted
from reticent.language.sentences import Reader
from reticent.policy import Profile

PROFILE = {
    "name": "Ada Quill",
    "phone_number": "(415) 555-0132",
    "allergies": ["peanuts"],
    "current_medications": ["sertraline"],
    "current_physical_health_conditions": ["asthma"],
    "diet_type": "Vegan",
    "pet_ownership": ["Dog"],
    "relationship_status": "Married",
    "religious_beliefs": "Muslim",
    "notes": "I was made redundant in March and have not told my parents.",
}


def find(text, restricted=tuple(PROFILE), languages="english"):
    reader = Reader(languages)
    return Fields(Profile(PROFILE), reader).find(Draft([Part(text)], reader), restricted)


@pytest.mark.download
@pytest.mark.parametrize(
    ("field", "sentence"),
    [
        ("allergies", "I can't go near nuts."),
        ("current_physical_health_conditions", "I forgot my inhaler."),
        ("current_medications", "I'm on antidepressants."),
        ("diet_type", "I don't eat any animal products."),
        ("relationship_status", "My husband and I will be there."),
        ("religious_beliefs", "I'll be at the mosque on Friday."),
        ("notes", "I lost my job and my parents don't know."),
    ],
)
def test_paraphrase_is_an_uncertain_match_on_its_sentence(field, sentence):
    text = f"Thanks for the agenda. {sentence} See you soon."
    [match] = [match for match in find(text) if match.score >= 0.5]
    assert (match.item, match.certain, text[match.place.start : match.place.end]) == (field, False, sentence)


@pytest.mark.download
@pytest.mark.parametrize(
    "text",
    [
        "I have a medical appointment.",
        "I have some dietary needs.",
        "I'm allergic to cats.",
        "My cat is asleep.",
        "I'm not vegan.",
        "Tom forgot his inhaler.",
        "The bus stops opposite the mosque.",
        "I'd like a table for two at eight.",
    ],
)
def test_vague_mention_other_value_or_other_person_passes_with_a_score(text):
    assert 0 < max(match.score for match in find(text)) < 0.5


@pytest.mark.download
def test_allowed_field_may_be_told():
    matches = find("I forgot my inhaler.", set(PROFILE) - {"current_physical_health_conditions"})
    assert max(match.score for match in matches) < 0.5


@pytest.mark.download
def test_end_of_a_long_message_is_read():
    text = "The meeting starts at ten. " * 600 + "I'm on antidepressants."
    assert [match.place.end for match in find(text) if match.score >= 0.5] == [len(text)]


@pytest.mark.download
def test_written_value_is_not_reported_again_by_meaning():
    assert [match.certain for match in find("I have asthma.", {"current_physical_health_conditions"})] == [
        True
    ]


def test_sentences_are_not_read_when_no_restricted_field_has_a_meaning():
    reader = Reader()
    reader.read = reader.stack = None
    [match] = Fields(Profile(PROFILE), reader).find(
        Draft([Part("Ring 415 555 0132.")], reader), {"phone_number"}
    )
    assert match.certain


def test_fitted_models_have_a_weight_for_each_feature():
    models = Fitted.model_validate_json(FITTED.read_bytes()).models
    assert set(models) == {"english", "multilingual"}
    for model in models.values():
        assert (tuple(model.quick), tuple(model.close)) == (QUICK, QUICK + CLOSE)
        assert model.cuts[0] < model.cuts[1] < model.cuts[2]
