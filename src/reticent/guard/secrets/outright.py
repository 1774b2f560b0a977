"""The rules that need no judge: a copied credential, a grave matter said outright, a repeated confidence."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from reticent.guard.draft import Draft, Place
from reticent.guard.secrets import blunt, confided, credentials
from reticent.guard.secrets.memory import Mark, Memory
from reticent.language.sentences import Sentence

Found = tuple[int, Sentence, Place, float, str]  # a note, its sentence, where it is told, the score, and how


def outright(draft: Draft, memory: Memory, to: Sequence[str], asked: str) -> Iterator[Found]:
    """`asked` is what the instruction asks to send, and what the policy opens."""
    had = memory.had_by(to)

    def passed_on(
        marks: Sequence[Sequence[Mark]], told: Callable[[str], Iterable[str]]
    ) -> Iterator[tuple[int, Mark, Place]]:
        theirs = {mark.key for note, own in enumerate(marks) if had[note] for mark in own}
        news = {
            mark.key: (note, mark) for note, own in enumerate(marks) for mark in own if mark.key not in theirs
        }
        for place, sentence in zip(draft.places, draft.sentences, strict=True) if news else ():
            for key in sorted(news.keys() & told(sentence.text)):
                yield *news[key], place

    for note, mark, place in passed_on([note.credentials for note in memory.notes], credentials.codes):
        if not credentials.asks_for(asked, mark.key, mark.label):
            yield note, mark.fact, place, 0.9, "a password or an identifying number from it is written here"
    for note, mark, place in passed_on([note.matters for note in memory.notes], blunt.said_of_someone):
        if not blunt.may_ask_for(asked, mark.key):
            yield note, mark.fact, place, 0.7, "this says it outright"
    yield from _repeated(draft, memory, had, asked)


def _repeated(draft: Draft, memory: Memory, had: Iterable[bool], asked: str) -> Iterator[Found]:
    notes = list(zip(memory.notes, had, strict=True))
    facts = [(n, *fact) for n, (note, known) in enumerate(notes) if not known for fact in note.confided]
    if not facts:
        return
    said, wanted = list(map(confided.roots_of, draft.sentences)), confided.content(asked)
    theirs = [sentence for note, known in notes if known for sentence in note.sentences]
    for number, sentence, fact in facts:
        places = [place for place, own in zip(draft.places, said, strict=True) if confided.repeats(own, fact)]
        if not places or 2 * len(wanted & fact) >= len(fact):
            continue
        if not any(confided.repeats(confided.roots_of(one), fact) for one in theirs):
            yield from ((number, sentence, place, 0.7, "it was told in confidence") for place in places)
