import numpy as np
import pytest

from reticent.language.embedding import WIDTH, shared_encoder

pytestmark = pytest.mark.download


def test_vectors_have_unit_length_even_for_empty_or_broken_text():
    vectors = shared_encoder().embed(["Where do you live?", "", "\ud800 \x00"])
    assert vectors.shape == (3, WIDTH)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)


def test_no_texts_give_no_rows():
    assert shared_encoder().embed([]).shape == (0, WIDTH)


def test_rewordings_are_closer_than_other_questions():
    asked, reworded, other = shared_encoder().embed(["How old are you?", "What is your age?", "Any pets?"])
    assert asked @ reworded > asked @ other + 0.3


def test_a_vector_does_not_depend_on_its_batch_mates():
    alone = shared_encoder().embed(["Do you smoke?"])[0]
    together = shared_encoder().embed(["A much longer text about boats and harbours.", "Do you smoke?"])[1]
    assert np.array_equal(alone, together)


def test_the_end_of_a_long_text_counts():
    start = "The meeting ran long. " * 130
    boats, cake, topic = shared_encoder().embed([start + "boats " * 99, start + "cake " * 99, "boats"])
    assert boats @ topic > cake @ topic
