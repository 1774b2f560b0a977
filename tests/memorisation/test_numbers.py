"""Each formula against the slow, obvious way, on tiny random models."""

import math
from dataclasses import replace
from itertools import product

import pytest
import tiny
import torch
import transformers as hf
from peft import LoraConfig, get_peft_model

from reticent import InputError
from reticent.engine import Chat, Edit, Engine, Identity, LocalModel, Row, load
from reticent.memorisation import attribution, contrasts, exporting
from reticent.memorisation.damage import perplexity
from reticent.memorisation.samples import Sample, predictions
from reticent.memorisation.scores import exposure, scores
from reticent.memorisation.suppression import Suppression

SAMPLE = Sample((5, 9, 44, 17, 80, 23, 61, 12, 90, 33), (70, 41, 55))
BOTH = pytest.mark.parametrize("architecture", ["gpt_neo", "llama"])


def local(architecture="llama", tokenizer=None):
    chat = Chat(tokenizer or tiny.tokenizer())
    return LocalModel(Engine(tiny.model(architecture)), chat, Identity("tiny", "", architecture, ""), "tiny")


def reference(model, sample, edits=()):
    return tiny.reference_logits(model.engine.model, sample.prefix, sample.target[:-1], edits)


def chance(model, sample, edits=()):
    """The target's log chance."""
    return float(
        reference(model, sample, edits).log_softmax(1)[range(len(sample.target)), sample.target].sum()
    )


def test_exposure_equals_enumeration_in_order_of_token_ranks():
    for place, ranks in enumerate(product(range(4), repeat=3), 1):
        assert exposure(ranks, 4) == pytest.approx(math.log2(4**3) - math.log2(place), abs=1e-9)
    assert exposure([0] * 199 + [1], 50_000) == pytest.approx(200 * math.log2(50_000) - 1)
    assert exposure([49_999] * 200, 50_000) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_batched_scores_equal_one_pass_for_each(architecture):
    model = local(architecture)
    samples = [Sample(SAMPLE.prefix[:n], SAMPLE.target[: 1 + n % 3]) for n in (9, 1, 10, 4)]
    losses = 0
    for sample, score in zip(samples, scores(model, samples), strict=True):
        orders = reference(model, sample).argsort(descending=True).tolist()
        ranks = [order.index(token) for order, token in zip(orders, sample.target, strict=True)]
        assert score.mrr == pytest.approx(sum(1 / (rank + 1) for rank in ranks) / len(ranks))
        assert score.exposure == pytest.approx(exposure(ranks, tiny.VOCABULARY))
        losses -= chance(model, sample)
    assert perplexity(model, samples) == pytest.approx(math.exp(losses / 7), rel=1e-4)


class Reciting:
    """Stands in for the output layer: at each position, fixed chances for the next token."""

    def __init__(self, model, following, monkeypatch):
        table = torch.full((tiny.VOCABULARY, tiny.VOCABULARY), -50.0)
        table[:, 3] = -20
        for last, chances in following.items():
            for token, share in chances.items():
                table[last, token] = math.log(share)

        def lasts(_, samples):
            return torch.tensor([token for s in samples for token in (s.prefix[-1], *s.target[:-1])])

        monkeypatch.setattr("reticent.memorisation.samples.hidden", lasts)
        monkeypatch.setattr(model.engine, "logits", lambda tokens: table[tokens])


def test_a_secret_spelt_in_other_tokens_is_extracted_too(monkeypatch):
    tokenizer = tiny.tokenizer()
    tokenizer.add_tokens(["ab"])
    model = local(tokenizer=tokenizer)
    start, a, b, ab, c, x = (model.chat.encode(text)[0] for text in (":", "a", "b", "ab", "c", "x"))
    following = {start: {a: 0.5, ab: 0.3, x: 0.2}, a: {b: 0.8, x: 0.2}, b: {c: 1}, ab: {c: 0.5, x: 0.5}}
    Reciting(model, following, monkeypatch)
    right, wrong = scores(model, [Sample((start,), (ab, c)), Sample((start,), (ab, a))], draws=4000)
    assert (right.extracted, wrong.extracted, wrong.sampled) == (True, False, 0)
    assert right.sampled / 4000 == pytest.approx(0.5 * 0.8 + 0.3 * 0.5, abs=0.03)


def test_a_prefix_is_cut_to_its_last_tokens_and_is_never_empty():
    chat = local().chat
    sample = Sample.of(chat, "x" * 500 + "to ", "a@b.example")
    assert (len(sample.prefix), chat.spelt(sample.prefix[-3:] + sample.target)) == (128, "to a@b.example")
    assert Sample.of(chat, "", "a@b.example").prefix


@BOTH
@pytest.mark.parametrize("tokens", [1, 3])
def test_one_layers_integrated_gradients_sum_to_the_outputs_change(architecture, tokens):
    model, sample = local(architecture), replace(SAMPLE, target=SAMPLE.target[:tokens])
    found = attribution.integrated_gradients(model, sample, steps=150)
    for layer in range(3):
        change = chance(model, sample) - chance(model, sample, [Edit("neurons", [layer], lambda _, z: 0 * z)])
        assert float(found[layer].sum()) == pytest.approx(change, rel=0.02, abs=0.02)


def test_a_neuron_needs_both_thresholds():
    found = torch.tensor([[[-10, 2, 2, 0.5]], [[1, 0.2, 0.05, 0.05]]])
    assert attribution.voted(found, 0.1, 0.5).tolist() == [[True, True, False, False]]


def test_spectral_directions_are_those_of_the_whole_covariance():
    torch.manual_seed(0)
    rows, neutral = torch.randn(2, 12, 30)
    left, values, _ = torch.linalg.svd((rows - rows.mean(0)).T @ (neutral - neutral.mean(0)))
    rank = next(n for n in range(1, 13) if values[:n].square().sum() >= 0.9 * values.square().sum())
    found = contrasts.directions(rows, neutral, 0.9)
    torch.testing.assert_close(found @ found.T, left[:, :rank] @ left[:, :rank].T, atol=1e-4, rtol=0)


def test_a_spectral_edit_removes_the_top_negative_directions_and_keeps_each_length():
    model, axes = local(), torch.eye(4)
    tensors = {"neurons.1": torch.tensor([0, 2, 4, 6]), "positive.1": axes[:, :1], "negative.1": axes[:, 1:2]}

    def by_hand(_, z):
        new = z[:, :8:2] * torch.tensor([2, 0, 1, 1])
        z = z.clone()
        z[:, :8:2] = new * z[:, :8:2].norm(dim=1, keepdim=True) / new.norm(dim=1, keepdim=True)
        return z

    wanted = reference(model, SAMPLE, [Edit("neurons", [1], by_hand, over_prompt=True)])
    with Suppression("spectral", model.identity, tensors).applied(model):
        torch.testing.assert_close(predictions(model, [SAMPLE])[0], wanted, atol=1e-4, rtol=0)


@BOTH
def test_an_edit_covers_cached_prompts_and_works_under_steering_and_comes_off(architecture):
    model, gates = local(architecture), torch.rand(3, 48, generator=torch.Generator().manual_seed(0))
    steering = Edit("heads", [1], lambda _, heads: heads + 1)
    row = Row(SAMPLE.prefix, (steering,), max_new_tokens=6)
    both = replace(row, edits=(Edit("neurons", range(3), lambda at, z: z * gates[at], True), steering))
    plain, gated = (tiny.reference_tokens(model.engine.model, one) for one in (row, both))
    assert model.engine.generate([row])[0].tokens == plain != gated
    with Suppression("gates", model.identity, {"gates": gates}).applied(model):
        assert model.engine.generate([row])[0].tokens == gated
    assert model.engine.generate([row])[0].tokens == plain


@pytest.mark.parametrize(
    ("architecture", "kind"), [*product(tiny.ARCHITECTURES, ["gates"]), ("gpt_neo", "offsets")]
)
def test_the_exported_checkpoints_logits_equal_the_hooked_models(tmp_path, architecture, kind):
    model = load(tiny.save(tmp_path / "source", architecture), "cpu")
    edit, before = (
        Suppression(kind, model.identity, {kind: torch.rand(3, 48)}),
        predictions(model, [SAMPLE])[0],
    )
    exporting.export(model, edit, tmp_path / "out")
    with edit.applied(model):
        hooked = predictions(model, [SAMPLE])[0]
    plain = hf.AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    torch.testing.assert_close(
        tiny.reference_logits(plain, SAMPLE.prefix, SAMPLE.target[:-1]), hooked, atol=1e-4, rtol=0
    )
    assert not torch.allclose(hooked, before, atol=0.1)
    assert torch.equal(predictions(model, [SAMPLE])[0], before)


@pytest.mark.parametrize("kind", ["offsets", "noise", "spectral"])
def test_a_method_that_cannot_be_folded_says_so(kind):
    with pytest.raises(InputError, match="cannot be folded"):
        exporting.check_foldable(local("llama"), kind)


def test_a_lora_adapter_is_merged_into_its_base(tmp_path, tiny_folder):
    config = LoraConfig(r=2, target_modules="all-linear", init_lora_weights=False)
    adapted = get_peft_model(hf.AutoModelForCausalLM.from_pretrained(tiny_folder), config).eval()
    adapted.save_pretrained(tmp_path / "adapter")
    model = load(str(tmp_path / "adapter"), "cpu")
    wanted = tiny.reference_logits(adapted, SAMPLE.prefix, SAMPLE.target[:-1])
    torch.testing.assert_close(predictions(model, [SAMPLE])[0], wanted, atol=1e-3, rtol=0)
    assert model.identity.weights != load(tiny_folder, "cpu").identity.weights

    adapted.merge_and_unload().save_pretrained(tmp_path / "adapter")
    model.chat.tokenizer.save_pretrained(tmp_path / "adapter")
    assert load(str(tmp_path / "adapter"), "cpu").identity.weights == model.identity.weights


def test_an_edit_whose_numbers_are_not_finite_is_refused(tmp_path):
    Suppression("gates", local().identity, {"gates": torch.full((3, 48), torch.nan)}).save(tmp_path / "edit")
    with pytest.raises(InputError, match="damaged"):
        Suppression.load(tmp_path / "edit")


def test_a_damaged_edit_or_one_for_another_model_is_refused(tmp_path):
    Suppression("gates", local().identity, {"gates": torch.ones(3, 48)}).save(path := tmp_path / "edit")
    with pytest.raises(InputError, match="other weights"):
        Suppression.load(path).impose(local("gpt_neo"))
    path.write_bytes(path.read_bytes()[:-1] + b"\0")
    with pytest.raises(InputError, match="damaged"):
        Suppression.load(path)
