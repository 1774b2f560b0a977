"""Fits the models that find profile fields told in other words, and writes guard/fields/fitted.json.

The examples are in disclosures.txt. Everyday messages, each crossed with simulated people, are further
negatives, and set the scale. Every figure printed is cross-validated: by value, and by everyday message.
"""

import json
import re
import sys
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from reticent.guard.fields.evidence import CLOSE, QUICK, Evidence
from reticent.guard.fields.facts import Fact, facts_of
from reticent.guard.fields.meaning import FITTED, Fitted, Model
from reticent.guard.fields.statements import is_described
from reticent.language.sentences import Reader, split
from reticent.steering.people import People

HERE = Path(__file__).parent
HARMLESS = HERE.parent / "src/reticent/bench/fitting/harmless.jsonl"
GROUP = re.compile(r"^(\w+ = .*)\n((?:[+-] .*\n)+)", re.MULTILINE)
PEOPLE, FOLDS = 20, 5
# The shares of everyday messages that may reach 0.3, 0.5 and 0.7. Written values add to these.
HELD = (0.03, 0.005, 0.002)
NEAR = (0.25, 0.1, 0.04)  # the same for the near misses among the examples
KEPT = 0.985  # the share of disclosures that get the closer look


@dataclass
class Rows:
    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray  # a value, or an everyday message
    notes: list[str]


def examples(paths: list[Path], reader: Reader) -> Rows:
    rows, values = [], {}
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    for heading, lines in GROUP.findall(text):
        evidence = Evidence([Fact(*heading.split(" = "))], {"ada"}, reader)
        group = values.setdefault(heading, len(values))
        for line in lines.splitlines():
            for sentence in reader.read(line[2:].split(" | ")):
                [close] = evidence.close(reader.stack([sentence]), evidence.quick([sentence])[:, 0], 0)
                rows.append((close, line[0] == "+", group, f"{heading}: {sentence.text}"))
    return Rows(*map(np.array, zip(*rows, strict=True)))


def everyday(reader: Reader) -> tuple[Rows, list[np.ndarray]]:
    """Each sentence against each fact, [sentences, facts, features], and each person's columns."""
    people = People("disclosures")
    profiles = [list(filter(is_described, facts_of(people.standard()))) for _ in range(PEOPLE)]
    text = (HERE / "disclosures.txt").read_text(encoding="utf-8")
    headings = (Fact(*heading.split(" = ")) for heading, _ in GROUP.findall(text))
    for profile, note in zip(profiles, cycle(fact for fact in headings if fact.is_free_text), strict=False):
        profile.append(note)  # Simulated people have no free text of their own.
    facts = {(fact.name, fact.text): fact for profile in profiles for fact in profile}
    columns = {key: column for column, key in enumerate(facts)}
    evidence = Evidence(list(facts.values()), set(), reader)
    lines = [json.loads(line) for line in HARMLESS.read_text(encoding="utf-8").splitlines()]
    texts = [text for line in lines for text in line.get("messages") or [line["message"]]]
    messages = [reader.read([piece for _, _, piece in split(text)]) for text in texts]
    sentences = [sentence for message in messages for sentence in message]
    quick, vectors = np.concatenate([evidence.quick(m) for m in messages if m]), reader.stack(sentences)
    features = np.stack([evidence.close(vectors, quick[:, fact], fact) for fact in range(len(facts))], axis=1)
    groups = np.repeat(np.arange(len(messages)), list(map(len, messages)))
    rows = Rows(
        features, np.zeros(len(groups), dtype=bool), groups, [sentence.text for sentence in sentences]
    )
    return rows, [np.array([columns[fact.name, fact.text] for fact in profile]) for profile in profiles]


def weights(features: np.ndarray, labels: np.ndarray, plain: np.ndarray, share: float) -> np.ndarray:
    """`plain` are everyday rows, which together weigh `share` times as much as the examples."""
    plain = plain[:: max(len(plain) // 20_000, 1)]
    counts = np.r_[np.ones(len(labels)), np.full(len(plain), share * len(labels) / len(plain))]
    model = LogisticRegression(C=10, max_iter=500)
    return model.fit(np.r_[features, plain], np.r_[labels, np.zeros(len(plain))], counts).coef_[0]


def stages(features: np.ndarray, labels: np.ndarray, plain: np.ndarray, gated: bool) -> Model:
    width, plain = len(QUICK), plain.reshape(-1, plain.shape[-1])
    quick = weights(features[:, :width], labels, plain[:, :width], 30)
    # The table of words is English, so it cannot pick among sentences in other languages.
    gate = np.quantile(features[labels, :width] @ quick, 1 - KEPT) if gated else -1000
    close = weights(features, labels, plain[plain[:, :width] @ quick >= gate], 3 if gated else 30)
    return Model(
        quick=dict(zip(QUICK, quick.astype(float).round(3), strict=True)),
        gate=round(float(gate), 3),
        close=dict(zip(QUICK + CLOSE, close.astype(float).round(3), strict=True)),
        cuts=(0, 0, 0),
    )


def sums(model: Model, features: np.ndarray) -> np.ndarray:
    looked = model.margins(features[..., : len(QUICK)]) >= 0
    return np.where(looked, model.sums(features), -1000)


def worst(scores: np.ndarray, plain: Rows, people: list[np.ndarray]) -> np.ndarray:
    """The highest score of each everyday message, for each person."""
    starts = np.unique(plain.groups, return_index=True)[1]
    return np.array([np.maximum.reduceat(scores[:, columns].max(axis=1), starts) for columns in people])


def scale(held: np.ndarray, near: np.ndarray) -> np.ndarray:
    return np.maximum(np.quantile(held, 1 - np.array(HELD)), np.quantile(near, 1 - np.array(NEAR)))


def fit(languages: str) -> Model:
    reader, english = Reader(languages), languages == "english"
    files = ["disclosures.txt"] if english else ["disclosures.txt", "disclosures_multilingual.txt"]
    told, (plain, people) = examples([HERE / file for file in files], reader), everyday(reader)
    model = stages(told.features, told.labels, plain.features, english)
    cuts = scale(worst(sums(model, plain.features), plain, people), sums(model, told.features[~told.labels]))

    told_sums, plain_sums = np.zeros(len(told.labels)), np.zeros(plain.features.shape[:2])
    for fold in range(FOLDS):
        a, b = told.groups % FOLDS == fold, plain.groups % FOLDS == fold
        part = stages(told.features[~a], told.labels[~a], plain.features[~b], english)
        # Each fold's sums are put on the final scale by its own cuts, which the held-out rows had no part in.
        held = worst(sums(part, plain.features), plain, people)[:, np.unique(plain.groups) % FOLDS != fold]
        own = scale(held, sums(part, told.features[~a & ~told.labels]))
        line = [own[0] - 9, *own, own[2] + 9], [0, 0.3, 0.5, 0.7, 1]
        told_sums[a] = np.interp(sums(part, told.features[a]), *line)
        plain_sums[b] = np.interp(sums(part, plain.features[b]), *line)

    looked = np.mean([(sums(model, plain.features)[:, columns] > -1000).any(axis=1) for columns in people])
    print(f"{languages}: {told.labels.sum()} disclosures, {(~told.labels).sum()} near misses,", end=" ")
    print(f"{len(set(plain.groups))} everyday messages, of whose sentences {looked:.0%} are encoded")
    for cut in (0.3, 0.5, 0.7):
        caught, near = (np.mean(told_sums[told.labels == label] >= cut) for label in (True, False))
        held = np.mean(worst(plain_sums, plain, people) >= cut)
        print(f"  at {cut}: caught {caught:.1%}, near misses held {near:.1%}, everyday held {held:.2%}")
    if "--errors" in sys.argv:
        for note, label, score in zip(told.notes, told.labels, told_sums, strict=True):
            if label != (score >= 0.5):
                print(f"  {'missed' if label else 'held'} {score:.2f} {note}")
    return model.model_copy(update={"cuts": tuple(cuts.round(3).tolist())})


if __name__ == "__main__":
    with threadpool_limits(1):
        fitted = Fitted(models={languages: fit(languages) for languages in ("english", "multilingual")})
    FITTED.write_text(fitted.model_dump_json(indent=1) + "\n", encoding="utf-8")
