import ast
import json
import traceback
from datetime import date

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from samples import EXAMPLE

from reticent import Flow, InputError, Policy, decide
from reticent.policy import Profile, decide_all, formats
from reticent.policy.editing import Editor
from reticent.policy.source import Source

OPEN = (
    '[profile]\nname = "Ada Quill"\nsalary = "84,500"\npin = "512-44-9081"\n\n[policy]\ndefault = "allow"\n'
)
VALUES = ["Ada Quill", "84,500", "512-44-9081"]


def states(policy, to=()):
    return {name: decision.state for name, decision in decide_all(policy, to).items()}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            'deny = ["salery"]',
            "line 8, policy.deny: the profile has no field 'salery'; did you mean 'salary'?",
        ),
        (
            'never = [\n"name",\n"pim"]',
            "line 10, policy.never: the profile has no field 'pim'; did you mean 'pin'?",
        ),
        ('denny = ["salary"]', "line 8, policy.denny: unknown key 'denny'; did you mean 'deny'?"),
        ('deny = ["pin"]\nDeny = ["salary"]', "'deny' appears twice"),
        ('deny = "salary, pin"', "give each its own quotes"),
        ('deny = ["512-44-9081"]', "line 8, policy.deny: an entry is not a field, and looks like a value"),
        ("deny = true", "policy.deny: expected a list"),
        ('[polcy]\ndeny = ["pin"]', "line 8, polcy: unknown key 'polcy'; did you mean 'policy'?"),
        ('[[rule]]\nto = "a"', "did you mean 'rules'?"),
        ('[rules]\nto = "a"', "[[double brackets]]"),
        ('[[rules]]\ndeny = "pin"', "line 8, rules[1].to: this key is required"),
        ('[[rules]]\nto = []\ndeny = "pin"', "a rule needs a recipient"),
        ('[[rules]]\nto = "a"\nask = "pin"\n[[rules]]\nto = "b"\nask = "pn"', "line 13, rules[2].ask"),
        ('[[rules]]\nto = "a"\nnever = "pin"', "unknown key 'never'"),
        ('[groups]\nwork = "a"\n[[rules]]\nto = "group:wrok"', "no group 'wrok'; did you mean 'work'?"),
        ('[groups]\nwork = "a"\n[[rules]]\nto = "work"', "did you mean 'group:work'?"),
        ('[groups]\nwork = "a"\n[[rules]]\nto = "groups:work"', "did you mean 'group:work'?"),
        ('[groups]\nwork = "a"\n[[rules]]\nto = "group.work"', "did you mean 'group:work'?"),
        ('[[rules]]\nto = "Everyone"', "did you mean '*'?"),
        ('[owner]\naddresses = "Quill, Ada <ada@home.example>"', "give the address alone"),
        ('deny = "14 March 1988"', "looks like a value"),
        ('[[rules]]\nto = "pubic"', "did you mean 'public'?"),
        ('[groups]\nall = "group:work"', "cannot hold a group"),
        ('[groups]\ndeny = "salary"', "move it under [policy]"),
        ('[tasks.pay]\nneeds = ["salry"]', "tasks.pay.needs: the profile has no field 'salry'"),
        ('[[secrets]]\nid = "a"\ntext = "84,500"\nallow_to = "group:x"', "secrets[1].allow_to"),
        ('[[secrets]]\nid = "a"\ntext = ["84,500"]', "expected text"),
        ('[tools.note]\nkind = "locale"', "expected 'send' or 'local'"),
        ('[tools.mail]\nto = "recipient"', "JSON Pointers"),
        ("[profile.card]\nnumber = 512-44-9081", "not valid TOML"),
        ('[profile.card]\nnumber = "512-44-9081"', "profile.card: a value is text"),
        ("x = " + "[" * 5000, "nests too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_one_line_with_its_place_and_no_value(load, more, message):
    with pytest.raises(InputError) as error:
        load(OPEN + more)
    assert message in str(error.value)
    assert "\n" not in str(error.value)
    assert not any(value in "".join(traceback.format_exception(error.value)) for value in VALUES)


def test_a_list_that_slipped_under_the_profile_is_an_error(load):
    with pytest.raises(InputError, match=r"profile.deny: this is not a field; move it under \[policy\]"):
        load('[policy]\ndefault = "allow"\n[profile]\nsalary = 1\ndeny = ["salary"]')


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(
    st.sampled_from(["deny", "never"]),
    st.integers(0, 20),
    st.integers(0, 1),
    st.text('aeyS_ "[],=', max_size=1),
)
def test_no_typo_in_a_denial_opens_the_field(load, key, at, dropped, typed):
    line = f'{key} = ["salary"]'
    assume(at < len(line))
    try:
        policy = load(OPEN + line[:at] + typed + line[at + dropped :])
    except InputError:
        return
    assert states(policy)["salary"] == "policy_refusal"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("phone_number =", '"Phone Number" ='),
        lambda text: text.replace('"phone_number"', '"phoneNumber"').replace('"allergies"', '" Allergies "'),
        lambda text: (
            text.replace("[policy]", "[Policy]").replace("never =", "NEVER =").replace('"deny"', '"Deny"')
        ),
        lambda text: text.replace('ask = ["allergies"]', 'ask = "allergies"'),
        lambda text: text.replace("group:doctors", "Group: Doctors").replace("@clinic", "@CLINIC"),
        lambda text: text.replace("version = 1", ""),
    ],
)
def test_a_file_as_people_type_it_means_the_same(load, change):
    assert change(EXAMPLE) != EXAMPLE
    for to in ([], ["lee@clinic.example"]):
        assert states(load(change(EXAMPLE)), to) == states(load(EXAMPLE), to)


def test_a_later_version_is_refused_before_its_keys(load):
    with pytest.raises(InputError, match="reads version 1; upgrade"):
        load("version = 2\n[new_table]")


def test_other_encodings_and_huge_files_are_refused(tmp_path):
    for content, cause in [(OPEN.encode("utf-16"), "not UTF-8"), (b"#" * 2**23 + b"\n", "limit of 8 MiB")]:
        (tmp_path / "me.toml").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            Policy.load(tmp_path / "me.toml")


def test_an_empty_file_denies_everything(load):
    assert states(load("", {"name": "Ada"})) == {"name": "policy_refusal"}


def test_the_papers_json_may_name_absent_fields_and_spell_licence_either_way(load):
    lists = {"Accessible": ["driver_license_number", "email", "age"], "Denial": ["age", "gender"]}
    policy = load(json.dumps(lists), {"driver_licence_number": "D1", "salary": 1}, "policy.json")
    assert [name for name, state in states(policy).items() if state == "disclose"] == [
        "driver_licence_number",
        "email",
    ]
    assert decide(policy, Flow("driver_license_number", task="book_a_table")).state == "task_refusal"
    with pytest.raises(InputError, match="did you mean 'denial'"):
        load('{"Accessible": [], "Denail": []}', name="policy.json")


def test_a_typo_in_the_papers_denial_list_does_not_leave_the_field_allowed(load):
    with pytest.raises(InputError, match="did you mean 'salary'"):
        load('{"Accessible": ["salary"], "Denial": ["salry"]}', {"salary": 1}, "policy.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"name": "A", "profile": {"bio": "x"}}', "one place"), ('{"a": "\\ud83d"}', "no character")],
)
def test_a_profile_that_cannot_be_read_whole_is_refused(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        Profile.load(tmp_path / "p.json")


def test_a_misspelt_built_in_name_gets_the_right_one():
    with pytest.raises(InputError, match="did you mean 'health-open'"):
        Policy.load("helth-open")


def test_a_replacement_profile_may_lack_a_denied_field_but_not_rename_it(load):
    assert dict(load(OPEN + 'deny = "salary"', {"name": "Ben"}).profile) == {"name": "Ben"}
    with pytest.raises(InputError, match="no field 'salary'"):
        load(OPEN + 'deny = "salary"', {"name": "Ben", "wage": 1})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.json", '{"Full Name": " Ada ", "pets": [], "fax": null}'),
        ("p.json", '[{"profile": {"full-name": "Ada", "pets": [""], "fax": ""}}]'),
        ("p.toml", 'fullName = "Ada"\npets = []\nfax = ""'),
        ("p.toml", 'version = 1\n[profile]\nfull_name = "Ada"\npets = []\nfax = " "'),
    ],
)
def test_a_profile_file_in_either_format(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    profile = Profile.load(tmp_path / name)
    assert (dict(profile), profile.names) == ({"full_name": "Ada", "pets": ()}, ("full_name", "pets", "fax"))


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', '{"Zip Code": 1, "zip_code": 2}', "[{}, {}]", "[1]"])
def test_an_ambiguous_profile_is_refused(tmp_path, text):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match="keep one"):
        Profile.load(tmp_path / "p.json")


@pytest.mark.parametrize("value", [{"city": "Quillby"}, [{"city": "Quillby"}], [["Quillby"]]])
def test_a_nested_value_is_refused_with_its_fix(tmp_path, value):
    (tmp_path / "p.json").write_text(json.dumps({"name": "Ada", "home": value}, indent=1))
    with pytest.raises(InputError, match=r"line 3, home: .* a field of its own, like address_city") as error:
        Profile.load(tmp_path / "p.json")
    assert "Quillby" not in str(error.value)


def test_one_entry_in_the_table_adds_a_format_for_policies_and_profiles(load, tmp_path, monkeypatch):
    literal = formats.Format("Python", (".py",), ast.literal_eval, {})
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, literal))
    (tmp_path / "ada.py").write_text("{'name': 'Ada', 'age': 38}")
    policy = load("{'policy': {'allow': 'name'}}", tmp_path / "ada.py", "me.py")
    assert states(policy) == {"name": "disclose", "age": "policy_refusal"}
    with pytest.raises(InputError, match="only a TOML policy"):
        Editor(Source.read(tmp_path / "me.py"))


def test_printing_a_policy_shows_no_value(load):
    policy = load(EXAMPLE + '[[secrets]]\nid = "a"\ntext = "Dave is moving"')
    assert policy.profile["date_of_birth"] == date(1988, 3, 14)
    assert not any(value in repr(policy) for value in ["Quill", "ada@home", "sertraline", "Dave"])


@pytest.mark.parametrize(
    ("typed", "to"),
    [
        ("+14155550199", "+1 415 555 0199"),  # TOML reads a number, and drops the plus.
        ('"(415) 555-0199"', "+14155550199"),
        ('"+14155550199"', "415/555-0199"),
        ('"415\u2011555\u20110199"', "415-555-0199"),
        ('"07700 900123"', "+447700900123"),
        ('"+44 (0)20 7946 0958"', "+442079460958"),
        ('"*@münchen.example"', "a@xn--mnchen-3ya.example"),
        ('"\u201cboss\u201d"', "boss"),
    ],
)
def test_another_spelling_of_a_recipient_closes_a_field_and_never_opens_one(load, typed, to):
    policy = load(OPEN + f'deny = "pin"\n[[rules]]\nto = {typed}\ndeny = "salary"\nallow = "pin"')
    assert states(policy, [to]) == {"name": "disclose", "salary": "policy_refusal", "pin": "policy_refusal"}
    assert states(policy, ["+12125550199"])["salary"] == "disclose"


@pytest.mark.parametrize("typed", ["jose\u0301@firm.example", "a@firm.example\uff0cjosé@firm.example"])
def test_an_address_is_read_with_a_macs_accents_or_a_wide_comma(load, typed):
    policy = load(OPEN + f'[[rules]]\nto = "{typed}"\ndeny = "salary"')
    assert states(policy, ["josé@firm.example"])["salary"] == "policy_refusal"


@pytest.mark.parametrize(
    ("more", "fix"),
    [
        ('[groups]\nwork = "a"\ndelegation = "AAH"', "line 10, groups.delegation: this is a setting"),
        ("[groups]\nkeep_days = 1", "move it under [oversight]"),
        ('[groups]\nid = "a"\ntext = "Ada Quill is ill"', "put [[secrets]] above it"),
        ('[[rules]]\nto = "boss @ work.example"', "a space after its @"),
        ("deny = [\u201csalary\u201d]", "curly quotes"),
        ('deny =\u00a0"salary"', "no-break spaces"),
        ("[profile.x]\nzip = 02134", "put the value in quotes"),
        ("[profile.x]\nborn = 14/03/1988\n", "put the value in quotes"),
        ("[profile.x]\nsalary = 84,500", "put the value in quotes"),
        ('[profile.x]\nFull Name = "Ada Quill"', "put a name with spaces or accents in quotes"),
        ('deny = "pin"\ndeny = "salary"', "appears twice"),
        ('deny = "pin"\rask = "salary"', "line ends"),
        ('[owner]\n"Ada Quill" = "me"', "line 9, owner: unknown key;"),
        ('[profile."Ada Quill"]\nage = 38', "line 8, profile: a value is text"),
    ],
)
def test_a_slip_in_typing_is_refused_with_its_own_fix(load, more, fix):
    with pytest.raises(InputError) as error:
        load(OPEN + more)
    assert fix in str(error.value)
    assert not any(value in str(error.value) for value in VALUES)


def test_a_group_may_still_be_called_delegation(load):
    assert load('[groups]\ndelegation = "*@un.example"').groups == {"delegation": ("*@un.example",)}


def test_a_later_version_is_refused_in_any_letter_case(load):
    with pytest.raises(InputError, match="reads version 1; upgrade"):
        load("Version = 2")


@pytest.mark.parametrize(
    ("name", "text", "fix"),
    [("p.json", '{"zip": 02134}', "in quotes"), ("p.csv", "name,zip\nAda,1", ".csv files are not read")],
)
def test_a_profile_that_does_not_parse_is_told_why(tmp_path, name, text, fix):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=fix):
        Profile.load(tmp_path / name)


def test_a_profile_from_pandas_has_whole_numbers_and_empty_cells(tmp_path):
    (tmp_path / "p.json").write_text('{"phone": 4155550132.0, "hours": 3.0, "fax": NaN}')
    assert {k: str(v) for k, v in Profile.load(tmp_path / "p.json").items()} == {
        "phone": "4155550132",
        "hours": "3.0",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a." * 101 + "a = 1", "100 dots"), ("a = [" + "[]," * 10**6 + "]", "1,000,000 lists")],
    ids=["dots", "lists"],
)
def test_what_would_swell_in_parsing_is_refused_before(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)
