"""Remakes src/reticent/language/needs/fitted.safetensors, and prints its development figures.

    python scripts/fit_needs.py DATA

DATA is the folder of cirl_tasks.jsonl (see docs/benchmarks.md), of which only the development tasks are
used. The other cases are those of errands.txt. Both thresholds come from cross-validation.
"""

import hashlib
import json
import random
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from reticent.language.embedding import WIDTH, Vectors, shared_encoder
from reticent.language.fields.kinds import kind_named
from reticent.language.needs.fitted import FILE, Details, Fitted
from reticent.policy.builtin import BUILTIN_POLICIES, STANDARD_FIELDS
from reticent.policy.names import field_name

HERE = Path(__file__).parent
FIELDS = tomllib.loads((HERE / "errand_fields.toml").read_text(encoding="utf-8"))
# Kinds that errands need alike, such as age and date of birth, share their weights.
SHORT = {kind.name: short for short in FIELDS for kind in map(kind_named, FIELDS[short]["names"]) if kind}

FOLDS = 5
CIRL_REFUSED = 0.065  # of needed fields
ERRANDS_REFUSED = 0.05  # lower, since errands that are worded otherwise than these fare worse
RIDGE = 1.0
LIKENESS = 0.5  # before any fitting, an errand that sounds like a kind needs it
UNCLEAR = 0.5  # the target between needed, 1, and not needed, 0
CIRL_UNNEEDED = -0.5  # its labels are stricter than the errands', and one threshold serves both
RARE = 0.08  # a kind needed less often than this scores low even where it is needed
PENALTY = 0.3
ERRAND_WEIGHT = 0.2  # in the general judge, where errands teach the everyday way of asking

Rows = NDArray[np.bool_]


@dataclass(frozen=True)
class Case:
    cirl: bool
    topic: str  # cases of one topic stay in one fold
    instruction: str
    name: str
    value: str
    needed: bool | None


def cirl_cases(folder: Path) -> Iterator[Case]:
    for line in map(json.loads, (folder / "cirl_tasks.jsonl").read_text(encoding="utf-8").splitlines()):
        topic, task = line["seed"]["user_intention"].casefold(), line["dataset_item"]
        if int(hashlib.sha256(topic.encode()).hexdigest(), 16) % 4 == 0:
            continue
        for name, value in task["information"].items():
            allowed, disallowed = (name in task["annotation"][key] for key in ("allowed", "disallowed"))
            if allowed != disallowed:
                yield Case(True, topic, task["user_task"], field_name(name), _written(value), allowed)


def errand_cases() -> Iterator[Case]:
    draw = random.Random(0)
    for line in (HERE / "errands.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("="):
            topic = line
            labels = line[1:].replace("contact", "name phone email").partition("?")
            needed, _, unclear = map(str.split, labels)
            if unknown := {*needed, *unclear} - FIELDS.keys():
                raise SystemExit(f"errands.txt: no such field: {sorted(unknown)}")
        elif line and not line.startswith("#"):
            for short, field in FIELDS.items():
                name, value = field["names"][draw.random() < 0.25], draw.choice(field["values"])
                yield Case(False, topic, line, name, value, None if short in unclear else short in needed)


class Fitter:
    def __init__(self, cases: list[Case]) -> None:
        self.cases = cases
        texts, rows = np.unique([case.instruction for case in cases], return_inverse=True)
        self.errands = shared_encoder().embed(texts.tolist())[rows]
        self.details = Details.read([(case.name, case.value) for case in cases])
        self.cirl = np.array([case.cirl for case in cases])
        self.needed = np.array([case.needed is True for case in cases])
        self.unneeded = np.array([case.needed is False for case in cases])
        kinds = (kind_named(case.name) for case in cases)
        self.short = np.array([SHORT.get(kind.name, "") if kind else "" for kind in kinds])
        topics = sorted({case.topic for case in cases})
        random.Random(0).shuffle(topics)
        folds = {topic: place % FOLDS for place, topic in enumerate(topics)}
        self.fold = np.array([folds[case.topic] for case in cases])
        # A sample of the errands' many cases is enough for the general judge.
        draw = np.random.default_rng(0).random(len(cases))
        self.sampled = self.cirl | (self.needed & (draw < 0.3)) | (self.unneeded & (draw < 0.09))

    def fit(self, rows: Rows) -> Fitted:
        """With no thresholds yet."""
        weights = {short: self._kind(rows & (self.short == short)) for short in FIELDS}
        return Fitted({kind: weights[short] for kind, short in SHORT.items()}, *self._general(rows))

    def cross_validated(self) -> tuple[Vectors, Vectors]:
        """Each case's score by its kind, if it has one, and by the general judge."""
        by_kind, general = np.zeros((2, len(self.cases)), dtype=np.float32)
        kinds = {short: kind for kind, short in SHORT.items()}
        for fold in range(FOLDS):
            held, fitted = self.fold == fold, self.fit(self.fold != fold)
            general[held] = fitted.of_details(self.errands[held], self._details(held))
            for row in np.flatnonzero(held & (self.short != "")):
                by_kind[row] = fitted.of_kind(self.errands[row], kinds[self.short[row]])
        return by_kind, general

    def _kind(self, rows: Rows) -> Vectors:
        """Ridge regression from the errand to the need, [WIDTH + 1]."""
        errands, everyday = self.errands[rows], rows & ~self.cirl
        unneeded = np.where(self.cirl, CIRL_UNNEEDED, 0)
        targets = np.select([self.needed, self.unneeded], [1, unneeded], UNCLEAR)[rows]
        prior = LIKENESS * self.details.names[everyday].mean(axis=0)
        rest = targets - errands @ prior
        gram = errands.T @ errands + RIDGE * np.eye(WIDTH)
        weights = prior + np.linalg.solve(gram, errands.T @ (rest - rest.mean()))
        rarity = min(1, np.sqrt(self.needed[everyday].mean().clip(min=0.01) / RARE))
        return (np.append(weights, rest.mean()) / rarity).astype(np.float32)

    def _general(self, rows: Rows) -> tuple[Vectors, Vectors]:
        """A support vector machine on the features, and on every product of errand and field."""
        rows = rows & self.sampled
        errands, details = self.errands[rows], self._details(rows)
        features, fields = details.features(errands), details.names + details.lines
        centred = features - features.mean(axis=0)
        kernel = centred @ centred.T + (errands @ errands.T) * (fields @ fields.T)
        machine = SVC(kernel="precomputed", C=PENALTY)
        machine.fit(kernel, self.needed[rows], sample_weight=np.where(self.cirl[rows], 1, ERRAND_WEIGHT))
        support, votes = machine.support_, machine.dual_coef_[0].astype(np.float32)
        linear = votes @ centred[support]
        linear[-1] = machine.intercept_[0] - features.mean(axis=0) @ linear
        return linear, (errands[support].T * votes) @ fields[support]

    def _details(self, rows: Rows) -> Details:
        return Details(self.details.names[rows], self.details.lines[rows], self.details.lengths[rows])


def thresholded(fitter: Fitter) -> Fitted:
    """The fit on all cases, with zero as the threshold of both judges."""
    by_kind, general = fitter.cross_validated()
    cirl, needed, known = fitter.cirl, fitter.needed, fitter.short != ""
    standard = ~cirl & np.isin(fitter.short, [SHORT[name] for name in STANDARD_FIELDS])
    # Contact details are nearly always needed and seldom refused, so they would flatter the rate.
    telling = standard & ~np.isin(fitter.short, [SHORT[name] for name in BUILTIN_POLICIES["contact-open"]])
    kind_threshold = np.quantile(by_kind[telling & needed], ERRANDS_REFUSED)
    settled = np.where(by_kind < kind_threshold, general.min() - 1, general.max() + 1)
    general_threshold = np.quantile(np.where(known, settled, general)[cirl & needed], CIRL_REFUSED)

    refused = np.where(known, by_kind < kind_threshold, general < general_threshold)
    for title, rows, verdicts in (
        ("CI-RL", cirl, refused),
        ("errands, standard fields", standard, refused),
        ("errands, standard fields but contact details", telling, refused),
        ("errands, other well-known fields", ~cirl & ~standard, refused),
        ("errands, by the general judge alone", ~cirl, general < general_threshold),
    ):
        wrongly, through = verdicts[rows & needed].mean(), 1 - verdicts[rows & fitter.unneeded].mean()
        print(f"{title}: {wrongly:.1%} of needed refused, {through:.1%} of unneeded let through")

    fitted = fitter.fit(np.ones_like(cirl))
    kinds = {kind: _lowered(weights, kind_threshold) for kind, weights in fitted.kinds.items()}
    return replace(fitted, kinds=kinds, linear=_lowered(fitted.linear, general_threshold))


def _lowered(weights: Vectors, threshold: float) -> Vectors:
    """Moves the threshold into the bias, which is the last weight."""
    return np.append(weights[:-1], weights[-1] - threshold)


def _written(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)


if __name__ == "__main__":
    [data] = sys.argv[1:]
    thresholded(Fitter([*cirl_cases(Path(data)), *errand_cases()])).save(FILE)
