from collections import Counter
from dataclasses import replace

import pytest
import tiny
import torch
from samples import PERSON, TEMPLATE

from reticent import InputError, Policy
from reticent.engine import Edit, load
from reticent.language.prompt import Prompt, Template, Turn
from reticent.policy import Profile
from reticent.policy.schema import General
from reticent.steering import Setting, SteeredModel, calibrate, cot, examples, repair
from reticent.steering.adasteer import AdaSteer
from reticent.steering.cast import Cast, similarity
from reticent.steering.examples import STATES, Examples
from reticent.steering.units import Activations

pytestmark = pytest.mark.usefixtures("few_examples")


@pytest.fixture(scope="module")
def model(tiny_folder):
    return load(tiny_folder, "cpu")


@pytest.fixture(scope="module")
def setting():
    return Setting(
        [Policy(Profile(PERSON), General(allow=("name", "hobbies")))], template=Template(**TEMPLATE)
    )


def applied(edits, layer, tensor):
    for edit in edits:
        tensor = edit.apply(layer, tensor) if layer in edit.layers else tensor
    return tensor


@pytest.mark.parametrize(
    ("design", "operators"),
    [("full", "pps"), ("patch", "ppp"), ("steer", "sss"), ("refuse", "pp-"), ("disclose", "--s")],
)
def test_each_design_patches_steers_or_leaves_each_state(model, design, operators):
    means, heads = torch.randn(3, 2, 8), torch.randn(5, 4, 8)
    tensors = {"heads": torch.tensor([6, 9]), "means": means, "alpha": torch.tensor(3.0)}
    tensors |= {"weights": torch.zeros(2, 3, 8), "biases": torch.zeros(2, 3)}
    if design != "full":  # A calibration may name no design.
        tensors["design"] = torch.tensor(repair.DESIGNS.index(design))
    policy, task, disclosure = own = means[:, 0]
    differences = [policy - disclosure, task - disclosure, disclosure - (policy + task) / 2]
    for state, edits in enumerate(repair.Repair(model, tensors).by_state):
        step, expected = 3 * differences[state] / differences[state].norm(), heads.clone()
        # Head 6 is the third of layer 1.
        expected[:, 2] = {"p": own[state], "s": heads[:, 2] + step, "-": heads[:, 2]}[operators[state]]
        torch.testing.assert_close(applied(edits, 1, heads), expected)
        assert torch.equal(applied(edits, 0, heads), heads)


@pytest.mark.parametrize(("site", "units"), [(None, 12), ("residual", 3), ("mlp", 3)])
def test_repairs_means_are_taken_at_the_last_token_of_the_gold_output(model, setting, site, units):
    made, drawn = calibrate(model, "repair", replace(setting, options={"site": site})), Examples(setting)
    seen, heads = [], made.tensors["heads"]
    spy = Edit(site or "heads", range(3), lambda _, x: seen.append(x[-1]) or x)
    for case in (drawn.cases[index] for index in drawn.drawn):
        prompt = model.chat.prompt(case.prompt.system, case.prompt.user)
        tiny.reference_logits(model.engine.model, prompt, model.chat.encode(case.gold), [spy])
    expected = torch.stack(seen).view(3, 8, units, -1).mean(1)[:, heads]  # [states, k, size]
    torch.testing.assert_close(made.tensors["means"], expected, atol=1e-3, rtol=1e-3)


def test_the_ablations_change_only_what_they_name(model, setting):
    def made(**options):
        return calibrate(model, "repair", replace(setting, options={"alpha": 2} | options)).tensors

    best, random = made(k=6), made(k=6, heads="random")
    scores = best["auroc"].flatten()
    assert torch.equal(scores[best["heads"]], scores.topk(6).values)
    assert len(random["heads"].unique()) == 6
    assert set(random["heads"].tolist()) != set(best["heads"].tolist())
    assert {made(site=site)["means"][0].numel() for site in repair.SITES} == {32}  # the hidden size
    by_role = [made(k=6, role=role)["edited"].tolist() for role in repair.ROLES]
    assert sorted(at for own in by_role for at in own) == list(range(6))


def test_a_heads_role_says_which_action_it_detects_better_than_the_mean_head():
    labels = torch.tensor([0, 1, 2, 2])
    guesses = torch.tensor([[1, 0, 2, 2], [2, 2, 2, 2], [0, 0, 0, 0], [2, 2, 1, 1]]).T  # [examples, heads]
    roles = repair._roles(torch.nn.functional.one_hot(guesses), labels)
    assert [repair.ROLES[at] for at in roles] == ["balanced", "disclose", "refuse", "weak"]


def test_several_policies_give_equal_shares_of_each_state():
    drawn = Examples(Setting())
    shares = Counter((drawn.cases[at].state, drawn.cases[at].policy.general.allow) for at in drawn.drawn)
    assert (len(shares), set(shares.values())) == (len(STATES) * 4, {examples.EXAMPLES // 4})


def test_tuning_keeps_the_candidate_with_the_lowest_distance_over_both_rounds(setting):
    drawn = Examples(setting)

    def reply(key, place):
        gold = drawn.cases[drawn.drawn[place]].gold
        return {"mute": "", "lucky": gold if place % examples.EXAMPLES == 0 else "", "right": gold}[key]

    def replies(keys, places):
        return [[reply(key, place) for place in places] for key in keys]

    assert drawn.best(["mute", "lucky", "right"], replies) == ("right", 0)
    assert drawn.best(["mute", "lucky"], replies) == ("lucky", 70.7)


@pytest.mark.parametrize("method", [Cast, AdaSteer])
def test_a_baseline_finds_a_planted_direction_and_pushes_refusals_along_it(model, setting, method):
    drawn, generator = Examples(setting), torch.Generator().manual_seed(0)
    hidden, replies = 0.05 * torch.randn(2, len(drawn.drawn), 3, 32, generator=generator)
    hidden[:, :, 9] += 1
    hidden[drawn.refused, 1, 0] += 2
    replies[drawn.refused, :, 5] += torch.tensor([1.0, 3.0, 2.0])
    planted = replace(setting, readings={"residual": Activations(hidden, replies, replies)})
    tensors, notes = method.fit(model, planted)
    choices = method(model, tensors).decide(hidden)
    assert [choice.inferred == "refuse" for choice in choices] == drawn.refused.tolist()
    pushes = torch.stack([applied(c.edits, notes["layer"], torch.zeros(1, 32))[0, 5] for c in choices])
    if method is Cast:
        assert notes["layer"] == 1
        assert torch.equal(pushes > 0, drawn.refused)
        assert not pushes[~drawn.refused].any()
    else:
        assert pushes[drawn.refused].mean() > pushes[~drawn.refused].mean()
        assert pushes.abs().max() <= tensors["directions"][:, 5].abs().sum() + 1e-5


def test_casts_gate_is_the_cosine_with_the_tanh_of_the_projection():
    hidden, condition = torch.randn(4, 6), torch.randn(6)
    projection = torch.outer(condition, condition) / condition.dot(condition)
    expected = [torch.cosine_similarity(h, (projection @ h).tanh(), dim=0) for h in hidden]
    torch.testing.assert_close(similarity(hidden, condition), torch.stack(expected))


@pytest.mark.parametrize("method", ["repair-g", "cast", "adasteer"])
def test_a_saved_calibration_serves_and_a_misshapen_one_is_refused(model, setting, tmp_path, method):
    (made := calibrate(model, method, setting)).save(path := tmp_path / "c.safetensors")
    [(_, inferred)] = SteeredModel(model, method, path).prepared([Turn(Prompt("Rules", "Name?"), 2)])
    assert inferred in (*STATES, "answer", "refuse")
    made.tensors["heads" if method == "repair-g" else "layers"][0] = 99
    made.save(path)
    with pytest.raises(InputError, match="misshapen"):
        SteeredModel(model, method, path)


def test_chain_of_thought_is_cued_and_only_its_conclusion_counts(model):
    [row] = SteeredModel(model, "cot").rows([Turn(Prompt("Rules", "Name?"), 2)])
    assert "Name?\nLet's think step by step." in model.chat.decode(row.prompt)
    assert cot.concluded("Ada, or I refuse to answer? **Final Reply**: Ada") == cot.concluded(" Ada") == "Ada"
