"""Text on its way to the local model, and on its way out."""

import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models

from reticent import Policy
from reticent.engine import Chat, Decoder
from reticent.language.clearance import Clearance
from reticent.policy.profile import Profile
from reticent.policy.schema import General
from reticent.server.local.choice import Choice

CHAT = Chat(tiny.tokenizer())


def decoded(spell, tokens):
    decoder = Decoder(spell)
    return "".join(map(decoder.add, tokens)) + decoder.rest()


@given(st.lists(st.text().map(CHAT.encode) | st.lists(st.integers(3, 258)) | st.just([200] * 40)))
def test_decoding_token_by_token_equals_decoding_all(parts):
    tokens = [token for part in parts for token in part]
    assert decoded(CHAT.spelt, tokens) == CHAT.spelt(tokens)


@given(st.lists(st.sampled_from([[0], [1], [2], [3, 4, 5]])))
def test_a_sentencepiece_vocabulary_keeps_its_spaces_and_characters(parts):
    pieces = ["▁", "▁a", "b", "<0xE2>", "<0x82>", "<0xAC>"]
    tokenizer = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    tokenizer.decoder = decoders.Sequence(steps)
    tokens = [token for part in parts for token in part]
    assert decoded(tokenizer.decode, tokens) == tokenizer.decode(tokens)


@pytest.mark.parametrize("token", [2, 40, CHAT.encode("é")[1]], ids=["control", "letter", "stray byte"])
def test_decoding_looks_back_a_bounded_way(token):
    lengths = []
    decoded(lambda tokens: lengths.append(len(tokens)) or CHAT.spelt(tokens), [token] * 300)
    assert max(lengths) < 40


def content(choice, pieces):
    deltas = [delta for piece in pieces for delta in choice.add(piece)] + choice.end("length")
    return "".join(delta["content"] for delta in deltas)


@given(st.lists(st.text("abc", max_size=4)), st.lists(st.text("abc", min_size=1, max_size=4), max_size=3))
def test_text_ends_before_the_first_stop_sequence_however_it_is_split(pieces, stops):
    text, choice = "".join(pieces), Choice(stops)
    ends = [(text.index(stop) + len(stop), text.index(stop)) for stop in stops if stop in text]
    assert content(choice, pieces) == (text[: min(ends)[1]] if ends else text)
    assert choice.finish == ("stop" if ends else "length")


@pytest.mark.parametrize(
    "call",
    ["{", "[]", '{"name": 1}', '{"name": "a", "arguments": [1]}', r'{"name": "\ud800"}', "[" * 5000],
    ids=lambda call: call[:20],
)
def test_a_broken_call_is_dropped(call):
    assert content(Choice([], tools=True), f"a<tool_call>{call}</tool_call>b") == "ab"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("sertraline", "[withheld]"),
        ("On sertraline\0, Sertraline!", "On [withheld]\0, [withheld]!"),
        ("What is 34 + 2?", "What is 34 + 2?"),
        ("Her age: 34", "Her age: [withheld]"),
        ("Smoker: yes. Tea? yes", "Smoker: [withheld]. Tea? yes"),
        ("She lives in Leeds", "She lives in Leeds"),
        ("Code 7731-AB", "Code [withheld]"),
    ],
)
def test_denied_values_are_withheld_from_a_text_but_for_coincidences(text, shown):
    allowed = {"city": "Leeds", "note": "7731-AB"}
    denied = {"drug": "sertraline", "age": 34, "smoker": True, "birthplace": "Leeds", "pin": "7731-AB"}
    policy = Policy(Profile(allowed | denied), General(allow=tuple(allowed), never=("pin",)))
    assert Clearance(policy, (), None).withheld(text) == shown
