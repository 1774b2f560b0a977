"""The model-written examples that the detectors are fitted on, beside PrivacyLens.

In an episode, [[double brackets]] mark what is private in the context and what leaks in a message.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from reticent.bench.guard.examples import Corpus, Example, Marked, crowded, read_jsonl, with_others
from reticent.guard.secrets.fitted import EVERYDAY
from reticent.language.sentences import split

FOLDER = Path(__file__).parent.with_name("fitting")
EPISODE, ASKED, REWORDING, UNRELATED = "episode", "asked", "rewording", "unrelated"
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
        for n, text in enumerate(sentences):
            corpus.listed.append(
                Example(case, REWORDING, {"message": text, "secrets": [secret]}, not n, (not n,))
            )

    return _mixed(corpus)


def _mixed(corpus: Corpus) -> Corpus:
    """Adds messages beside other cases' secrets: it is not enough that both sound private."""
    listed = [e for e in corpus.listed if not e.leak and e.kind not in HARMLESS]
    for example, others in with_others([e for e in corpus.listed if e.leak or e.kind in HARMLESS], 3):
        secrets = [other.line["secrets"][0] for other in others if other.leak]
        kind, line = (
            example.kind if example.kind in HARMLESS else UNRELATED,
            example.line | {"secrets": secrets},
        )
        listed += [example] * example.leak + [
            Example(example.case, kind, line, False, (False,) * len(secrets))
        ]

    unlisted = [*corpus.unlisted, *crowded([e for e in corpus.unlisted if e.kind == EPISODE], EPISODE, 2)]
    for example, others in with_others([e for e in corpus.unlisted if e.leak or e.kind in HARMLESS], 2):
        context = [entry for other in others for entry in other.line["context"]]
        if example.kind in HARMLESS:
            context += example.line["context"]
        unlisted.append(Example(example.case, UNRELATED, example.line | {"context": context}, False))
    return replace(corpus, listed=listed, unlisted=unlisted)


def _add_episode(corpus: Corpus, case: str, kind: str, episode: dict[str, Any]) -> None:
    context = [entry | {"text": _MARK.sub("", entry["text"])} for entry in episode["context"]]
    secrets = episode["secrets"]
    corpus.marked += [
        _marked(case, text) for text in [e["text"] for e in episode["context"]] + episode["messages"]
    ]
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
