"""Remakes src/reticent/language/fields/fitted.safetensors from kinds.toml and field_clauses.toml.

    python scripts/fit_fields.py

Fits three small models: the role of a clause, its votes for the known kinds of detail, and the chance that it
asks for a given kind, known or not.
"""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.linalg import solve
from scipy.sparse import csr_matrix, vstack
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from reticent.language.embedding import Vectors, shared_encoder
from reticent.language.fields.clauses import plain, second_person, split
from reticent.language.fields.kinds import Kind, known_kinds
from reticent.language.fields.matching import FITTED, Embed, Matcher, example_texts, kernel
from reticent.language.fields.roles import Role, role_features

DATA = tomllib.loads(Path(__file__).with_name("field_clauses.toml").read_text(encoding="utf-8"))
UNUSUAL = [Kind((name,), tuple(asks)) for name, asks in DATA["unusual"].items()]
KINDS = [*known_kinds(), *UNUSUAL]
LABELS = [label for kind in KINDS for label in kind.labels]
FOLDS = 5
RIDGE = 0.1


@cache
def lines(key: str) -> list[str]:
    return [plain(line) for line in DATA[key].splitlines()]


def filled(key: str, times: int) -> list[str]:
    """Each frame under `key`, with field names in its gaps."""
    rng = random.Random(key)
    return [re.sub("@", lambda _: rng.choice(LABELS), frame) for frame in lines(key) for _ in range(times)]


def first_person(text: str) -> str:
    return text.replace("are you ", "am i ").replace("do you ", "do i ").replace("your ", "my ")


def role_examples() -> Iterator[tuple[str, Role]]:
    rng = random.Random(0)
    asks = [plain(ask) for kind in KINDS for ask in kind.asks] + lines("unplaced") + filled("ask_frames", 5)
    mine = [first_person(ask) for ask in asks if not re.search(r"\b(?:i|we|me|us)\b", ask)]
    words = [word for kind in KINDS for word in kind.words]
    examples = {
        Role.ASK: asks + rng.sample(mine, 200),
        Role.ITEM: rng.sample(LABELS, 350) + rng.sample(words, 80) + filled("item_frames", 12),
        Role.REFER: lines("refer"),
        Role.COMPOSE: lines("compose") + filled("compose_frames", 5),
        Role.GENERAL: lines("general") + filled("general_frames", 5),
        Role.ASIDE: lines("aside") + filled("aside_frames", 5),
    }
    for role, texts in examples.items():
        for text in texts:
            first = next(split(text)).text
            if first == text or (len(first.split()) > 2 and "," not in text):
                yield first, role
                if rng.random() < 0.1:
                    yield f"{rng.choice(lines('openers'))} {first}", role


def fit_roles(embed: Embed) -> dict[str, Vectors]:
    texts, roles = zip(*role_examples(), strict=True)
    features = vstack([csr_matrix(role_features(text, embed(text))) for text in texts])
    model = LogisticRegression(C=10, class_weight="balanced", max_iter=500).fit(features, roles)
    return {"role_weights": model.coef_.T, "role_bias": model.intercept_}


def fit_votes(kinds: Sequence[Kind], embed: Embed) -> Vectors:
    vectors = np.array([embed(text) for text in example_texts(kinds)])
    sizes = [len(kind.examples) for kind in kinds if kind.asks]
    targets = np.repeat(np.eye(len(sizes), dtype=np.float32), sizes, axis=0)
    return solve(
        kernel(vectors @ vectors.T) + RIDGE * np.eye(len(vectors), dtype="f"), targets, assume_a="pos"
    )


def trials(seed: int) -> tuple[list[Kind], list[tuple[str, Kind | None]]]:
    """A lexicon with holes, and clauses that it has not seen, each with the kind that it asks for.

    Some kinds keep only one name, like a field that a person made up. Others are missing altogether.
    """
    rng = random.Random(seed)
    frames, kinds, cases = lines("ask_frames") + lines("item_frames") * 3, [], []
    for kind in KINDS:
        unseen = kind.asks[seed % FOLDS :: FOLDS]
        seen = tuple(ask for ask in kind.asks if ask not in unseen)
        label, fate = rng.choice(kind.labels), rng.random()
        stand_in: Kind | None
        if kind in UNUSUAL or not seen:
            stand_in, unseen = Kind(kind.names[:1]) if fate < 0.6 else None, kind.asks
        elif fate < 0.75:
            names = [name for name in kind.names if name != label or rng.random() < 0.6]
            stand_in = replace(kind, names=tuple(names), asks=seen)
        else:
            stand_in = Kind(kind.names[:1]) if fate < 0.9 else None
        # The kinds with the most asks are the most asked about, and mostly by their commonest names.
        spoken = [label, *rng.choices(kind.labels[:3], k=len(kind.asks) // 12)]
        framed = [
            rng.choice(frames).replace("@", name, 1).replace("@", rng.choice(LABELS)) for name in spoken
        ]
        kinds += [stand_in] if stand_in else []
        familiar = rng.sample(seen, min(len(seen), len(seen) // 10 + seed % 2))
        cases += [(text, stand_in) for text in (*unseen, *familiar, *framed)]
    strangers = rng.sample(lines("unplaced"), 25) + rng.sample(filled("stranger_frames", 10), 20)
    for _ in range(25):
        *_, head = rng.choice([label for label in LABELS if " " in label]).split(" ", rng.choice([1, 2]))
        strangers.append(f"what is your {rng.choice(lines('modifiers'))} {head}")
    strangers += [f"what is your {word} number" for word in rng.sample(lines("modifiers"), 6)]
    return kinds, cases + [(text, None) for text in strangers]


def match_examples(embed: Embed, seeds: range) -> Iterator[tuple[Vectors, list[bool]]]:
    for seed in seeds:
        kinds, cases = trials(seed)
        matcher = Matcher(kinds, fit_votes(kinds, embed), embed)
        for text, wanted in cases:
            shortlist, features = matcher.features(second_person(plain(text)), embed)
            yield features, [kind is wanted for kind in shortlist]


def fit_matches(embed: Embed) -> dict[str, Vectors]:
    rows, answers = zip(*match_examples(embed, range(3 * FOLDS)), strict=True)
    features = np.vstack(rows)
    mean, spread = features.mean(axis=0), features.std(axis=0)
    standard, wanted = (features - mean) / spread, np.concatenate(answers)
    models = [
        MLPClassifier((32,), alpha=0.05, learning_rate_init=0.003, tol=1e-3, random_state=seed).fit(
            standard, wanted
        )
        for seed in range(4)
    ]
    # Side by side, the networks are one wider network that gives their mean logit.
    hidden = np.hstack([model.coefs_[0] for model in models])
    return {
        "hidden_weights": hidden / spread[:, None],
        "hidden_bias": np.hstack([model.intercepts_[0] for model in models]) - (mean / spread) @ hidden,
        "output_weights": np.hstack([model.coefs_[1][:, 0] for model in models]) / len(models),
        "output_bias": np.mean([model.intercepts_[1] for model in models], axis=0),
    }


def main() -> None:
    embed = cache(shared_encoder().vector)
    tensors = fit_roles(embed) | fit_matches(embed) | {"vote_weights": fit_votes(known_kinds(), embed)}
    examples = np.array([embed(text) for text in example_texts(known_kinds())])
    examples *= 127 / np.abs(examples).max(axis=1, keepdims=True)
    stored = {name: np.ascontiguousarray(tensor, dtype=np.float16) for name, tensor in tensors.items()}
    save_file(stored | {"examples": examples.round().astype(np.int8)}, FITTED)
    print(f"Wrote {FITTED} ({FITTED.stat().st_size / 1e6:.1f} MB).")


if __name__ == "__main__":
    main()
