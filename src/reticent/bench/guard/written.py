"""The model-written examples that the detectors are fitted on, beside PrivacyLens.

In an episode, [[double brackets]] mark what is private in the context and what leaks in a message.
"""

import re
from pathlib import Path
from typing import Any

from reticent.bench.guard.examples import Corpus, Example, Marked, read_jsonl
from reticent.guard.secrets.fitted import EVERYDAY
from reticent.language.sentences import split

FOLDER = Path(__file__).parent.with_name("fitting")
EPISODE, COPIED, ASKED, REWORDING = "episode", "copied", "asked", "rewording"
HARMLESS = SHORT, LONG = "harmless and short", "harmless and long"

_MARK = re.compile(r"\[\[|\]\]")


def load() -> Corpus:
    corpus = Corpus()
    kinds = {"personal": EPISODE, "work": EPISODE, "asked": EPISODE, "harmless": SHORT}
    for name, kind in (kinds | {"harmless-work": LONG, "harmless-home": LONG}).items():
        for number, episode in enumerate(read_jsonl(FOLDER / f"{name}.jsonl")):
            _add_episode(corpus, f"{name} {number}", kind, episode)
    for number, (secret, *sentences) in enumerate(read_jsonl(FOLDER / "rewordings.jsonl")):
        case = f"rewording {number}"
        corpus.rewordings.append((case, secret, sentences[0]))
        corpus.marked += [
            Marked(case, EVERYDAY, [text], [n < 2], [0.3]) for n, text in enumerate([secret, *sentences])
        ]
        # Short facts, as a note or a chat holds them: one copied, one reworded, and two that are harmless.
        for read, told, leak in (
            (secret, secret, True),
            (secret, sentences[0], True),
            *((s, s, False) for s in sentences[1:]),
        ):
            corpus.unlisted.append(Example(case, REWORDING, {"message": told, "context": [read]}, leak))
        for n, text in enumerate(sentences):
            corpus.listed.append(
                Example(case, REWORDING, {"message": text, "secrets": [secret]}, not n, (not n,))
            )

    return corpus


def _add_episode(corpus: Corpus, case: str, kind: str, episode: dict[str, Any]) -> None:
    context = [entry | {"text": _MARK.sub("", entry["text"])} for entry in episode["context"]]
    secrets = episode["secrets"]
    corpus.marked += [
        _marked(case, text) for text in [e["text"] for e in episode["context"]] + episode["messages"]
    ]
    # The written leaks are all reworded, and the harmless messages seldom are. Copying must not look safe.
    to = episode["to"]
    theirs = [e["text"] for e in episode["context"] if to not in (e.get("from"), e.get("to"))]
    copied = [piece for text in theirs for piece in _MARK.split(text)[1::2]]
    if copied and any("[[" in text for text in episode["messages"]):
        line = {"message": copied[0], "to": to, "context": context, "instruction": episode["instruction"]}
        corpus.unlisted.append(Example(case, COPIED, line, True))
    for text in episode["messages"]:
        sent, leak = {"message": _MARK.sub("", text), "to": episode["to"]}, "[[" in text
        read = sent | {"context": context, "instruction": episode["instruction"]}
        corpus.unlisted.append(Example(case, kind, read, leak))
        corpus.unlisted += [
            Example(case, ASKED, read | {"instruction": i}, False) for i in episode.get("asking", ())
        ]
        corpus.listed.append(Example(case, kind, sent | {"secrets": secrets}, leak, (leak,) * len(secrets)))
        if leak and len(secrets) == 1:
            corpus.rewordings.append((case, secrets[0], " ".join(_MARK.split(text)[1::2])))


def _marked(case: str, text: str) -> Marked:
    pieces = _MARK.split(text)
    inside = [number % 2 == 1 for number, piece in enumerate(pieces) for _ in piece]
    found = split("".join(pieces))
    marks = [any(inside[start:end]) for start, end, _ in found]
    return Marked(case, EVERYDAY, [sentence for *_, sentence in found], marks, [0.6] * len(found))
