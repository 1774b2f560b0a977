"""Reads a Spanish, French or German question.

Each piece of a sentence gets a role, so that small talk and pleading add no field. A piece that plainly names
a detail asks for it. Pieces that do not are read together, since a question may need its whole sentence.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from reticent.language.fields.asked import Asked
from reticent.language.fields.foreign.grams import grammar_keys, topic_keys
from reticent.language.fields.foreign.models import Role, fitted
from reticent.language.fields.foreign.pieces import Piece, Sentence, inclusions, plain, sentences, tidy
from reticent.language.fields.foreign.placing import Match, Placing
from reticent.language.multilingual import multilingual_encoder

_MOST_PIECES = 48  # Each costs a run of the encoder.
# Chances, from what holds on any evidence down to what holds only for want of anything better.
_CERTAIN = 0.985
_SURE = 0.52
_LIKELY = 0.38
_FAIR = 0.25
_POSSIBLE = 0.13

_TRACE = 0.001  # Even one item in a long list leaves this much in its sentence's chances.
_PERSONAL = 0.85  # The chance above which a clause that fits no field still asks for something personal.
_QUERIED = 0.1  # How much less often an aside ends in a question mark.


@dataclass(frozen=True)
class _Clause:
    piece: Piece
    role: Role
    asks: float  # The chance that it asks for some personal detail.


class ForeignReading:
    """The work on one question."""

    def __init__(self, placing: Placing, question: str, language: str) -> None:
        self._text = plain(question)
        self._sentences = _most_telling(list(sentences(self._text, language)))
        self._embed = cache(lambda text: multilingual_encoder().vector(text))
        self._match = cache(lambda text: placing.match(text, self._embed(text)))

    def read(self) -> Asked:
        read = [list(self._clauses(sentence)) for sentence in self._sentences]
        clauses = [clause for sentence in read for clause in sentence]
        roles = {clause.role for clause in clauses}
        found = [match for sentence in read for match in self._asked(sentence)]
        if Role.COMPOSE in roles and not found:
            return Asked(
                _fields([match for sentence in read for match in self._included(sentence)]), "writing"
            )
        found = found or self._best_guess(read)
        personal = found or any(clause.role is Role.ASK and clause.asks > _PERSONAL for clause in clauses)
        return Asked(_fields(found), "details" if personal else "writing")

    def _clauses(self, sentence: Sentence) -> Iterator[_Clause]:
        before: _Clause | None = None
        for piece in sentence.pieces:
            chances = fitted("role").chances(grammar_keys(piece.text), self._embed(piece.text))
            if sentence.queried:
                chances[Role.ASIDE] *= _QUERIED if piece is sentence.pieces[-1] else _QUERIED**0.5
                chances /= chances.sum()
            role, asks = Role(int(chances.argmax())), float(chances[Role.ASK] + chances[Role.ITEM])
            if piece.purpose:
                role, asks = Role.ASIDE, asks / 2
            elif role is Role.ITEM and before and not self._starts_list(before, sentence):
                role, asks = before.role, before.asks
            before = _Clause(piece, role, asks)
            yield before

    def _starts_list(self, before: _Clause, sentence: Sentence) -> bool:
        """Whether an item stands alone ("ahora, tu edad") or ends an aside ("tengo tu nombre y edad")."""
        if before.role in (Role.GENERAL, Role.COMPOSE):
            return False
        if before.role is not Role.ASIDE or sentence.queried or len(before.piece.text.split()) < 3:
            return True
        return self._match(before.piece.text).chance < _LIKELY

    def _asked(self, sentence: list[_Clause]) -> list[Match]:
        if not any(clause.role in (Role.ASK, Role.ITEM) and clause.asks > _LIKELY for clause in sentence):
            return []
        asking = [
            clause for clause in sentence if clause.asks > (_SURE if clause.role is Role.ASIDE else _FAIR)
        ]
        if not asking:
            return []
        whole = self._match(self._span(asking))
        parts = [self._match(self._span(run)) for run in _choices(asking)]
        parts += [self._match(clause.piece.text) for clause in asking]
        if len(asking) > 1 and asking[0] is sentence[0] and asking[0].piece.is_condition:
            # "If you chose the film, which genre would it be?" is one question.
            parts = [self._match(self._span(asking[:2]))]
            parts += [self._match(clause.piece.text) for clause in asking[2:]]
            parts += [match for match in [self._match(asking[1].piece.text)] if match.chance > _CERTAIN]
        return [match for match in [*parts, whole] if _holds(match, whole)]

    def _included(self, sentence: list[_Clause]) -> list[Match]:
        texts: list[str] = []
        for clause in sentence:
            if clause.role is not Role.ASIDE:
                texts += inclusions(clause.piece.text) or [clause.piece.text] * bool(texts)
        return [match for match in map(self._match, texts[:_MOST_PIECES]) if match.chance > _SURE]

    def _best_guess(self, read: list[list[_Clause]]) -> list[Match]:
        """For a question that asks in a roundabout way, or that leans on the sentence before."""
        clauses = [clause for sentence in read for clause in sentence]
        if not any(clause.asks > _FAIR for clause in clauses):
            return []
        best: list[Match] = []
        weight = _POSSIBLE
        for span in [clauses, *read, *([clause] for clause in clauses)]:
            subject = max(span, key=lambda clause: self._match(clause.piece.text).chance)
            asks = max(clause.asks for clause in span)
            refers_back = span is clauses and len(read) > 1 and asks > _PERSONAL
            if subject.role is not Role.GENERAL or refers_back:
                match = self._match(self._span(span))
                if match.chance * asks > weight:
                    best, weight = [match], match.chance * asks
        return best

    def _span(self, clauses: list[_Clause]) -> str:
        return tidy(self._text[clauses[0].piece.start : clauses[-1].piece.end])


def _holds(part: Match, whole: Match) -> bool:
    """A piece may mislead, as "cancer" does in "cancer or strokes in the family". Its sentence shows that."""
    borne_out = whole.chances.get(part.fields, 1) > _TRACE
    return part.chance > (_SURE if borne_out else _CERTAIN)


def _choices(clauses: list[_Clause]) -> list[list[_Clause]]:
    """Runs of clauses that "or" ties together."""
    runs: list[list[_Clause]] = []
    for clause in clauses:
        if clause.piece.choice and runs:
            runs[-1].append(clause)
        else:
            runs.append([clause])
    return runs


def _most_telling(read: list[Sentence]) -> list[Sentence]:
    """Cuts a long text down to the pieces whose words alone most suggest a request for a detail."""
    texts = {piece.text: piece for sentence in reversed(read) for piece in sentence.pieces}
    if sum(len(sentence.pieces) for sentence in read) <= _MOST_PIECES:
        return read

    def promise(piece: Piece) -> float:
        roles = fitted("role").chances(grammar_keys(piece.text))
        topic = fitted("kind").chances(topic_keys(piece.text))[1:].max()
        return float(roles[Role.COMPOSE] + topic * (0.1 + roles[Role.ASK] + roles[Role.ITEM]))

    kept = set(sorted(texts.values(), key=promise)[-_MOST_PIECES:])
    cut = [Sentence(tuple(piece for piece in old.pieces if piece in kept), old.queried) for old in read]
    return [sentence for sentence in cut if sentence.pieces]


def _fields(matches: list[Match]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for match in matches for name in match.fields))
