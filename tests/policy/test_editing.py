import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import EXAMPLE

from reticent import Flow, InputError, decide
from reticent.policy.editing import ANYONE, Editor, learned, setting
from reticent.policy.schema import Origin
from reticent.policy.source import Source

ORIGIN = Origin(review="rv_1", on=date(2026, 1, 2), rating=2)
SAM, TOM = "sam@work.example", "tom@work.example"
SCATTERED = f'''# top
[[Rules]]  # first
To = ["Sam <{SAM}>", "{TOM}"]
Ask = [
  "Allergies",  # peanuts
  "salary",  # money
]

# about the profile
[Profile]
allergies = "peanuts"
salary = "$84,500"
note = """
[[rules]]
# not a comment
"""

[[Rules]]
to = "{TOM}"  # alone
deny = "note"  # bare

# about Dave
[[secrets]]
id = "mine"
text = "I am leaving"  # soon
allow_to = "{TOM}"
# last'''
INLINE = f"""policy.ask = ["allergies"]  # dotted
rules = [
  {{to = "{SAM}", ask = "salary"}},  # inline
]
secrets = []
oversight = {{keep_days = 3}}
[profile]
allergies = "peanuts"
salary = "$84,500"
"""
FILES = [EXAMPLE, EXAMPLE.replace("\n", "\r\n"), SCATTERED, INLINE]


def editor(text=EXAMPLE):
    return Editor(Source("me.toml", text))


def state(edited, name, to):
    return decide(edited.policy, Flow(name, to)).state


def comments(text):
    return set(re.findall(r"#[^\r\n]*", text))


@pytest.mark.parametrize("text", FILES[:2])
def test_a_learned_rule_is_added_at_the_end_and_undone_to_the_byte(text):
    edited = editor(text)
    edited.set_field(SAM, "allergies", "allow", ORIGIN)
    edited.add_secret("s", "Dave is ill", "Dave", (), ORIGIN)
    assert edited.source.text.startswith(text)
    assert ("\n" in edited.source.text.replace("\r\n", "")) == ("\r" not in text)
    assert "learned from review rv_1" in decide(edited.policy, Flow("allergies", SAM)).reason
    assert (state(edited, "allergies", SAM), state(edited, "allergies", TOM)) == ("disclose", "ask")
    while entries := learned(edited.policy):
        edited.undo(entries[0])
    assert edited.source.text == text


def test_opening_a_field_for_one_of_a_rules_recipients_leaves_the_other_as_it_was():
    edited = editor(SCATTERED)
    edited.set_field(SAM, "allergies", "allow", ORIGIN)
    assert [state(edited, "allergies", to) for to in (SAM, TOM)] == ["disclose", "ask"]
    edited.undo(*learned(edited.policy))
    assert [state(edited, "allergies", to) for to in (SAM, TOM)] == ["ask", "ask"]


def test_a_secret_is_opened_to_one_more_recipient_and_closed_again():
    edited = editor(SCATTERED)
    edited.open_secret("mine", SAM, ORIGIN)
    assert edited.policy.secrets[0].allow_to == (TOM, SAM)
    edited.undo(*learned(edited.policy))
    assert edited.policy.secrets == editor(SCATTERED).policy.secrets
    assert comments(edited.source.text) == comments(SCATTERED)


def test_undoing_never_brings_back_an_earlier_learned_rule():
    edited = editor(SCATTERED)
    for action in ("allow", "deny"):
        edited.set_field(SAM, "allergies", action, ORIGIN)
    edited.undo(*learned(edited.policy))
    assert (state(edited, "allergies", SAM), learned(edited.policy)) == ("ask", [])


def test_comments_beside_a_removed_entry_stay_even_if_they_repeat():
    rule = f'[[rules]] # why\nto = ["{SAM}"]\nallow = ["salary"] # ok\nlearned = {{review = "rv_1"}}\n'
    edited = editor(EXAMPLE.replace('["allergies"]  ', '[\n"allergies", # ok\n"email", # ok\n]') + rule)
    edited.undo(*learned(edited.policy))
    edited.set_field(ANYONE, "email", None)
    assert (edited.source.text.count("# ok"), edited.source.text.count("# why")) == (3, 1)


@pytest.mark.parametrize("header", ["[[secrets.learned]]", "[secrets.learned]"])
def test_where_a_secret_was_learned_may_be_written_as_a_table(header):
    edited = editor(f'{EXAMPLE}[[secrets]]\nid = "s"\ntext = "I am ill"\n{header}\nreview = "rv_0"\n')
    edited.open_secret("s", SAM, ORIGIN)
    assert [origin.review for origin in edited.policy.secrets[0].learned] == ["rv_0", "rv_1"]


def test_undoing_keeps_a_comment_that_was_written_below_the_rule():
    edited = editor()
    edited.set_field(SAM, "allergies", "allow", ORIGIN)
    edited = editor(edited.source.text + "\n# my tools\n[tools.note]\nkind = 'local'\n")
    edited.undo(*learned(edited.policy))
    assert edited.source.text == EXAMPLE + "\n# my tools\n[tools.note]\nkind = 'local'\n"


@pytest.mark.parametrize("text", FILES)
def test_a_setting_of_oversight_is_changed_in_place(text):
    edited = editor(text)
    edited.set_oversight("sample", 0.5)
    edited.set_oversight("sample", 0.1)
    assert edited.policy.oversight == editor(text).policy.oversight.model_copy(update={"sample": 0.1})


def test_never_cannot_be_opened():
    with pytest.raises(InputError, match="under never"):
        editor().set_field(SAM, "social_security_number", "allow")


cells = st.tuples(
    st.sampled_from([ANYONE, SAM, TOM, "*@x.example"]), st.sampled_from(["allergies", "salary"])
)
changes = st.tuples(cells, st.sampled_from(["allow", "ask", "deny", None]), st.sampled_from([None, ORIGIN]))


@given(st.sampled_from(FILES), st.lists(changes, max_size=6))
def test_an_edit_changes_its_own_cell_and_no_other_and_keeps_every_comment(text, edits):
    edited = editor(text)

    def grid():
        patterns = [ANYONE, SAM, TOM, "*@x.example", "group:doctors"]
        return {
            (to, name): setting(edited.policy, to, name) for to in patterns for name in edited.policy.fields
        }

    expected, profile = grid(), dict(edited.policy.profile)
    for cell, action, origin in edits:
        edited.set_field(*cell, action, origin)
        expected[cell] = action
        assert grid() == expected
    assert comments(edited.source.text) == comments(text)
    assert dict(edited.policy.profile) == profile


@given(st.sampled_from(FILES), st.text(st.sampled_from("ab \"'\\\n\r\t#[]=\x1b\x00\x7fé😀\u2028")))
def test_marked_text_stays_text_in_the_file(text, marked):
    edited = editor(text)
    edited.add_secret("new", f"x {marked}", marked, (), ORIGIN)
    assert edited.policy.secrets[-1].text.split() == re.sub("[\x1b\x00\x7f]", "", f"x {marked}").split()
    assert edited.policy.rules == editor(text).policy.rules
