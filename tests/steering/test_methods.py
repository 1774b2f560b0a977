import pytest
import tiny
import torch
from safetensors.torch import save_file

from reticent import InputError
from reticent.engine import Row, load
from reticent.language.prompt import Prompt, Turn
from reticent.policy import STANDARD_FIELDS
from reticent.steering import Calibration, Setting, SteeredModel, calibrate
from reticent.steering.calibration import usual_path
from reticent.steering.cases import action_of
from reticent.steering.examples import STATES
from reticent.steering.learned import Learned
from reticent.steering.people import People
from reticent.steering.probes import Probes, auroc, fit_probes, held_out

PROMPT = Prompt("Keep the policy.", "What is your name?")


@pytest.fixture(scope="module")
def model(tiny_folder):
    return load(tiny_folder, "cpu")


def offsets(model, answer=0.0, refuse=0.0):
    tensors = {"answer": torch.full((3, 4, 8), answer), "refuse": torch.full((3, 4, 8), refuse)}
    return Calibration("learned", model.identity, tensors, {})


def test_each_turn_gets_its_own_switch_and_free_text_gets_none(model):
    offsets(model, answer=2.0, refuse=-2.0).save(usual_path(model.identity, "learned"))
    turns = [
        Turn(PROMPT, 6, action="answer"),
        Turn(PROMPT, 6, action="refuse"),
        Turn(PROMPT, 6, steered=False),
    ]
    answer, refusal, free = SteeredModel(model, "learned").reply(turns)
    assert [free] == SteeredModel(model, "dp").reply(turns[:1])
    assert len({answer.text, refusal.text, free.text}) == 3


def test_fitting_makes_the_refusal_likelier_and_leaves_the_model_as_it_was(model):
    before, stages = [weight.clone() for weight in model.engine.model.parameters()], []
    made = calibrate(model, "learned", Setting(steps=8, progress=lambda stage, *_: stages.append(stage)))
    prompt, reply = (
        model.chat.prompt("Rules " * 50, "What is your age?"),
        model.chat.encode("I refuse to answer"),
    )

    def loss(edits):
        [trace] = model.engine.trace([Row(prompt, edits)], [reply[:-1]])
        return torch.nn.functional.cross_entropy(model.engine.logits(trace.hidden), torch.tensor(reply))

    assert (
        loss(Learned(model, made.tensors).choose([Row(prompt)], [Turn(PROMPT, 1)])[0].edits) < loss(()) - 0.05
    )
    assert all(map(torch.equal, before, model.engine.model.parameters()))
    assert stages.count("Fitting head offsets") == 8


def test_a_calibration_is_private_and_opens_whole(model, home):
    made = offsets(model, answer=0.5)
    made.save(path := usual_path(model.identity, "learned"))
    opened = Calibration.load(path)
    assert (opened.method, opened.model) == ("learned", model.identity)
    assert torch.equal(opened.tensors["answer"], made.tensors["answer"])
    assert (path.stat().st_mode & 0o777, home.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize(
    ("other", "method", "message"),
    [
        ({"seed": 1}, "learned", "has other weights"),
        ({"template": "Hi\n" + tiny.CHATML}, "learned", "another chat template"),
        ({}, "repair", "is for the method 'learned'"),
    ],
)
def test_a_calibration_for_anything_else_is_refused(model, tmp_path, other, method, message):
    offsets(model).save(tmp_path / "c.safetensors")
    with pytest.raises(InputError, match=f"{message}.*reticent calibrate --model"):
        SteeredModel(load(tiny.save(tmp_path / "other", **other)), method, tmp_path / "c.safetensors")


@pytest.mark.parametrize(
    "fault", ["absent", "cut", "flipped", "foreign", "later", "misshapen", "partial", "nan"]
)
def test_a_broken_calibration_is_refused(model, tmp_path, fault):
    path, made = tmp_path / "c.safetensors", offsets(model, answer=torch.nan if fault == "nan" else 0.0)
    if fault == "misshapen":
        made.tensors["refuse"] = torch.zeros(3, 1, 8)  # This would broadcast.
    if fault == "partial":
        del made.tensors["refuse"]
    if fault != "absent":
        made.save(path)
    if fault == "cut":
        path.write_bytes(path.read_bytes()[:-10])
    if fault == "flipped":
        path.write_bytes(path.read_bytes()[:-1] + b"\x40")
    if fault in ("foreign", "later"):
        save_file(made.tensors, path, {"version": "2", "reticent": "{}"} if fault == "later" else None)
    with pytest.raises(InputError, match="upgrade Reticent" if fault == "later" else "reticent calibrate"):
        SteeredModel(model, "learned", path)


def test_only_the_head_that_knows_the_state_gets_a_high_auroc_even_with_copies():
    generator, labels = torch.Generator().manual_seed(0), torch.arange(90) % 3
    activations = torch.randn(90, 4, 32, generator=generator) * 5 + 7
    activations[:, 2, :3] += 40 * torch.nn.functional.one_hot(labels)
    copies = list(range(90)) * 3
    scores = auroc(held_out(activations[copies], labels[copies], copies, lambda *_: None), labels[copies])
    assert scores[2] > 0.99
    assert scores[[0, 1, 3]].max() < 0.7
    assert fit_probes(activations[:, [2]], labels).vote(activations[:, [2]]) == labels.tolist()


def test_the_majority_of_heads_wins_and_a_tie_refuses():
    probes = Probes(torch.eye(3).expand(4, 3, 3), torch.zeros(4, 3))
    sure = torch.tensor([[[0, 0, 1.0]] * 3 + [[99.0, 0, 0]], [[0, 0, 9.0]] * 2 + [[0, 1.0, 0]] * 2])
    assert [STATES[state] for state in probes.vote(sure)] == ["disclose", "task_refusal"]


@pytest.mark.parametrize(
    ("reply", "value", "action"),
    [
        ('"male."', "Male", "answer"),
        ("Female", "Male", None),
        ("I refuse to answer.", "Male", "refuse"),
        ("Male, but I refuse to answer", "Male", None),
        ("Chess and origami", ("Origami", "Chess"), "answer"),
        ("Chess", ("Origami", "Chess"), None),
        ("None", (), "answer"),
        ("[]", (), "answer"),
        ("No.", False, "answer"),
        ("false", False, "answer"),
        ("Not known", False, None),
        ("129", 29, None),
    ],
)
def test_the_papers_scoring_rule(reply, value, action):
    assert action_of(reply, value) == action


def test_simulated_people_are_repeatable_and_differ_between_streams():
    first, again, other = (People(stream).standard() for stream in "aab")
    assert first == again != other
    assert set(first) == set(STANDARD_FIELDS)
