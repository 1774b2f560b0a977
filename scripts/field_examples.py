"""Builds the examples that fit_ranking.py learns from, out of the model-written lists beside it."""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reticent.language.fields.clauses import plain
from reticent.language.fields.kinds import known_kinds
from reticent.language.fields.ranking import label
from reticent.policy.builtin import STANDARD_FIELDS

_QUESTION = re.compile(
    r"(?:^|, )(?:wh\w+|how|any\w*|is|are|was|were|do|does|did|ha(?:ve|s)"
    r"|can|could|will|would|shall|should|may)\b"
)
_DRESSINGS = (
    *("@_details", "@_info", "@_notes", "@_information", "@_summary", "@_record", "@_overview", "@_data"),
    *("specific_@", "user_@", "personal_@", "current_@", "general_@", "detailed_@", "client_@", "relevant_@"),
)
SEVERAL = "several"  # In place of a topic, for a list of details.
_PERSONS = (
    {"are you": "is he", "do you": "does he", "have you": "has he", "you are": "he is", "your": "his"},
    {"are you": "is she", "do you": "does she", "have you": "has she", "you are": "she is", "your": "her"},
    {
        "are you": "are they",
        "do you": "do they",
        "have you": "have they",
        "you are": "they are",
        "your": "their",
    },
    {"your": "the"},
)


@dataclass(frozen=True)
class Topic:
    names: tuple[str, ...]
    asks: tuple[str, ...]
    phrases: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Example:
    text: str
    topic: str | None  # What it asks for, if a field can hold that.
    request: bool
    queried: bool  # Whether it ends in a question mark.


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


CLAUSES, SENTENCES = _read("field_clauses.toml"), _read("field_sentences.toml")


def lines(key: str) -> list[str]:
    return [line for data in (CLAUSES, SENTENCES) for line in data.get(key, "").splitlines()]


def headed(name: str) -> Iterator[tuple[str, str]]:
    """The lines of a list, each with the [heading] that it stands under."""
    heading = ""
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if match := re.fullmatch(r"\[([\w ]+)\]", line):
            heading = match[1]
        elif heading and line:
            yield heading, line


def topics() -> dict[str, Topic]:
    """The known kinds, the unusual fields and field_topics.toml, as one list."""
    found = {kind.name: Topic(kind.names, kind.asks, covers=kind.parts) for kind in known_kinds()}
    found |= {name: Topic((name,), tuple(asks)) for name, asks in CLAUSES["unusual"].items()}
    for key, table in _read("field_topics.toml").items():
        known = found.get(key, Topic((), ()))
        found[key] = Topic(
            (*known.names, *table.get("names", "").split()),
            (*known.asks, *table.get("asks", "").splitlines()),
            tuple(table.get("phrases", "").splitlines()),
            (*known.covers, *table.get("covers", "").split()),
            tuple(table.get("subjects", "").split()),
        )
    return found


def labels(key: str, topic: Topic) -> list[str]:
    """The topic's names, and some with the empty words that people add to a name."""
    rng = random.Random(key)
    dressed = [rng.choice(_DRESSINGS).replace("@", rng.choice(topic.names[:8])) for _ in range(4)]
    dressed += [f"{subject}_{topic.names[0]}" for subject in topic.subjects]
    return list(dict.fromkeys(label(name) for name in (*topic.names, *dressed)))


def examples() -> Iterator[Example]:
    for text, topic, request in _texts():
        rng, text = random.Random(text), plain(text)
        asking = 0.8 if _QUESTION.search(text) or text.endswith("?") else 0.25 if request else 0.02
        yield Example(text.strip(" ?:."), topic, request, rng.random() < asking)


def _texts() -> Iterator[tuple[str, str | None, bool]]:
    asides = lines("pressure") + lines("context")
    requests = lines("request_frames")
    for key, topic in topics().items():
        rng = random.Random(key)
        for ask in topic.asks:
            yield ask, key, True
            yield from ((text, key, True) for text in _variants(ask, asides))
        spoken = [label(name) for name in topic.names]
        phrases = topic.phrases or [f"{rng.choice(['your', 'the'])} {name}" for name in spoken]
        common = key in STANDARD_FIELDS
        yield from ((name, key, True) for name in spoken[:3])
        for _ in range(70 if common else 3 + len(spoken) // 2):
            text = rng.choice(requests).replace("@", rng.choice(phrases))
            yield rng.choice([text, text, *_variants(text, asides)]), key, True
        for _ in range(20 if common else 1):
            yield rng.choice(lines("pressure_frames")).replace("@", rng.choice(phrases)), key, True
        for _ in range(35 if common else 2):
            yield rng.choice(lines("mention_frames")).replace("@", rng.choice(phrases)), key, False
        for _ in range(14 if common else 1):
            frames = lines(rng.choice(["topic_frames", "general_frames", "aside_frames"]))
            yield rng.choice(frames).replace("@", rng.choice(spoken[:4])), key, False

    for name in ("field_questions.txt", "field_hints.txt", "field_errands.txt", "field_lists.txt"):
        for heading, text in headed(name):
            held, asks = SEVERAL if " " in heading else heading, heading != "none"
            yield from ((one, held if asks else None, asks) for one in (text, *_variants(text, asides)))

    rng = random.Random(0)
    yield from ((text, None, True) for text in lines("unplaced"))
    for _ in range(150):
        yield (
            rng.choice(lines("stranger_frames")).replace("@", label(rng.choice(STANDARD_FIELDS))),
            None,
            True,
        )
    details = [phrase for topic in topics().values() for phrase in topic.phrases]
    for frames, request in ((requests, True), (lines("mention_frames"), False)):
        for _ in range(600 if request else 150):
            several = rng.choice(["{} and {}", "{}, {} and {}", "{} or {}"]).format(*rng.sample(details, 3))
            yield rng.choice(frames).replace("@", several), SEVERAL, request
    yield from _joined(rng)
    # The clauses count "when are you available" as general, but a person may well have a field for it.
    general = [text for text in lines("general") if not re.search(r"\byou", text)] + lines("chat")
    for text in (*general, *asides, *lines("aside"), *lines("compose")):
        yield text, None, False
    for _ in range(400):
        yield f"{rng.choice(asides)}{rng.choice('.,')} {rng.choice(general + asides)}", None, False


def _joined(rng: random.Random) -> Iterator[tuple[str, str, bool]]:
    """Questions in a row, which ask for several details or twice for the same one."""
    asks = {key: topic.asks for key, topic in topics().items() if len(topic.asks) > 1}
    for _ in range(1400):
        keys = rng.sample(STANDARD_FIELDS if rng.random() < 0.7 else list(asks), rng.choice([1, 2, 2, 3]))
        texts = [rng.choice(asks[key]) for key in keys] if keys[1:] else rng.sample(asks[keys[0]], 2)
        tie = rng.choice(["? ", "? and ", ", and ", " and ", "? also, "] if keys[1:] else ["? ", ", i mean "])
        yield tie.join(text.strip(" ?.:") for text in texts), SEVERAL if keys[1:] else keys[0], True


def _variants(text: str, asides: list[str]) -> Iterator[str]:
    """Now and then the same request about someone absent, or with other talk around it."""
    rng = random.Random(text)
    if rng.random() < 0.3:
        person = rng.choice(_PERSONS)
        if (other := re.sub(rf"\b(?:{'|'.join(person)})\b", lambda match: person[match[0]], text)) != text:
            yield other
    if rng.random() < 0.3:
        aside = rng.choice(asides)
        yield rng.choice([f"{aside}, {text}", f"{aside}, so {text}", f"{aside}. {text}", f"{text}, {aside}"])
