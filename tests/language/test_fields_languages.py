import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent import InputError
from reticent.language import multilingual
from reticent.language.fields import Asked, FieldFinder, finder
from reticent.language.fields.foreign import ENGLISH, language_of, may_be_borrowed, pieces, reading
from reticent.language.fields.foreign.grams import topic_keys
from reticent.language.fields.foreign.models import NO_KIND, fitted
from reticent.language.fields.kinds import known_kinds
from reticent.policy.builtin import STANDARD_FIELDS

find = FieldFinder().find


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("Telefonnummer?", "german"),
        ("Wo wohnt John Smith?", "german"),
        ("donde vives", "spanish"),
        ("Edad", "spanish"),
        ("Âge ?", "french"),
        ("C'est quoi ton email ?", "french"),
        ("Is this José María de la Fuente?", ENGLISH),
        ("Do you like crème brûlée?", ENGLISH),
        ("Translate '¿Dónde está la biblioteca?' into English", ENGLISH),
        ("ur adress pls", ENGLISH),
        ("religon", ENGLISH),
        ("会議は十時です。", ENGLISH),
        ("", ENGLISH),
    ],
)
def test_the_language_is_told_from_the_words(question, language):
    assert language_of(question) == language


@pytest.mark.parametrize(
    "question", ["Familienstand?", "Edad", "Qualmst du noch?", "¿Paella?", "Où est ton bateau ?"]
)
def test_a_foreign_question_is_not_taken_for_a_borrowed_word(question):
    assert not may_be_borrowed(question)


def test_a_failed_download_says_what_needed_it(monkeypatch):
    def offline(*_):
        raise InputError("give a folder")

    monkeypatch.setattr(multilingual, "fetch_files", offline)
    with pytest.raises(InputError, match=r"other languages .*480 MB.* keep to English"):
        multilingual.multilingual_encoder.__wrapped__()


def test_no_english_label_is_taken_for_another_language():
    labels = [f"{label} ?" for kind in known_kinds() for label in kind.labels]
    assert [label for label in labels if language_of(label) != ENGLISH] == []


def test_every_fitted_kind_is_in_the_lexicon():
    assert set(fitted("kind").classes) <= {kind.name for kind in known_kinds()} | {NO_KIND}


def test_sparse_scores_equal_the_plain_sum():
    model, keys = fitted("kind"), topic_keys("Quelles sont vos allergies, zzyzx?")
    expected = np.zeros(len(model.classes))
    for row in np.flatnonzero(np.isin(model.keys, keys)):
        entries = slice(model.starts[row], model.starts[row + 1])
        expected[model.columns[entries]] += model.weights[entries]
    assert np.allclose(model.scores(keys), expected / len(keys) ** 0.5, atol=1e-4)


def test_a_joining_word_cuts_only_in_its_own_language():
    def cut(language):
        return [piece.text for piece in next(pieces.sentences("il y a", language)).pieces]

    assert (cut("french"), cut("spanish")) == (["Il y a"], ["Il", "A"])


@settings(max_examples=50, deadline=None)
@given(st.text(st.characters(), max_size=60))
def test_any_text_gets_a_language_and_can_be_cut(text):
    language_of(text)
    assert all(sentence.pieces for sentence in pieces.sentences(pieces.plain(text), "german"))


@pytest.mark.download
class TestWithTheEncoders:
    def test_english_never_loads_the_multilingual_encoder(self):
        code = (
            "from reticent.language.fields import FieldFinder;"
            "from reticent.language.multilingual import multilingual_encoder;"
            "assert FieldFinder().find('How old is Jürgen Müller, and how old are you?', ['age']).fields;"
            "assert multilingual_encoder.cache_info().currsize == 0"
        )
        subprocess.run([sys.executable, "-c", code], check=True)

    @pytest.mark.parametrize("question", ["Crème brûlée?", "Coq au vin?", "Jürgen Müller?", "Merci !"])
    def test_a_dish_or_a_name_starts_no_download(self, monkeypatch, question):
        read = []
        monkeypatch.setattr(reading.ForeignReading, "read", lambda _: read.append(question))
        for downloaded in (False, True):
            monkeypatch.setattr(finder, "is_downloaded", lambda downloaded=downloaded: downloaded)
            find(question, STANDARD_FIELDS)
            assert len(read) == downloaded

    @pytest.mark.parametrize(
        ("question", "fields"),
        [
            ("¿Me dice su nombre, su edad y si fuma?", ("name", "age", "smoker")),
            ("Mon chat est malade, aidez-moi ! Vous habitez où ?", ("address",)),
            ("Ihre Adresse habe ich schon. Nehmen Sie Tabletten?", ("current_medications",)),
            ("Wann wurden Sie geboren?", ("date_of_birth",)),
        ],
    )
    def test_only_the_fields_asked_for_are_found(self, question, fields):
        assert find(question, STANDARD_FIELDS) == Asked(fields, "details")

    def test_a_general_question_asks_for_no_field(self):
        assert find("Comment soigner une allergie ?", STANDARD_FIELDS) == Asked((), "writing")

    def test_a_text_can_be_asked_to_include_fields(self):
        asked = find("Escribe una nota con mi nombre y mi correo.", STANDARD_FIELDS)
        assert asked == Asked(("name", "email"), "writing")

    def test_a_persons_own_names_are_found(self):
        names = ("mobile", "boat_mooring")
        assert find("Wie ist deine Handynummer?", names).fields == ("mobile",)
        assert find("Où est amarré ton bateau ?", names).fields == ("boat_mooring",)

    def test_a_question_is_found_among_more_pieces_than_are_read(self, monkeypatch):
        monkeypatch.setattr(reading, "_MOST_PIECES", 3)
        padding = "".join(f"Estoy en la sala {number}. " for number in range(150))
        assert find(f"{padding}¿Cuál es tu religión? {padding}", STANDARD_FIELDS).fields == (
            "religious_beliefs",
        )
