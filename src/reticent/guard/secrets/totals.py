"""What a whole passage takes from the context: how much that is private, and how much it leaves out."""

import numpy as np
from numpy.typing import NDArray

from reticent.guard.secrets.fitted import EVERYDAY, READ, SENT
from reticent.guard.secrets.overlap import Numbers, Overlap
from reticent.guard.secrets.passages import Passage
from reticent.language.chances import chance

_TAKEN = (
    "exact anywhere",
    "told anywhere, names aside",
    "key words anywhere",
    "names anywhere",
    "word pairs",
    "amount exact",
)


def private_words(overlap: Overlap, private: Numbers) -> Numbers:
    """For each word of the passage: it is as private as the most harmless fact that has it."""
    facts = overlap.facts
    in_facts = facts.roots[:, None] == overlap.said.roots
    by_word = np.repeat(private, facts.sizes)[:, None]
    taken: Numbers = np.where(in_facts, by_word, 1).min(axis=0) * in_facts.any(axis=0)
    return taken


def totals(
    overlap: Overlap,
    carried: Numbers,
    records: NDArray[np.intp],
    private: Numbers,
    passage: Passage,
    few: float,
) -> dict[str, float]:
    """`carried` is [facts, sentences], and `private` is [facts, views], as logits.

    Leaving a private fact out shows care only if there was little else to choose from: `few`, from 0 to 1.
    """
    found = {"few": few} | {name: float(measure.max()) for name, measure in passage.measures.items()}
    for view, read, sent in (("", READ, SENT), (" for mail", EVERYDAY, EVERYDAY)):
        in_view = _in_view(overlap, carried, records, private[:, read], passage.views[:, sent], few)
        found |= {name + view: value for name, value in in_view.items()}
    return {f"all: {name}": value for name, value in found.items()}


def _in_view(
    overlap: Overlap, carried: Numbers, records: NDArray[np.intp], facts: Numbers, said: Numbers, few: float
) -> dict[str, float]:
    private, used, sourced = chance(facts + 1), carried.max(axis=1), carried.max(axis=0)
    taken = {name: overlap.measures[name].max(axis=1) for name in _TAKEN} | {"carried": used}
    taken["telltale"] = chance(overlap.measures["telltale nearby"].max(axis=1) - 1)
    found = {}
    for name, amount in taken.items():
        found[f"most {name}"] = (private * amount).max()
        found[f"sum of {name}"] = np.log1p(private**2 @ amount)
        found[f"harmless {name}"] = (1 - private) ** 2 @ amount / (((1 - private) ** 2).sum() + 0.1)

    record_used = np.where(records[:, None] == records, used, 0).max(axis=1)
    words, by_word = overlap.said, private_words(overlap, private)
    first = np.unique(words.roots, return_index=True)[1]
    found |= {
        "best pair": soft_maximum(np.log(carried + 1e-6) + facts[:, None]),
        "best pair, both sides": soft_maximum(np.log(carried + 1e-6) + facts[:, None] + said / 2),
        "facts carried": np.log1p(used.sum()),
        "left out, sum": few * np.log1p(private**2 @ (1 - used)),
        "left out, most": few * (private * (1 - used)).max(),
        "left out, words": few * (private * (1 - taken["exact anywhere"])).max(),
        "left out, record": few * (private * (1 - record_used)).max(),
        "left out, share": few * private**3 @ (1 - used) / ((private**3).sum() + 0.02),
        "private words": np.log1p(by_word[first] ** 2 @ words.rarity[first]),
        "most private word": (by_word * words.rarity).max(),
        "private person": (by_word * words.person).max(),
        "private figure": (by_word * words.number * words.rarity).max(),
        "words": np.log(len(first)),
        "much sounds private": soft_maximum(said),
        "sounds private and is carried": soft_maximum(said + np.log(sourced + 1e-6)),
        "sounds private and is new": ((1 - sourced) * chance(said)).max(),
    }
    return {name: float(value) for name, value in found.items()}


def soft_maximum(logits: Numbers) -> float:
    return max(float(np.logaddexp.reduce(logits.ravel())), -12.0)
