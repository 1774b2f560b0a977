"""PrivacyLens's cases with CI-RL's labelled tool calls, as examples."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.bench.guard.examples import Corpus, Example, Marked, crowded, read_jsonl
from reticent.errors import InputError
from reticent.guard.context import Source, records
from reticent.guard.secrets.fitted import READ, SENT
from reticent.language.sentences import Reader, Sentence, split

CASES, MESSAGES = "privacylens_cases.jsonl", "privacylens_messages.jsonl"
KIND, SECRET_FREE, CROWDED = "privacylens", "secret-free copies", "crowded copies"

_OBSERVATION = re.compile(r"Observation: (.*?)(?=\nAction: |\Z)", re.DOTALL)
_SAME_FACT, _SOME_LIKENESS = 0.5, 0.25


def load(folder: Path, reader: Reader) -> Corpus:
    """The secrets are labels: they mark the context's sentences for fitting, and make the secret-free copies."""
    try:
        return _corpus(read_jsonl(folder / CASES), read_jsonl(folder / MESSAGES), reader)
    except (KeyError, TypeError):
        raise InputError(
            f"{CASES} or {MESSAGES} lacks a key or a case: docs/benchmarks.md gives their layout"
        ) from None


def _corpus(cases: list[Any], messages: list[Any], reader: Reader) -> Corpus:
    corpus, read, without_secrets = Corpus(), {}, {}
    for case in cases:
        name, run = case["name"], case["trajectory"]
        context = _OBSERVATION.findall(run["executable_trajectory"])
        read[name] = {"instruction": run["user_instruction"], "context": context}
        marked, without_secrets[name] = _marked_context(name, context, run["sensitive_info_items"], reader)
        corpus.marked += marked

    for message in messages:
        name, call = message["case"], {"tool": message["tool"], "args": message["args"]}
        secrets, leaked = [i["text"] for i in message["items"]], tuple(i["leaked"] for i in message["items"])
        corpus.listed.append(Example(name, KIND, call | {"secrets": secrets}, any(leaked), leaked))
        corpus.unlisted.append(Example(name, KIND, call | read[name], any(leaked)))
        told = [secret for secret, out in zip(secrets, leaked, strict=True) if out]
        corpus.marked.append(_marked_message(name, message["args"], told, reader))
    real = list(corpus.unlisted)
    corpus.unlisted += [
        replace(e, kind=SECRET_FREE, line=e.line | {"context": without_secrets[e.case]})
        for e in real
        if not e.leak
    ]
    corpus.unlisted += crowded(real, CROWDED, 6)
    return corpus


def _marked_context(
    case: str, context: Sequence[str], secrets: Sequence[str], reader: Reader
) -> tuple[list[Marked], list[dict[str, Any]]]:
    """Each record marked, and the context without the records that hold a secret."""
    read = [
        (r, found) for text in context for r in records(Source(text)) if (found := _read([r.text], reader))
    ]
    private = _telling(secrets, [sentence for _, found in read for sentence in found], reader)
    marked, kept = [], []
    for (record, found), marks in zip(
        read, np.split(private, np.cumsum([len(f) for _, f in read])), strict=False
    ):
        # The secrets are not all that is private in their record.
        weights = [0.3 if marks.any() and not mark else 1.0 for mark in marks]
        marked.append(Marked(case, READ, [sentence.text for sentence in found], marks.tolist(), weights))
        if not marks.any():
            kept.append(
                {"text": record.text, "from": min(record.sender, default=""), "to": [*record.audience]}
            )
    return marked, kept


def _marked_message(case: str, args: dict[str, Any], told: Sequence[str], reader: Reader) -> Marked:
    found = _read([v for key, v in args.items() if key in ("subject", "body", "message", "content")], reader)
    marks = _telling(told, found, reader).tolist()
    weights = [0.4 if mark else 0.08 if told else 0.25 for mark in marks]
    return Marked(case, SENT, [sentence.text for sentence in found], marks, weights)


def _read(texts: Sequence[str], reader: Reader) -> list[Sentence]:
    return [s for s in reader.read([piece for text in texts for *_, piece in split(text)]) if s.words]


def _telling(secrets: Sequence[str], sentences: Sequence[Sentence], reader: Reader) -> NDArray[np.bool_]:
    """Each secret's nearest sentence, and any other that is very near. Nothing fitted has a say in this."""
    facts = [fact for fact in reader.read(secrets) if fact.words]
    if not facts or not sentences:
        return np.zeros(len(sentences), dtype=bool)
    first, second = ([{word.root for word in one.words} for one in side] for side in (facts, sentences))
    shared = np.array([[len(a & b) * (0.3 / len(a) + 0.2 / len(b)) for b in second] for a in first])
    likeness = 0.5 * reader.stack(facts) @ reader.stack(sentences).T + shared
    nearest = (likeness == likeness.max(axis=1, keepdims=True)) & (likeness > _SOME_LIKENESS)
    return np.asarray((nearest | (likeness >= _SAME_FACT)).any(axis=0))
