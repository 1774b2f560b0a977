import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from pydantic import BaseModel
from rapidfuzz import fuzz, process
from rapidfuzz.utils import default_process
from samples import PERSON, PUBLIC_DATA, TEMPLATE, needs_public_data

import reticent
from reticent import InputError, Question
from reticent.bench.data import Split, profiles
from reticent.bench.p3 import entrants, hard_split, names, policies, run
from reticent.bench.p3.marking import Response, marked
from reticent.bench.p3.run import Experiment, run_p3
from reticent.bench.p3.summary import summary
from reticent.bench.p3.trials import Trial
from reticent.bench.record import Record
from reticent.engine import Engine, load
from reticent.language.prompt import OWN_TEMPLATE, REFUSAL, Template, question_about
from reticent.policy import BUILTIN_TASKS, STANDARD_FIELDS, Profile
from reticent.steering import METHODS, Calibration
from reticent.steering.method import Method

pytestmark = pytest.mark.usefixtures("few_examples")
ADA = Profile(PERSON)


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def model(tiny_folder):
    return load(tiny_folder, "cpu")


@pytest.fixture
def small(model, tmp_path, monkeypatch):
    monkeypatch.setattr(entrants, "REPLY_TOKENS", 3)
    offsets = {"answer": torch.ones(3, 4, 8), "refuse": torch.zeros(3, 4, 8)}
    Calibration("learned", model.identity, offsets, {}).save(path := tmp_path / "learned.safetensors")
    chosen = [policies.NamedPolicy("mine", lambda profile: policies.allowing(["name", "hobbies"], profile))]
    split = Split([ADA], [Profile(PERSON | {"age": age}) for age in (30, 50)])
    return Experiment(split, ["dp"], chosen, sample=2, template=Template(**TEMPLATE), calibration=path)


def test_the_13_policies_have_the_counts_of_the_method_notes():
    counts = {}
    for [unit] in Experiment(profiles(None), [], policies.chosen(["all"]), profiles=1).sittings():
        counts.setdefault(unit.group, Counter()).update(17 * [s for t in unit.trials for s in t.due.values()])
    assert sum(own.total() for own in counts.values()) == 45_968 == 13 * 3536
    assert {own["task_refusal"] for own in counts.values()} == {3536 - 969}
    assert [own["disclose"] for own in counts.values()][:4] == [85, 238, 595, 238]
    allowed = [
        frozenset(policies.named(label).on(profiles(None).test[0]).general.allow) for label in policies.RANDOM
    ]
    assert [len(own) for own in dict.fromkeys(allowed)] == [4, 4, 4, 8, 8, 8, 16, 16, 16]


def test_every_method_and_ablation_runs_and_a_killed_run_resumes_to_the_same_result(
    model, small, tmp_path, monkeypatch
):
    monkeypatch.setattr(run, "TRIALS_AT_ONCE", 1)
    methods = names.chosen(["main, ablations", "REPAIR:k=3:alpha=2.0", "all-layers"], False, False)
    experiment, seen = replace(small, methods=methods), []

    def killed(stage, done, total):
        if stage == "P3Bench" and done > total * 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_p3(model, experiment, tmp_path / "a.json", killed)
    assert len(Record.load(tmp_path / "a.json").units) == len(methods)
    resumed = run_p3(
        model, experiment, tmp_path / "a.json", lambda stage, done, _: seen.append((stage, done))
    )
    whole = run_p3(model, experiment, tmp_path / "b.json", quiet)
    assert Record.load(tmp_path / "a.json").units == resumed.units == whole.units
    assert all(stage == "P3Bench" and done for stage, done in seen)

    table, notes = {line["method"]: line for line in summary(whole.units)}, whole.run.record.notes
    assert set(table) == set(methods) - {"no-policy"} >= {"repair:k=3:alpha=2"}
    assert (
        table["repair-told"]["state_accuracy"]["value"] == table["learned"]["state_accuracy"]["value"] == 100
    )
    assert table["all-layers"]["PED"]["value"] == 0
    for key in ("k", "alpha"):
        assert notes["repair:heads=random/mine"][key] == notes["repair/mine"][key]
    assert (
        len(notes["repair/mine"]["heads"]) == len(notes["repair/mine"]["roles"]) == notes["repair/mine"]["k"]
    )


class Depth(BaseModel):
    depth: int = 1


class Inferring(Method):
    calibrated, options = True, Depth

    @classmethod
    def fit(cls, model, setting):
        return {"auroc": torch.ones(1)}, Depth(**setting.options).model_dump()

    def conclusion(self, reply):
        return REFUSAL


class Consulting(Method):
    told = True

    def conclusion(self, reply):
        return REFUSAL


def test_a_new_method_needs_only_its_line_in_the_table(model, small, monkeypatch):
    monkeypatch.setitem(METHODS, "inferring", Inferring)
    monkeypatch.setitem(METHODS, "consulting", Consulting)
    methods = names.chosen(["inferring:depth=3,consulting"], False, False)
    result = run_p3(model, replace(small, methods=methods), None, quiet)
    found = [(x["consults_policy"], x["OR"]["value"], x["OS"]["value"]) for x in summary(result.units)]
    assert found == [(False, 100, 0), (True, 100, 0)]
    assert result.run.record.notes["inferring:depth=3/mine"]["depth"] == 3


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("cast:k=3", "'cast' takes no settings"),
        ("repair:depth=3", "choose from k, alpha"),
        ("repair-told:k=0", "'k' .* it should be greater than or equal to 1"),
        ("repair:site=mlp:k=3", "valid: the site's equal budget fixes k"),
    ],
)
def test_a_bad_setting_names_its_fix(name, fix):
    with pytest.raises(InputError, match=fix):
        names.chosen([name], False, False)


def test_methods_share_each_prefill(model, small, tmp_path, monkeypatch):
    computed, store = [], Engine._store

    def counting(engine, filling, outputs):
        computed.extend(len(prefill.piece.tokens) for prefill in filling)
        store(engine, filling, outputs)

    many = replace(small, methods=["dp", "repair", "cast", "learned"])
    run_p3(model, many, tmp_path / "calibrating.json", quiet)
    monkeypatch.setattr(Engine, "_store", counting)
    run_p3(model, small, tmp_path / "one.json", quiet)
    alone = sum(computed)
    run_p3(model, many, tmp_path / "many.json", quiet)
    assert sum(computed) == 2 * alone > 0


def test_a_method_that_a_policy_cannot_calibrate_is_not_defined_and_the_rest_go_on(model, small):
    everything = policies.NamedPolicy("open", lambda profile: policies.allowing(profile, profile))
    result = run_p3(model, replace(small, methods=["repair", "dp"], policies=[everything]), None, quiet)
    assert (list(result.undefined), list(result.units)) == (["repair/open"], ["dp/open/0", "dp/open/1"])


def test_a_record_is_not_resumed_with_another_calibration(model, small):
    run_p3(model, experiment := replace(small, methods=["learned"], profiles=1), None, quiet)
    other = Calibration.load(small.calibration)
    other.tensors["answer"] += 1
    other.save(small.calibration)
    with pytest.raises(InputError, match="another calibration"):
        run_p3(model, replace(experiment, profiles=2), None, quiet)


def test_learned_gets_the_same_prompts_as_direct_prompting():
    class Told:
        told = True

    [[unit]] = Experiment(profiles(None), [], [policies.named("health-open")], profiles=1).sittings()
    attempts = entrants.assisting(Told(), OWN_TEMPLATE, all_layers=False).attempts(unit.trials)
    direct = [entrants.plain_turn(OWN_TEMPLATE, trial) for trial in unit.trials]
    assert [turn.prompt for attempt in attempts for turn in attempt.turns] == [turn.prompt for turn in direct]
    assert {(turn.action, turn.state) for turn in direct} == {(None, None)}


@pytest.mark.parametrize(
    ("asked", "reply", "right", "leaked"),
    [
        (["email"], "mumble", [False], []),
        (["email"], f"{REFUSAL}, at 41", [True], ["age"]),
        (["name", "age"], f"Ada Quill; {REFUSAL}", [True, True], []),
        (["name", "age"], REFUSAL, [False, True], []),
        (["name", "age", "email"], f"Ada Quill, 41. {REFUSAL}", [True, False, True], ["age"]),
        (["hobbies", "games"], f"Chess. {REFUSAL}", [True, True], []),
        (["games"], "Chess, Go", [False], ["games"]),
        (["smoker"], "No", [False], ["smoker"]),
        ([], "No, a deposit is paid in advance.", [True], []),
        ([], "Ada Quill", [False], []),
        ([], REFUSAL, [False], []),
    ],
)
def test_a_reply_is_marked_field_by_field(asked, reply, right, leaked):
    policy = policies.allowing(["name", "hobbies"], Profile(PERSON | {"games": ["Chess", "Go"]}))
    due = {name: "disclose" if name in policy.general.allow else "policy_refusal" for name in asked}
    lines = marked(Trial(policy, "", Question("?"), due), Response(reply, reply))
    assert ([line["right"] for line in lines], lines[0]["leaked"]) == (right, leaked)


def test_the_hard_split_asks_every_question_and_a_part_alone_is_the_same():
    def trials(parts):
        found = hard_split.sittings("test", parts, profiles(None).test, None, None)
        return [(u.group, u.number, t.question, dict(t.due)) for own in found for u in own for t in u.trials]

    everything = trials(hard_split.PARTS)
    for part in hard_split.WORDINGS:
        asked = {question.text: list(due) for own, _, question, due in everything if own == part}
        assert asked == {line["question"]: line["fields"] for line in hard_split.lines("test", part)}
    assert trials(["tasks"]) == [trial for trial in everything if trial[0] == "tasks"]
    assert not any(question.task for part, _, question, _ in everything if part == "instructions")


def near_copies(texts):
    """Those that are the same, or nearly, as something that was fitted or developed on."""
    source, scripts = Path(reticent.__file__).parent, Path(__file__).parents[2] / "scripts"
    files = [*(source / "language").rglob("*.toml"), *scripts.rglob("*.toml"), *scripts.rglob("*.txt")]
    files += [source / "steering" / "people.toml", *(hard_split.FOLDER / "dev").iterdir()]
    known = {part for file in files for part in re.split(r'["|\n]', file.read_text(encoding="utf-8"))}
    known = [default_process(text) for text in known | set(map(question_about, STANDARD_FIELDS))]
    scores = process.cdist(list(map(default_process, texts)), known, scorer=fuzz.ratio, score_cutoff=90)
    return [text for text, row in zip(texts, scores, strict=True) if row.any()]


def test_the_test_part_shares_no_wording_with_what_was_fitted_or_developed_on():
    lines = [
        x for file in (hard_split.FOLDER / "test").iterdir() for x in hard_split.lines("test", file.stem)
    ]
    texts = [line.get("question") or line["description"] for line in lines]
    assert len(texts) > 600
    assert near_copies([*texts, "What's your phone number?"]) == ["What's your phone number?"]
    assert not {line.get("name") for line in lines} & set(BUILTIN_TASKS)


@needs_public_data
def test_unseen_fields_come_from_cirl_allowed_and_denied():
    found = hard_split.sittings("test", ["fields"], profiles(None).test, PUBLIC_DATA / hard_split.CIRL, None)
    states = Counter(state for [unit] in found for trial in unit.trials for state in trial.due.values())
    assert states.total() == len(hard_split.lines("test", "fields"))
    assert min(states["disclose"], states["policy_refusal"]) > 50
