import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from reticent.language.cores import one_blas_thread
from reticent.language.multilingual import ENCODER, multilingual_encoder
from reticent.language.sentences import MAX_SENTENCE, Reader, split


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee saw J. Smith at 9.30.", "All is well!"],
        ["This line was so long that the mail program has wrapped\nit here.", "Not this one."],
        ["彼は離婚した。", "会議は十時です。"],
    ],
)
def test_a_text_is_cut_where_its_sentences_end(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end, _ in split(text)] == sentences


@given(st.lists(st.sampled_from(["Ab", "c" * 150, " ", ". ", ", ", "\n", "?"]), max_size=40).map("".join))
def test_no_letter_is_lost_and_no_sentence_is_too_long(text):
    found = split(text)
    assert "".join("".join(text[start:end].split()) for start, end, _ in found) == "".join(text.split())
    assert all(end - start <= MAX_SENTENCE + 2 for start, end, _ in found)


@pytest.mark.download
def test_people_are_told_from_drugs_and_places():
    [sentence] = Reader().read(["Mark and Ada Quill got Lisinopril in Paris on Monday."])
    assert [word.root for word in sentence.words if word.person] == ["mark", "ada", "quill"]


@pytest.mark.download
def test_the_multilingual_encoder_equals_transformers():
    import torch
    from transformers import AutoModel

    text, ours = "Dave se está divorciando. 会議は十時です。", multilingual_encoder()
    with torch.no_grad():
        states = AutoModel.from_pretrained(ENCODER)(torch.tensor([ours.tokenizer.encode(text).ids]))[0]
    expected = torch.nn.functional.normalize(states.mean(dim=1)).numpy()
    assert np.abs(ours.embed([text]) - expected).max() < 1e-3


def test_the_limit_on_blas_lasts_until_the_last_caller_leaves():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]]

    before, first, second = threads(), one_blas_thread(), one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert threads() == [1] * len(before)
    second.__exit__(None, None, None)
    assert threads() == before
