"""Ties a person's own field names to the well-known kinds of detail."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import groupby

from reticent.language.embedding import Vectors, shared_encoder
from reticent.language.fields.clauses import holders, respell
from reticent.language.fields.kinds import HOLDERS, Kind, kind_named, kinds_by_name, known_kinds, stems
from reticent.language.fields.matching import Embed, Matcher, example_texts, fitted, gist
from reticent.language.fields.ranking import Ranking

# Words that leave a field's kind as it is: primary_email is an email, where coach_email is not.
_NEUTRAL = stems("primary main personal private own user known usual info details things stuff type status")
_ADOPT = 0.4


class Naming:
    """One person's field names, and the kind of each."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = tuple(names)
        self.labels = [name.replace("_", " ") for name in names]
        self.words = list(dict.fromkeys([*re.findall(r"[a-z]+", " ".join(self.labels)), *_lexicon_words()]))
        self._all_labels = {*self.labels, *(label for kind in known_kinds() for label in kind.labels)}
        self._spellings = frozenset(self.words)
        texts = example_texts(known_kinds())
        self._vectors: dict[str, Vectors] = dict(zip(texts, fitted().examples, strict=True))
        self._owned: dict[Kind, list[str]] = defaultdict(list)

        known = Matcher(known_kinds(), fitted().vote_weights, self._embed)
        for name, label in zip(names, self.labels, strict=True):
            self._owned[self._kind_of(label, known) or _new_kind(name)].append(name)
        kinds = list(dict.fromkeys([*known_kinds(), *self._owned]))
        self.matcher = Matcher(kinds, fitted().vote_weights, self._embed)

    @cached_property
    def ranking(self) -> Ranking:
        kinds = {name: kind for kind, names in self._owned.items() for name in names}
        return Ranking({name: kinds[name] for name in self._names}, self._embed)

    def is_made_up(self, name: str) -> bool:
        """Whether one of the person's names is of no known kind."""
        return not any(kind.asks and name in names for kind, names in self._owned.items())

    def is_word(self, word: str) -> bool:
        return word in self._spellings or shared_encoder().knows(word)

    def has(self, kind: Kind) -> bool:
        return kind in self._owned

    def is_label(self, text: str) -> bool:
        """Whether the text is just the name of a field or of a known kind."""
        return text in self._all_labels

    def separate(self, text: str) -> str:
        """Puts commas between field names that run together: "your name age email".

        Most such runs are one thing ("car insurance company name"), so only two sorts count: three of the
        person's own field names, or two that start with "name".
        """
        words, pieces = text.split(), []
        while words:
            size = next((size for size in (5, 4, 3, 2) if self.is_label(" ".join(words[:size]))), 1)
            pieces.append(" ".join(words[:size]))
            del words[:size]
        runs = [list(run) for _, run in groupby(pieces, self.is_label)]
        return " ".join(", ".join(run) if self._is_list(run) else " ".join(run) for run in runs)

    def _is_list(self, run: list[str]) -> bool:
        own = sum(piece in self.labels for piece in run)
        return own > 2 or (own > 1 and run[0] in ("name", "full name"))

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
        owned = {other.name: names for other, names in self._owned.items()}
        if parts := [name for part in kind.parts for name in owned.get(part, ())]:
            return parts
        if stand_in := next((other for other in self._owned if other.name in kind.instead), None):
            return self.fields(stand_in, text, embed)
        if kind.group:
            return list(kind.parts)
        return [] if kind.name in self._names else [kind.name]

    def _likeness(self, name: str, text: str, embed: Embed) -> float:
        roots, asked = stems(name), stems(text)
        meaning = float(self._embed(name.replace("_", " ")) @ embed(gist(text)))
        shared = len(roots & asked) / max(len(roots | asked), 1)
        return meaning + 2 * shared + 0.3 * (roots in kinds_by_name())

    def _kind_of(self, label: str, known: Matcher) -> Kind | None:
        label = re.sub(r"\d+$", "", label)
        roots = stems(label)
        if roots not in kinds_by_name():
            roots = stems(respell(label, _lexicon_words(), shared_encoder().knows))
        if kind := kinds_by_name().get(roots) or kinds_by_name().get(roots - _NEUTRAL):
            return kind
        fitting = [kind for kind in known_kinds() if len(roots) > 1 and _rewords(label, kind)]
        if fitting and not roots & HOLDERS:
            kinds, features = known.features(label, self._embed)
            chances = fitted().chances(features)
            if kinds and kinds[chances.argmax()] in fitting and chances.max() > _ADOPT:
                return kinds[chances.argmax()]
        return None

    def _embed(self, text: str) -> Vectors:
        if text not in self._vectors:
            self._vectors[text] = shared_encoder().vector(text)
        return self._vectors[text]


def _rewords(label: str, kind: Kind) -> bool:
    """Whether a name only rewords a kind: food_intolerances and where_i_live do, email_password does not."""
    roots = stems(label) - _NEUTRAL
    if not roots or not roots <= kind.vocabulary:
        return False
    head = stems(label.split()[-1]) - _NEUTRAL
    named = any(name <= roots for name in kind.name_stems)
    return (named and head <= stems(" ".join(kind.names + kind.words))) or roots in map(stems, kind.asks)


def _new_kind(name: str) -> Kind:
    """Someone else's detail goes by the known names too: spouse_dob is also "spouse birthday"."""
    holder, _, detail = name.partition("_")
    known = kind_named(detail) if stems(holder) & HOLDERS else None
    return Kind((name, *(f"{holder} {label}" for label in known.labels[:4]))) if known else Kind((name,))


def _about_another(name: str, others: frozenset[str]) -> bool:
    """Whether, say, the mother was asked about and the name is the father's."""
    named = stems(name) & HOLDERS
    return bool(named and others and not named & others)


@cache
def _lexicon_words() -> list[str]:
    return list(dict.fromkeys(re.findall(r"[a-z]+", " ".join(example_texts(known_kinds())))))
