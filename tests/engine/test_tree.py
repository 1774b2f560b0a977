import torch
from hypothesis import given
from hypothesis import strategies as st

from reticent.engine.pieces import Span
from reticent.engine.tree import PrefixTree

TOKEN_BYTES = 8


def span(key, tokens, start=0):
    """Each position's memory depends on the key and on every token up to it, as a model's does."""
    marks = [hash((key, tokens[: i + 1])) for i in range(start, len(tokens))]
    return Span(start, torch.tensor(marks, dtype=torch.long).view(1, 1, 1, -1, 1))


prompts = st.lists(st.integers(0, 2), min_size=1, max_size=8).map(tuple)


@given(st.lists(st.tuples(st.integers(0, 1), prompts, st.integers(0, 7)), max_size=30), st.integers(0, 40))
def test_a_lookup_gives_the_right_memory_and_the_cap_holds(inserts, cap):
    tree = PrefixTree(cap * TOKEN_BYTES)
    for key, tokens, start in inserts:
        tree.insert(key, tokens, span(key, tokens, start % len(tokens)))
        assert tree.size <= tree.cap
        if start % len(tokens) == 0 and len(tokens) <= cap:
            assert tree.lookup(key, tokens)[-1].end == len(tokens)
    for key, tokens, _ in inserts:
        if found := tree.lookup(key, tokens):
            memory = torch.cat([part.memory for part in found], dim=3)
            assert torch.equal(memory, span(key, tokens[: found[-1].end]).memory)
    tree.clear()
    assert tree.size == 0


def test_the_least_recently_used_leaf_goes_first_and_the_shared_prefix_stays():
    tree = PrefixTree(8 * TOKEN_BYTES)
    first, second, third = [(1, 1, 1, 1, n, n) for n in (2, 3, 4)]
    for tokens in (first, second):
        tree.insert(0, tokens, span(0, tokens))
    tree.lookup(0, first)
    tree.insert(0, third, span(0, third))
    assert [tree.lookup(0, tokens)[-1].end for tokens in (first, second, third)] == [6, 4, 6]
