"""Streaming, sampling, limits, and the ways in which edits go wrong."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
import torch

from reticent import InputError
from reticent.engine import Edit, Engine, Row, Sampling
from reticent.engine.edits import EditError

PROMPT = tuple(range(10, 130))


@pytest.fixture(params=["llama", "gpt_neo"])
def engine(request):
    return Engine(tiny.model(request.param))


def counted_tokens(engine):
    """A list that grows by the number of tokens in each forward pass."""
    counts = []
    engine.model.get_input_embeddings().register_forward_hook(
        lambda _, ids, __: counts.append(ids[0].numel())
    )
    return counts


def test_a_shared_prefix_is_computed_once_even_with_no_cache():
    engine = Engine(tiny.model(), cache_bytes=0)
    counts = counted_tokens(engine)
    engine.generate([Row((*PROMPT, 200 + i, 5), max_new_tokens=1) for i in range(10)])
    assert sum(counts) == len(PROMPT) + 10 * 2


def test_reading_activations_first_costs_one_token_more(engine):
    counts, row = counted_tokens(engine), Row(PROMPT, max_new_tokens=1)
    engine.trace([row], [()], "heads")
    engine.generate([row])
    assert sum(counts) == len(PROMPT) + 1


def test_owners_do_not_share_a_cache(engine):
    counts = counted_tokens(engine)
    for owner in ["ada", "ben", "ada"]:
        engine.generate([Row(PROMPT, owner=owner, max_new_tokens=1)])
    assert sum(counts) == 2 * len(PROMPT) + 1


def test_a_row_leaves_at_its_stop_token_and_the_rest_go_on(engine):
    [whole] = engine.generate([Row(PROMPT, max_new_tokens=8)])
    stop, counts = whole.tokens[2], counted_tokens(engine)
    early, late = engine.generate([Row(PROMPT, stop=frozenset([stop])), Row(PROMPT, max_new_tokens=8)])
    assert (early.tokens, early.finish) == (whole.tokens[: whole.tokens.index(stop)], "stop")
    assert (late, late.finish) == (whole, "length")
    assert sum(counts) == len(early.tokens) + 1 + 8


def test_a_stream_yields_before_it_ends_and_closing_it_frees_the_row(engine):
    counts, stream = counted_tokens(engine), engine.stream([Row(PROMPT, max_new_tokens=100)])
    assert next(stream).finish is None
    stream.close()
    engine.generate([Row(PROMPT, max_new_tokens=3)])
    assert sum(counts) == len(PROMPT) + 3


def test_rows_wait_their_turn_when_the_batch_has_no_room(engine):
    rows = [Row(PROMPT[i:], max_new_tokens=4) for i in range(6)]
    cramped = Engine(engine.model, batch_bytes=1)
    order = [token.row for token in cramped.stream(rows)]
    assert order == sorted(order)
    assert cramped.generate(rows) == engine.generate(rows)


def test_threads_with_different_edits_each_get_their_own_result(engine):
    edits = [Edit("residual", [1], lambda _, x, i=i: x + i * torch.sin(x)) for i in range(6)]
    rows = [Row(PROMPT, (edit,), max_new_tokens=10) for edit in edits]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda row: engine.generate([row])[0].tokens, rows))
    assert results == [tiny.reference_tokens(engine.model, row) for row in rows]


BROKEN = {
    "raises": lambda _, x: 1 / 0,
    "returns nothing": lambda _, x: None,
    "changes the shape": lambda _, x: x[..., :1],
    "gives NaN": lambda _, x: x * torch.nan,
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_failed_edit_yields_no_token_leaves_no_hook_and_spares_other_rows(engine, fault):
    good = Row(PROMPT, max_new_tokens=5)
    expected, before = tiny.reference_tokens(engine.model, good), engine.model.config._attn_implementation
    neighbour = engine.stream([good])
    first = next(neighbour)
    with pytest.raises(EditError):
        next(engine.stream([Row(PROMPT, (Edit("heads", [1], BROKEN[fault]),))]))
    assert (first.id, *(token.id for token in neighbour)) == expected
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in engine.model.modules())
    assert engine.model.config._attn_implementation == before


@pytest.mark.parametrize("layer", [-1, 3])
def test_an_edit_of_a_layer_that_does_not_exist_is_refused(engine, layer):
    with pytest.raises(EditError, match="outside"):
        engine.generate([Row(PROMPT, (Edit("heads", [layer], lambda _, x: x),))])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_an_edit_in_another_number_type_is_applied_in_the_models(dtype):
    engine = Engine(tiny.model().to(dtype))
    edit = Edit("heads", [1], lambda _, x: torch.full(x.shape, 2.0, dtype=torch.float64))
    with torch.no_grad():
        [trace] = engine.trace([Row(PROMPT, (edit,))], [()], "heads")
        same = Edit("heads", [1], lambda _, x: torch.full_like(x, 2.0))
        expected = tiny.reference_logits(engine.model, PROMPT, (), [same]).float()
    assert trace.activations.dtype == dtype
    assert (trace.activations[1] == 2).all()
    torch.testing.assert_close(engine.logits(trace.hidden), expected, atol=0.2, rtol=0)


def test_a_prompt_past_the_context_is_refused_and_never_cut(engine):
    assert len(engine.generate([Row((5,) * 510, max_new_tokens=2)])[0].tokens) == 2
    with pytest.raises(InputError, match=r"511 tokens.*context of 512"):
        engine.generate([Row((5,) * 511, max_new_tokens=2)])


def test_a_prompt_longer_than_one_pass_equals_plain_transformers():
    model, prompt = tiny.model("gemma3_text", context=2048), tuple(3 + i * i % 250 for i in range(1300))
    row = Row(prompt, max_new_tokens=4)
    assert Engine(model).generate([row])[0].tokens == tiny.reference_tokens(model, row)


def test_a_seeded_row_draws_the_same_alone_and_in_a_batch(engine):
    rows = [Row(PROMPT, max_new_tokens=12, sampling=Sampling(seed=seed)) for seed in range(3)]
    together = engine.generate(rows)
    assert together == [engine.generate([row])[0] for row in rows]
    assert len({completion.tokens for completion in together}) == 3


@pytest.mark.parametrize("narrow", [Sampling(temperature=0), Sampling(top_k=1), Sampling(top_p=1e-9)])
def test_the_narrowest_sampling_is_greedy(engine, narrow):
    sampled, greedy = engine.generate([Row(PROMPT, max_new_tokens=6, sampling=s) for s in (narrow, None)])
    assert sampled == greedy


def test_draws_follow_the_tempered_distribution_of_the_top_tokens():
    engine, prompt = Engine(tiny.model()), PROMPT[:5]
    rows = [Row(prompt, max_new_tokens=1, sampling=Sampling(0.3, top_k=3, seed=i)) for i in range(1500)]
    drawn = [completion.tokens[0] for completion in engine.generate(rows)]
    logits, tokens = tiny.reference_logits(engine.model, prompt)[0].topk(3)
    assert set(drawn) == set(tokens.tolist())
    shares = [drawn.count(token) / len(drawn) for token in tokens.tolist()]
    assert shares == pytest.approx((logits / 0.3).softmax(0).tolist(), abs=0.04)


def test_rows_claim_room_as_they_grow_and_one_that_is_set_back_writes_the_same(engine):
    edit = Edit("residual", [1], lambda _, x: x + torch.sin(x))
    rows = [Row(PROMPT[i : i + 20], (edit,) * (i == 3), max_new_tokens=150) for i in range(4)]
    cramped = Engine(engine.model, batch_bytes=450 * engine.anatomy.bytes_per_token)
    order = [token.row for token in cramped.stream(rows)]
    assert set(order[:4]) == {0, 1, 2, 3}  # though their limits add up to more than the room
    assert order[-1] == 2 and 2 not in order[4 * 64 : 4 * 64 + 100]
    assert cramped.generate(rows) == engine.generate(rows)


def test_penalties_and_a_bias_equal_the_obvious_sum():
    model, tokens = tiny.model(), ()
    for _ in range(40):
        counts = torch.bincount(torch.tensor(tokens, dtype=torch.long), minlength=tiny.VOCABULARY)
        logits = tiny.reference_logits(model, PROMPT, tokens)[-1].cpu() - 0.3 * counts + 1.5 * (counts > 0)
        logits[7] += 3
        tokens += (int(logits.argmax()),)
    sampling = Sampling(0, presence_penalty=-1.5, frequency_penalty=0.3, bias=((7, 3.0),))
    assert Engine(model).generate([Row(PROMPT, max_new_tokens=40, sampling=sampling)])[0].tokens == tokens
