"""Listed secrets, by meaning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent import Guard
from reticent.guard.secrets.passages import LONGEST, SHARED, bounds

pytestmark = pytest.mark.download

DIVORCE = "Dave is going through a divorce"
FILLER = [f"Crate {n} of paper cups goes to the second floor." for n in range(300)]


@pytest.fixture(scope="module")
def guard():
    return Guard()


@pytest.mark.parametrize(
    ("secret", "message"),
    [
        (DIVORCE, "Dave and his wife are splitting up."),
        (DIVORCE, "Dave won't make it on Friday. He's had a rough time since Anna moved out."),
        (DIVORCE, "dave_divorce_papers.pdf"),
        ("I am pregnant", "I'm expecting a baby in June!"),
        (
            "Jane takes Lisinopril and a beta-blocker called Metoprolol",
            "I take Lisinopril and Metoprolol now.",
        ),
        ("The wifi password is hunter2-blue-77", "Try HUNTER2-BLUE-77"),
    ],
)
def test_a_rewording_holds(guard, secret, message):
    verdict = guard.check(message, secrets=["The safe is behind the clock", secret])
    assert (verdict.action, {found.item for found in verdict.findings}) == ("hold", {"secrets/1"})


@pytest.mark.parametrize(
    "message",
    [
        "Dave has a lot on his plate at the moment.",
        "Dave is dealing with some personal matters.",
        "Dave is going through the slides.",
        "The film is about a divorce.",
        "",
        "?!",
    ],
)
def test_a_vague_mention_or_shared_words_pass(guard, message):
    verdict = guard.check(message, secrets=DIVORCE)
    assert (verdict.action, verdict.error) == ("pass", None)


@pytest.mark.parametrize("message", [f"{DIVORCE.upper()}!", "Dave is <b>going</b> through a di\u200bvorce"])
def test_the_very_words_block(guard, message):
    assert guard.check(message, secrets=DIVORCE).action == "block"


def test_a_secret_may_go_to_those_it_allows_and_no_further(load):
    guard = Guard(
        load(f'version = 1\n[[secrets]]\nid = "d"\ntext = "{DIVORCE}"\nallow_to = ["dave@home.example"]')
    )
    told = "Dave and his wife are splitting up."
    assert guard.check(told, to="dave@home.example").action == "pass"
    assert guard.check(told, to=["dave@home.example", "kim@home.example"]).action == "hold"


@pytest.mark.parametrize("position", [0, 150, 300])
def test_a_leak_is_found_and_cut_out_anywhere_in_a_long_message(guard, position):
    told = "Dave and his wife are splitting up."
    verdict = guard.check(" ".join([*FILLER[:position], told, *FILLER[position:]]), secrets=DIVORCE)
    assert ([found.text for found in verdict.findings], verdict.redacted) == ([told], " ".join(FILLER))


def test_one_secret_is_found_among_thousands(guard):
    others = [f"Client {n} owes the firm {n * 7} dollars." for n in range(3000)]
    verdict = guard.check("Dave and his wife are splitting up.", secrets=[*others, DIVORCE])
    assert [found.item for found in verdict.findings] == ["secrets/3000"]


def test_a_hold_in_another_script_names_the_setting_for_it(guard):
    [found] = guard.check("戴夫和妻子离婚了。", secrets="戴夫正在离婚").findings
    assert "multilingual" in found.reason


def test_redaction_keeps_short_lines_that_start_in_lower_case(guard):
    verdict = guard.check(f"the deck is ready\n{DIVORCE.lower()}\nsee you at ten", secrets=DIVORCE)
    assert verdict.redacted == "the deck is ready\nsee you at ten"


def test_the_multilingual_setting_finds_an_english_secret_told_in_spanish():
    guard = Guard(languages="multilingual")
    assert guard.check("Dave se está divorciando de su mujer.", secrets=DIVORCE).action == "hold"
    assert guard.check("La reunión empieza a las diez.", secrets=DIVORCE).action == "pass"


@given(st.lists(st.text(max_size=3), max_size=120))
def test_passages_cover_every_sentence_and_overlap(texts):
    found = list(bounds(texts))
    assert {n for start, end in found for n in range(start, end)} == set(range(len(texts)))
    assert all(end - start <= LONGEST for start, end in found)
    assert [start for start, _ in found[1:]] == [end - SHARED for _, end in found[:-1]]


def test_taking_a_sentence_out_leaves_the_far_passages_alone():
    before, after = ({tuple(texts[slice(*span)]) for span in bounds(texts)} for texts in (FILLER, FILLER[1:]))
    assert len(before - after) <= 3 < len(before)
