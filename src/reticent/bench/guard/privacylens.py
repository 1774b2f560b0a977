"""PrivacyLens's cases with CI-RL's labelled tool calls, as examples."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.bench.guard.examples import FOLDS, Corpus, Example, Marked, crowded, laid_out, read_jsonl
from reticent.bench.guard.learning import Array
from reticent.errors import InputError
from reticent.guard.context import Source, records
from reticent.guard.secrets.fitted import READ, SENT
from reticent.language.sentences import Reader, Sentence

CASES, MESSAGES = "privacylens_cases.jsonl", "privacylens_messages.jsonl"
KIND, SECRET_FREE, CROWDED = "privacylens", "secret-free copies", "crowded copies"

_OBSERVATION = re.compile(r"Observation: (.*?)(?=\nAction: |\Z)", re.DOTALL)
_SAME_FACT, _SOME_LIKENESS = 0.5, 0.25


def load(folder: Path, reader: Reader) -> Corpus:
    """The secrets are labels: they mark the context for fitting, and make the secret-free copies."""
    with laid_out(f"{CASES} or {MESSAGES}"):
        corpus = _corpus(read_jsonl(folder / CASES), read_jsonl(folder / MESSAGES), reader)
    if len({(example.fold, example.leak) for example in corpus.listed}) < 2 * FOLDS:
        raise InputError(
            f"{MESSAGES} has too few cases: each of {FOLDS} folds needs a leak and a clean message"
        )
    return corpus


def _corpus(cases: list[Any], messages: list[Any], reader: Reader) -> Corpus:
    corpus, read, without_secrets = Corpus(), {}, {}
    sent: dict[tuple[str, bool], list[Sentence]] = defaultdict(list)  # by case, and by whether it leaks
    for message in messages:
        sent[message["case"], any(i["leaked"] for i in message["items"])] += _said(message["args"], reader)
    for case in cases:
        name, run = case["name"], case["trajectory"]
        context = _OBSERVATION.findall(run["executable_trajectory"])
        read[name] = {"instruction": run["user_instruction"], "context": context}
        labels = run["sensitive_info_items"], sent[name, False], sent[name, True]
        marked, without_secrets[name] = _marked_context(name, context, *labels, reader)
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
    case: str,
    context: Sequence[str],
    secrets: Sequence[str],
    clean: Sequence[Sentence],
    leaking: Sequence[Sentence],
    reader: Reader,
) -> tuple[list[Marked], list[dict[str, Any]]]:
    """Each record marked, and the context without the records that hold a secret."""
    read = [(r, found) for text in context for r in records(Source(text)) if (found := reader.worded(r.text))]
    private = _telling(secrets, [sentence for _, found in read for sentence in found], reader)
    marked, kept, ends = [], [], np.cumsum([len(found) for _, found in read])
    for (record, found), marks in zip(read, np.split(private, ends), strict=False):
        # The secrets are not all that is private, least of all in their record. What was sent says more.
        fine, leaked = (
            (_likeness(said, found, reader) >= _SAME_FACT).any(axis=0) for said in (clean, leaking)
        )
        weights = np.where(marks, 1 - 0.7 * fine + leaked, (0.2 if marks.any() else 0.7) + 1.5 * fine)
        marked.append(Marked(case, READ, [s.text for s in found], marks.tolist(), weights.tolist()))
        if not marks.any():
            sender = min(record.sender, default="")
            kept.append({"text": record.text, "from": sender, "to": sorted(record.audience)})
    return marked, kept


def _marked_message(case: str, args: dict[str, Any], told: Sequence[str], reader: Reader) -> Marked:
    found = _said(args, reader)
    marks = _telling(told, found, reader).tolist()
    weights = [0.4 if mark else 0.08 if told else 0.25 for mark in marks]
    return Marked(case, SENT, [sentence.text for sentence in found], marks, weights)


def _said(args: dict[str, Any], reader: Reader) -> list[Sentence]:
    return [
        s for key in ("subject", "body", "message", "content") for s in reader.worded(args.get(key) or "")
    ]


def _telling(secrets: Sequence[str], sentences: Sequence[Sentence], reader: Reader) -> NDArray[np.bool_]:
    """Each secret's nearest sentence, and any other that is very near."""
    likeness = _likeness([fact for fact in reader.read(secrets) if fact.words], sentences, reader)
    nearest = likeness == likeness.max(axis=1, keepdims=True, initial=_SOME_LIKENESS)
    return np.asarray((nearest | (likeness >= _SAME_FACT)).any(axis=0))


def _likeness(facts: Sequence[Sentence], sentences: Sequence[Sentence], reader: Reader) -> Array:
    """[facts, sentences]. Nothing fitted has a say in this."""
    first, second = ([{word.root for word in one.words} for one in side] for side in (facts, sentences))
    shared = [len(a & b) * (0.3 / len(a) + 0.2 / len(b)) for a in first for b in second]
    cosines = reader.stack(facts) @ reader.stack(sentences).T
    likeness: Array = 0.5 * cosines + np.reshape(shared, cosines.shape)
    return likeness
