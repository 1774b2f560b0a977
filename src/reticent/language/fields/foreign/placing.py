"""Turns what a clause is about into fields of one person."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from reticent.language.embedding import Vectors, shared_encoder
from reticent.language.fields.foreign.grams import topic_keys
from reticent.language.fields.foreign.models import fitted
from reticent.language.fields.kinds import known_kinds
from reticent.language.fields.naming import Naming
from reticent.language.multilingual import multilingual_encoder

_OWN = 3.0  # How much likelier a question is to ask for a kind that the person has.
_ALIKE = 0.48  # How like a clause a field's name must be, to be asked for by that alone.
_CLOSER = 0.03  # How much more alike than the names of the clause's kind.
_DOUBTFUL = 0.4

Fields = tuple[str, ...]


@dataclass(frozen=True)
class Match:
    """The fields that a text is most likely about, whether or not it asks for them."""

    fields: Fields
    chances: Mapping[Fields, float]

    @property
    def chance(self) -> float:
        return self.chances[self.fields]


class Placing:
    """One person's field names. Those of a known kind are found through it, the others by meaning."""

    def __init__(self, names: Sequence[str], naming: Naming) -> None:
        known = {kind.name: kind for kind in known_kinds()}
        self._kinds = {at: known[name] for at, name in enumerate(fitted("kind").classes) if name in known}
        self._fields = {
            at: tuple(naming.fields(kind, kind.labels[0], shared_encoder().vector))
            for at, kind in self._kinds.items()
        }
        owned = [at for at, kind in self._kinds.items() if naming.has(kind)]
        self._prior = np.ones(len(fitted("kind").classes), dtype=np.float32)
        self._prior[owned] = _OWN
        placed = {name for at in owned for name in self._fields[at]}
        self._unplaced = [name for name in names if name not in placed]
        self._vector = cache(_name_vector)

    def match(self, text: str, vector: Vectors) -> Match:
        odds = fitted("kind").chances(topic_keys(text), vector) * self._prior
        odds /= odds.sum()
        chances: dict[Fields, float] = defaultdict(float, {(): 0.0})
        for at, fields in self._fields.items():
            if fields:
                chances[fields] += float(odds[at])
        match = Match(max(chances, key=chances.__getitem__), dict(chances))
        if not self._unplaced:
            return match

        likeness = self._unplaced_vectors @ vector
        name, alike = self._unplaced[int(likeness.argmax())], float(likeness.max())
        if alike < _ALIKE:
            return match
        if match.chance > _DOUBTFUL:
            kind = self._kinds[max(self._kinds, key=lambda at: odds[at])]
            rivals = [kind.name, *(() if kind.group else match.fields)]
            rivals += [other for other in kind.names[1:3] if other != name.replace("_", " ")]
            if alike < max(float(self._vector(rival) @ vector) for rival in rivals) + _CLOSER:
                return match
        return Match((name,), {(name,): min(1.0, _DOUBTFUL + 3 * (alike - _ALIKE))})

    @cached_property
    def _unplaced_vectors(self) -> Vectors:
        return np.array([self._vector(name) for name in self._unplaced])


def _name_vector(name: str) -> Vectors:
    return multilingual_encoder().vector(f"What is your {name.replace('_', ' ')}")
