"""A version of a message that passes: each leaking clause, or else its sentence, is taken out."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from reticent.guard.arguments import Path, bare, name_at
from reticent.guard.clauses import shortenings
from reticent.guard.cutting import edited, has_substance, sentences_at
from reticent.guard.draft import Part
from reticent.guard.judging import Hit, counted
from reticent.guard.outgoing import Piece
from reticent.language.rewriting import Span

MARGIN = 0.1
MAX_ROUNDS = 6
MAX_TRIALS = 8  # Each shortened sentence that is tried costs a run of the encoder.

_BODIES = ("body", "message", "text", "content", "html", "query")

Search = Callable[[Sequence[Piece]], list[Hit]]


def redact(
    pieces: Sequence[Piece], hits: Sequence[Hit], search: Search, cut: float
) -> dict[Path, str] | None:
    """The new text for each path that changed, or None. A plain message has the empty path."""
    cleared = {_told(pieces, hit) for hit in hits if hit.cleared}
    current, leaks = list(pieces), [hit for hit in hits if not hit.cleared]
    for done in range(MAX_ROUNDS):
        if (doomed := _doomed(current, leaks)) is None:
            return None
        # If a shortened message still leaks, there is no second try at keeping part of a sentence.
        shorter = {} if done else _shortened(current, doomed, leaks, search, cut)
        for index, spans in doomed.items():
            piece = current[index]
            if (
                text := edited(piece.text, [(*span, shorter.get((index, span), "")) for span in spans])
            ) is None:
                return None
            current[index] = replace(piece, text=text, part=replace(piece.part, text=text))
        if not _says_something(current):
            return None
        leaks = [hit for hit in counted(search(current), cut) if _told(current, hit) not in cleared]
        if not leaks:
            return {
                new.path or (): new.text for old, new in zip(pieces, current, strict=True) if new is not old
            }
    return None


def _told(pieces: Sequence[Piece], hit: Hit) -> tuple[str, str]:
    return hit.match.item, pieces[hit.match.place.part].part.text[slice(*hit.span)]


def _doomed(pieces: Sequence[Piece], leaks: Sequence[Hit]) -> dict[int, list[Span]] | None:
    """The leaking sentences of each piece. None if a leak is in something that must stay as it is."""
    spans: dict[int, list[Span]] = defaultdict(list)
    for hit in leaks:
        spans[hit.match.place.part].append(hit.span)
    for index in spans:
        piece = pieces[index]
        if piece.role != "text" or piece.behind or not (found := sentences_at(piece.text, spans[index])):
            return None
        spans[index] = found
    return spans


def _shortened(
    pieces: Sequence[Piece], doomed: dict[int, list[Span]], leaks: Sequence[Hit], search: Search, cut: float
) -> dict[tuple[int, Span], str]:
    """Where there is one, each sentence's longest shortening in which nothing is found."""
    exact: dict[tuple[int, Span], list[str]] = defaultdict(list)
    for hit in leaks:
        if hit.match.certain:
            spans = doomed[index := hit.match.place.part]
            sentence = spans[max(0, bisect_right(spans, hit.span[0], key=lambda span: span[0]) - 1)]
            exact[index, sentence].append(_told(pieces, hit)[1])
    trials: list[tuple[int, Span, str]] = []
    for index, span in ((index, span) for index, spans in doomed.items() for span in spans):
        options = shortenings(pieces[index].text[slice(*span)])
        trials += [(index, span, o) for o in options if not any(v in o for v in exact[index, span])][:3]
        if len(trials) >= MAX_TRIALS:
            break
    tried = [replace(pieces[i], text=text, part=Part(text, pieces[i].part.label)) for i, _, text in trials]
    # What is left of a leaking sentence is suspect, so it must pass with room to spare.
    failed = {hit.match.place.part for hit in counted(search(tried), cut - MARGIN)} if tried else set()
    passed = [trial for number, trial in enumerate(trials) if number not in failed]
    return {(index, span): text for index, span, text in reversed(passed)}


def _says_something(pieces: Sequence[Piece]) -> bool:
    texts = [piece for piece in pieces if piece.role == "text" and not piece.behind]
    bodies = [p for p in texts if p.path is None or bare(name_at(p.path)).endswith(_BODIES)]
    return any(has_substance(piece.text) for piece in bodies or texts)
