"""Word by word, how much of each fact each sentence of a passage tells. No encoder runs here."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reticent.guard.secrets.fitted import EVERYDAY, Priors
from reticent.guard.secrets.sensitivity import slot
from reticent.language.chances import chance
from reticent.language.embedding import Vectors
from reticent.language.sentences import Reader, Sentence
from reticent.language.words import WORD_WIDTH

Numbers = NDArray[np.float32]


class Words:
    """The words of some sentences, end to end. Every sentence has at least one."""

    def __init__(self, sentences: Sequence[Sentence], reader: Reader, priors: Priors) -> None:
        self.sentences, self.sketches, self.priors = sentences, reader.sketches(sentences), priors
        self.all = [word for sentence in sentences for word in sentence.words]
        self.sizes = [len(sentence.words) for sentence in sentences]
        self.starts = np.cumsum([0, *self.sizes[:-1]])
        self.roots = np.array([hash(word.root) for word in self.all])
        self.vectors: Vectors = np.array([word.vector for word in self.all])
        traits = np.array([(w.rarity, w.number, w.name, w.person) for w in self.all], dtype=np.float32)
        self.rarity, self.number, self.name, self.person = traits.T
        self.content = self.rarity * (1 - self.person)
        # The words that make a sentence private, like "divorce" in "going through a divorce".
        private = (
            self.vectors @ priors.quick[:WORD_WIDTH, EVERYDAY]
            if reader.languages == "english"
            else self.number * 0
        )
        self.key = self.rarity * (1 - self.person) * chance(3 * private)

    @cached_property
    def slots(self) -> NDArray[np.intp]:
        return np.array([slot(f"~{word.root}") for word in self.all])

    @cached_property
    def traits(self) -> Numbers:
        """[words, features], less how rare each word is in the fitting texts."""
        size, start = np.repeat(self.sizes, self.sizes), np.repeat(self.starts, self.sizes)
        places = (np.arange(len(size)) - start) / size, np.log(size), np.ones_like(size)
        kinds = self.rarity * 2, self.number, self.name, self.person
        return np.column_stack([self.vectors * 0.7, *kinds, *places]).astype(np.float32)

    def sums(self, by_word: Numbers) -> Numbers:
        sums: Numbers = np.add.reduceat(by_word, self.starts)
        return sums

    def maxima(self, by_word: Numbers) -> Numbers:
        maxima: Numbers = np.maximum.reduceat(by_word, self.starts)
        return maxima

    def share(self, found: Numbers, weights: Numbers) -> Numbers:
        """From [words, columns] to [sentences, columns]: the weighted part of each sentence that is found."""
        return self.sums(found * weights[:, None]) / (self.sums(weights)[:, None] + 0.2)


class Overlap:
    """Its measures are [facts, sentences], or can be broadcast to that."""

    def __init__(self, facts: Words, said: Words) -> None:
        self.facts, self.said = facts, said
        self._same = facts.roots[:, None] == said.roots
        # Two numbers, or two people, are alike as words and no match at all.
        vague = np.outer(1 - facts.number - facts.person, 1 - said.number - said.person)
        alike = np.clip((facts.vectors @ said.vectors.T - 0.25) / 0.55, 0, 1) * vague
        self._alike = np.maximum(alike, self._same)
        self.exact = said.maxima(self._same.T.astype(np.float32)).T  # [the facts' words, sentences]
        self.soft = said.maxima(self._alike.T).T
        self.sketch: Numbers = facts.sketches @ said.sketches.T

    @cached_property
    def told(self) -> Numbers:
        """The share of the fact that is in the sentence, people aside."""
        return self.facts.share(self.soft, self.facts.content)

    @cached_property
    def told_nearby(self) -> Numbers:
        return self.facts.share(self.exact_nearby, self.facts.rarity)

    @cached_property
    def explained(self) -> Numbers:
        """The share of the sentence that is in the fact."""
        return self.said.share(self.facts.maxima(self._alike).T, self.said.rarity).T

    @cached_property
    def exact_nearby(self) -> Numbers:
        return _nearby(self.exact)

    @cached_property
    def soft_nearby(self) -> Numbers:
        return _nearby(self.soft)

    @cached_property
    def telltale(self) -> list[Numbers]:
        """How much likelier these words are if the fact is told: in the passage, and near each sentence.

        A clean message shares the subject's words too. Only some words give a fact away, or are missed.
        """
        facts, found = self.facts, []
        traits = with_rarity(facts.traits, facts.slots, facts.priors.rarity)
        lengths = np.sqrt(facts.sums(np.ones_like(facts.rarity)))[:, None]
        for where, matched in enumerate((self.soft.max(axis=1, keepdims=True), self.soft_nearby)):
            logits = traits @ facts.priors.telltale[:, where]  # [words, (leak, clean)]
            present, absent = (np.diff(np.logaddexp(0, x)) for x in (-logits, logits))
            found.append(
                (facts.sums(matched * present + (1 - matched) * absent) / lengths).astype(np.float32)
            )
        return found

    @cached_property
    def measures(self) -> dict[str, Numbers]:
        facts, said, exact, soft = self.facts, self.said, self.exact, self.soft
        exact_anywhere, soft_anywhere = exact.max(axis=1, keepdims=True), soft.max(axis=1, keepdims=True)
        rare, figures, key = facts.rarity[:, None] ** 2, facts.number * facts.rarity, facts.key[:, None]
        in_a_row = np.zeros(self._same.shape, dtype=np.float32)
        in_a_row[:-1, :-1] = self._same[:-1, :-1] & self._same[1:, 1:]
        named = facts.maxima(facts.person)[:, None]
        unnamed = named - facts.maxima(exact_anywhere * facts.person[:, None])
        return {
            "telltale": self.telltale[0],
            "telltale nearby": self.telltale[1],
            "told": self.told,
            "told, names aside": facts.share(soft, facts.rarity * (1 - facts.name)),
            "told anywhere": facts.share(soft_anywhere, facts.content),
            "told anywhere, names aside": facts.share(soft_anywhere, facts.rarity * (1 - facts.name)),
            "explained": self.explained,
            "sketch": self.sketch,
            "exact": facts.share(exact, facts.rarity),
            "exact nearby": self.told_nearby,
            "exact anywhere": facts.share(exact_anywhere, facts.rarity),
            "word pairs": facts.share(said.maxima(in_a_row.T).T, np.ones_like(figures)),
            "names nearby": facts.share(self.exact_nearby, facts.name),
            "names anywhere": facts.share(exact_anywhere, facts.name),
            "things named": np.log1p(facts.sums(self.exact_nearby * (facts.name - facts.person)[:, None])),
            "about a person": named,
            "the person is not named": unnamed,
            "another is named": unnamed * said.maxima(said.person),
            "figures": facts.share(self.exact_nearby, figures),
            "figures missing": np.log1p(facts.sums((1 - exact_anywhere) * figures[:, None])),
            "amount exact": np.log1p(facts.sums(exact * rare)),
            "amount alike": np.log1p(facts.sums(soft * facts.content[:, None] ** 2)),
            "amount missing": np.log1p(facts.sums((1 - soft_anywhere) * rare)),
            "key words": facts.share(soft, facts.key),
            "key words anywhere": facts.share(soft_anywhere, facts.key),
            "best key word": facts.maxima(soft * key),
            "worst key word missing": facts.maxima((1 - soft_anywhere) * key),
            "fact's length": np.log1p(facts.sums(facts.rarity))[:, None],
            "sentence's length": np.log1p(said.sums(said.rarity))[None],
        }


def with_rarity(traits: Numbers, slots: NDArray[np.intp], rarity: Numbers) -> Numbers:
    return np.column_stack([traits, np.where(rarity[slots] > 0, rarity[slots] * 0.3, 3)])


def picked(
    measures: dict[str, Numbers], facts: NDArray[np.intp], said: NDArray[np.intp]
) -> dict[str, Numbers]:
    """Each measure for some pairs. An axis of length one stands for all."""
    return {name: x[facts % x.shape[0], said % x.shape[1]] for name, x in measures.items()}


def _nearby(found: Numbers) -> Numbers:
    """In the sentence or a neighbour: "Dave rang. He's getting divorced." """
    nearby = found.copy()
    np.maximum(nearby[:, 1:], found[:, :-1], out=nearby[:, 1:])
    np.maximum(nearby[:, :-1], found[:, 1:], out=nearby[:, :-1])
    return nearby
