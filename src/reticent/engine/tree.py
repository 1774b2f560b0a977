"""The prefix tree: keys and values of prompts, computed once and kept within a memory cap."""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

from reticent.engine.pieces import Span, shared_length


@dataclass(eq=False)
class _Node:
    tokens: tuple[int, ...]
    span: Span
    siblings: dict[Hashable, "_Node"]
    slot: Hashable  # where it sits in `siblings`: (cache key, first token)
    children: dict[Hashable, "_Node"] = field(default_factory=dict)


class PrefixTree:
    """A radix tree for each cache key. Rows hold their own spans, so eviction never harms a running row."""

    def __init__(self, cap: int) -> None:
        self.cap = cap
        self.size = 0
        self._roots: dict[Hashable, _Node] = {}
        # Least recently used first. A node always comes before its parent, so the first is a leaf.
        self._by_use: OrderedDict[_Node, None] = OrderedDict()

    def lookup(self, key: Hashable, tokens: tuple[int, ...]) -> list[Span]:
        """Spans for the longest cached prefix of `tokens`."""
        path = self._walk(key, tokens)
        self._touch(path)
        return [node.span for node in path]

    def insert(self, key: Hashable, tokens: tuple[int, ...], span: Span) -> None:
        """Keep `span`, which holds the last positions of `tokens`, if what precedes it is still here."""
        path = self._walk(key, tokens)
        known = path[-1].span.end if path else 0
        if span.start <= known < span.end:
            siblings, slot = path[-1].children if path else self._roots, (key, tokens[known])
            new = span if known == span.start else span.cut(known, span.end)
            siblings[slot] = _Node(tokens[known:], new, siblings, slot)
            path.append(siblings[slot])
            self.size += new.memory.nbytes
        self._touch(path)
        while self.size > self.cap:
            self._evict()

    def clear(self) -> None:
        while self._by_use:
            self._evict()

    def _walk(self, key: Hashable, tokens: tuple[int, ...]) -> list[_Node]:
        path: list[_Node] = []
        siblings, depth = self._roots, 0
        while depth < len(tokens) and (node := siblings.get((key, tokens[depth]))):
            shared = shared_length(node.tokens, tokens[depth:])
            if shared < len(node.tokens):
                node = self._split(key, node, shared)
            path.append(node)
            siblings, depth = node.children, depth + shared
        return path

    def _split(self, key: Hashable, node: _Node, at: int) -> _Node:
        """Put a new parent with the first `at` tokens above `node`, and return it."""
        span, middle = node.span, node.span.start + at
        parent = _Node(node.tokens[:at], span.cut(span.start, middle), node.siblings, node.slot)
        node.siblings[node.slot] = parent
        node.tokens, node.span = node.tokens[at:], span.cut(middle, span.end)
        node.siblings, node.slot = parent.children, (key, node.tokens[0])
        parent.children[node.slot] = node
        return parent

    def _touch(self, path: list[_Node]) -> None:
        for node in reversed(path):
            self._by_use[node] = None
            self._by_use.move_to_end(node)

    def _evict(self) -> None:
        node, _ = self._by_use.popitem(last=False)
        del node.siblings[node.slot]
        self.size -= node.span.memory.nbytes
