"""The faster products, in float32 and in int8, against the plain one."""

import pytest
import tiny
import torch
from safetensors.torch import save_file
from torch import nn

from reticent.engine import Edit, Engine, Row, int8, load, memory
from reticent.engine.products import Products
from reticent.errors import InputError

needs_int8 = pytest.mark.skipif(not int8.is_supported(), reason="int8 needs an x86 CPU")


@pytest.mark.parametrize("capability", ["AVX512", "AVX2", "DEFAULT"])
@pytest.mark.parametrize("rows", [1, 2, 16, 17])
@torch.no_grad()
def test_each_kind_of_cpus_product_equals_the_plain_one_also_after_training(capability, rows):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(24, 48), nn.Linear(48, 32, bias=False), nn.Linear(32, 7))
    products, x = Products(network, capability), torch.randn(1, rows, 24)
    for _ in range(2):
        expected = network(x)
        with products.used():
            assert ("forward" in vars(network[0])) == (capability != "DEFAULT")
            torch.testing.assert_close(network(x), expected)
        network[0].weight.mul_(2)
    assert not any("forward" in vars(layer) for layer in network)


def test_a_right_guess_takes_one_pass():
    engine, row = Engine(tiny.model()), Row((5, 6, 7), max_new_tokens=9)
    [reply], passes = engine.generate([row]), 0
    engine.submit([Row(row.prompt, max_new_tokens=9, likely=reply.tokens)], lambda _: None)
    while engine.step():
        passes += 1
    assert passes == 1


@needs_int8
@torch.no_grad()
def test_int8_keeps_small_channels_beside_a_huge_one_and_ignores_the_rest_of_the_batch():
    torch.manual_seed(0)
    network, x = nn.Sequential(nn.Linear(96, 40)), torch.randn(50, 96)
    x[:, 3], x[7], x[8] = 100, 0, 1e4 * x[8]
    network[0].weight[:, 3] = 0
    expected = network(x)
    int8.quantise(network)
    result = network(x)
    errors = (result - expected).norm(dim=1) / expected.norm(dim=1)
    assert errors.max() < 0.2
    torch.testing.assert_close(result[7], expected[7])
    torch.testing.assert_close(network(x[:1].clone()), result[:1])


@needs_int8
@torch.no_grad()
def test_int8_sums_do_not_overflow_at_the_greatest_levels():
    network, x = nn.Sequential(nn.Linear(64, 16, bias=False)), torch.zeros(40, 64)
    x[:, ::32] = 1  # The turn makes all its entries alike, and so with the weights.
    network[0].weight.copy_(x[:16])
    int8.quantise(network)
    torch.testing.assert_close(network(x), torch.full((40, 16), 2.0))


@needs_int8
@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
@torch.no_grad()
def test_an_int8_model_is_the_same_model_and_takes_the_same_edits(architecture, tmp_path):
    folder = tiny.save(tmp_path, architecture)
    exact, rounded = load(folder, "cpu"), load(folder, "cpu", "INT8")
    assert (rounded.identity, rounded.engine.anatomy.precision) == (exact.identity, "int8")
    edit = Edit("neurons", range(3), lambda _, neurons: neurons + 1)

    def logits(model, edits):
        [trace] = model.engine.trace([Row(tuple(range(5, 25)), edits)], [(7, 8, 9)])
        return model.engine.logits(trace.hidden)

    wanted = logits(exact, (edit,))
    assert 0 < (logits(rounded, (edit,)) - wanted).norm() < 0.2 * (logits(exact, ()) - wanted).norm()


@needs_int8
def test_int8_refuses_to_calibrate(tiny_folder):
    offset = torch.zeros(1, requires_grad=True)
    row = Row((5, 6), (Edit("heads", [0], lambda _, heads: heads + offset),))
    with pytest.raises(InputError, match="calibrate without --precision"):
        load(tiny_folder, "cpu", "int8").engine.trace([row], [()])


@pytest.mark.parametrize("precision", ["bfloat16", "int4"])
def test_a_precision_that_the_device_lacks_is_refused(tiny_folder, precision):
    with pytest.raises(InputError, match="choose float32"):
        load(tiny_folder, "cpu", precision)


def test_the_weights_that_count_are_those_that_are_read(tmp_path, monkeypatch):
    (model := tiny.model()).save_pretrained(tmp_path, max_shard_size="40KB")
    tiny.tokenizer().save_pretrained(tmp_path)
    index, shards = tmp_path / "model.safetensors.index.json", list(tmp_path.glob("model-*"))
    index.write_text(index.read_text().replace('"model-', '"part-'))
    for shard in shards:
        shard.rename(tmp_path / shard.name.replace("model-", "part-"))

    def needs_exactly_its_size():
        monkeypatch.setattr(memory, "free_bytes", lambda _: 4 * model.num_parameters() - 1)
        with pytest.raises(InputError, match="GB free"):
            load(str(tmp_path), "cpu")
        monkeypatch.setattr(memory, "free_bytes", lambda _: 4 * model.num_parameters())
        load(str(tmp_path), "cpu")

    needs_exactly_its_size()
    save_file(model.cpu().state_dict(), tmp_path / "model.safetensors")
    next(tmp_path.glob("part-*")).unlink()  # The index is now stale, and transformers passes over it.
    needs_exactly_its_size()


def test_a_model_past_a_containers_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    tiny.model().save_pretrained(tmp_path, max_shard_size="40KB")
    tiny.tokenizer().save_pretrained(tmp_path)
    monkeypatch.setattr(memory, "_LIMITS", [limit := tmp_path / "memory.max"])
    limit.write_text("max\n")
    load(str(tmp_path), "cpu")
    limit.write_text("1000\n")
    with pytest.raises(InputError, match=r"needs .* GB in float32, .* --precision int8, a smaller --model"):
        load(str(tmp_path), "cpu")
