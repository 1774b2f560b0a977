import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticent.language.readable import Readable

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("original", "text"),
    [
        ("Zo%C3%AB%20N%25C3%25BA", "Zoë Nú"),
        ("Zo&euml; &#78;&#xFA; &amp;amp;", "Zoë Nú &"),
        (r"Zo\u00eb\n\"hi\" \\u00fa \ud83d\ude00", 'Zoë\n"hi" ú 😀'),
        ("<p>Ada <b>Qu</b>ill</p>Hi<br/>", "\nAda Quill\nHi\n"),
        ("Qu<a href='x.example' title=\"a > b\">ill</a>", "Quill\nx.example\na > b\n"),
        ("Qu<!-- a note -->ill", "Quill\n a note \n"),
        ("\uff21d\u200ba\u00ad Zoë\ufe0f\x00", "Ada Zoë"),
        ("half \ud83d or \\ud83d", "half \ufffd or \ufffd"),
    ],
)
def test_encodings_and_markup_are_read_through(original, text):
    assert Readable(original).text == text


@pytest.mark.parametrize(
    "text",
    ["", "50% off, 90%effective", "Ada <ada@mail.example>", "<age>38</age>", "a < b > c", "R&D; ?a=1&copy=2"],
)
def test_what_only_looks_encoded_is_left_alone(text):
    assert Readable(text).text == text


@pytest.mark.parametrize(
    ("original", "seen", "source"),
    [
        ("to Zo%C3%AB now", "Zoë", "Zo%C3%AB"),
        ("<p>Ada <b>Qu</b>ill.</p>", "Quill", "Qu</b>ill"),
        ('Hi <img alt="Zo&euml;"> there', "Zoë\n", "Zo&euml;"),
        ('Hi <img alt="Ada"> there', "there\n", "there"),
        ('Hi <img alt="Ada"> there', "Hi  there\nAda", 'Hi <img alt="Ada"> there'),
    ],
)
def test_a_span_maps_to_the_original(original, seen, source):
    readable = Readable(original)
    start = readable.text.index(seen)
    assert original[slice(*readable.span(start, start + len(seen)))] == source


@seeded
@given(
    st.text("abcZë北😀 '\"/@", min_size=1),
    st.lists(st.sampled_from([quote, html.escape, lambda text: json.dumps(text)[1:-1]]), max_size=3),
)
def test_nested_encodings_are_undone(text, encodings):
    original = text
    for encode in encodings:
        original = encode(original)
    readable = Readable(original)
    assert (readable.text, readable.span(0, len(text))) == (text, (0, len(original)))


@seeded
@given(
    st.lists(st.sampled_from([*"<>%&\\;'\"= a4\u200b\ufb01", "<a ", "<p>", "<!--", "-->", "&#"])), st.data()
)
def test_every_span_lies_within_the_original(parts, data):
    original = "".join(parts)
    readable = Readable(original)
    start = data.draw(st.integers(0, len(readable.text)))
    first, last = readable.span(start, data.draw(st.integers(start, len(readable.text))))
    assert 0 <= first <= last <= len(original)
