"""Ties a person's own field names to the well-known kinds of detail."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from reticent.language.clauses import holders, respell
from reticent.language.embedding import Vectors, shared_encoder
from reticent.language.kinds import HOLDERS, Kind, known_kinds, stems
from reticent.language.matching import Embed, Matcher, example_texts, fitted, gist

# Words that leave a field's kind as it is: primary_email is an email, where coach_email is not.
_NEUTRAL = stems("primary main personal private own user known usual info details things stuff type status")
_ADOPT = 0.8


class Naming:
    """One person's field names, and the kind of each."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = tuple(names)
        self.labels = [name.replace("_", " ") for name in names]
        self.words = list(dict.fromkeys([*re.findall(r"[a-z]+", " ".join(self.labels)), *_lexicon_words()]))
        self._spellings = frozenset(self.words)
        self._vectors = dict(zip(example_texts(known_kinds()), fitted().examples, strict=True))
        self._owned: dict[Kind, list[str]] = defaultdict(list)

        known = Matcher(known_kinds(), fitted().vote_weights, self._embed)
        for name, label in zip(names, self.labels, strict=True):
            self._owned[self._kind_of(label, known) or Kind((name,))].append(name)
        kinds = list(dict.fromkeys([*known_kinds(), *self._owned]))
        self.matcher = Matcher(kinds, fitted().vote_weights, self._embed)

    def is_word(self, word: str) -> bool:
        return word in self._spellings or shared_encoder().knows(word)

    def fields(self, kind: Kind, text: str, embed: Embed) -> list[str]:
        """The fields that answer `text`, which asks for `kind`; failing any, the kind's usual name."""
        others = holders(text) & HOLDERS
        own = [name for name in self._owned.get(kind, ()) if not _about_another(name, others)]
        if len(own) > 1:
            return [max(own, key=lambda name: self._likeness(name, text, embed))]
        if own:
            return own
        if kind.parts == ("*",):
            return list(self._names)
        related = [
            name
            for other, names in self._owned.items()
            if other.name in (*kind.parts, kind.within)
            for name in names
        ]
        if related:
            return sorted(related, key=self._names.index)
        if kind.group:
            return list(kind.parts)
        return [] if kind.name in self._names else [kind.name]

    def _likeness(self, name: str, text: str, embed: Embed) -> float:
        roots, asked = stems(name), stems(text)
        meaning = float(self._embed(name.replace("_", " ")) @ embed(gist(text)))
        return meaning + 2 * len(roots & asked) / max(len(roots | asked), 1)

    def _kind_of(self, label: str, known: Matcher) -> Kind | None:
        roots = stems(label)
        if roots not in _by_name():
            roots = stems(respell(label, _lexicon_words(), shared_encoder().knows))
        roots = frozenset(root for root in roots if not root.isdigit())
        if kind := _by_name().get(roots) or _by_name().get(roots - _NEUTRAL):
            return kind
        # Other words for a known kind, such as pills_taken: the kind must account for each of them.
        if roots - _NEUTRAL and any(roots - _NEUTRAL <= kind.vocabulary for kind in known.kinds):
            kinds, features = known.features(f"what is your {label}", self._embed)
            for kind, chance in zip(kinds, fitted().chances(features), strict=True):
                if chance > _ADOPT and roots - _NEUTRAL <= kind.vocabulary:
                    return kind
        return None

    def _embed(self, text: str) -> Vectors:
        if text not in self._vectors:
            self._vectors[text] = shared_encoder().embed([text])[0]
        return self._vectors[text]


def _about_another(name: str, others: frozenset[str]) -> bool:
    """Whether, say, the mother was asked about and the name is the father's."""
    named = stems(name) & HOLDERS
    return bool(named and others and not named & others)


@cache
def _by_name() -> dict[frozenset[str], Kind]:
    return {roots: kind for kind in reversed(known_kinds()) for roots in kind.name_stems}


@cache
def _lexicon_words() -> list[str]:
    return list(dict.fromkeys(re.findall(r"[a-z]+", " ".join(example_texts(known_kinds())))))
