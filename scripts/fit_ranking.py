"""Remakes src/reticent/language/fields/ranking.safetensors from the examples in field_examples.py.

    python scripts/fit_ranking.py

Fits small models of whether a text asks for a detail, whether for several, and which of a profile's names
holds it. The last sees each example against new simulated profiles, some of which lack the field.
"""

import random
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from field_examples import SEVERAL, Example, Topic, examples, labels, topics
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix, vstack
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch.nn import functional

from reticent.language.embedding import WIDTH, Vectors, shared_encoder
from reticent.language.fields.kinds import stems
from reticent.language.fields.matching import Embed
from reticent.language.fields.ranking import BUCKETS, RANKING, buckets, label, request_features
from reticent.policy.builtin import STANDARD_FIELDS

HIDDEN, ROOT_WIDTH, MAX_ROOTS = 512, 32, 16
EPOCHS, BATCH, RATE = 14, 256, 3e-3
DROPOUT, NOISE = 0.3, 0.03
# How well a field answers a question. Where one is loosely right, so is finding nothing.
EXACT, COVERING, LOOSE = 3, 2, 1


def fit_requests(cases: Sequence[Example], embed: Embed) -> dict[str, Vectors]:
    features = vstack([csr_matrix(request_features(c.text, embed(c.text), c.queried)) for c in cases])
    model = LogisticRegression(C=3, class_weight="balanced", solver="liblinear", tol=0.01, random_state=0)
    fitted = [clone(model).fit(features, column) for column in _roles(cases).T]
    return {
        "request_weights": np.array([one.coef_[0] for one in fitted]).T,
        "request_bias": np.concatenate([one.intercept_ for one in fitted]),
    }


def _roles(cases: Sequence[Example]) -> Vectors:
    """[cases, 2]: whether it asks for a detail, and whether it speaks of several."""
    return np.array([[case.request, case.topic == SEVERAL] for case in cases], dtype=np.float32)


class Texts:
    """Texts as the network takes them."""

    def __init__(self, texts: Sequence[str], embed: Embed) -> None:
        self.vectors = torch.tensor(np.array([embed(text) for text in texts]))
        self.roots = torch.tensor([(buckets(text) + [BUCKETS] * MAX_ROOTS)[:MAX_ROOTS] for text in texts])


class Network(nn.Module):
    """The trainable twin of ranking.Network, which explains the weights."""

    def __init__(self) -> None:
        super().__init__()
        self.root_vectors = nn.Parameter(torch.zeros(BUCKETS + 1, ROOT_WIDTH))
        self.hidden_weights = nn.Parameter(0.1 * torch.randn(WIDTH + ROOT_WIDTH, HIDDEN))
        self.hidden_bias = nn.Parameter(torch.zeros(2, HIDDEN))
        self.output_weights = nn.Parameter(torch.zeros(HIDDEN, WIDTH))
        self.evidence_weights = nn.Parameter(torch.tensor([12.0, 4.0, 1.5]))
        self.none_weights = nn.Parameter(torch.zeros(HIDDEN))
        self.none_bias = nn.Parameter(torch.tensor([6.0]))
        self.request_head = nn.Parameter(torch.zeros(HIDDEN + 2, 2))

    def move(self, texts: Texts, rows: Tensor, is_name: bool) -> tuple[Tensor, Tensor]:
        vectors = texts.vectors[rows] + NOISE * torch.randn(len(rows), WIDTH)
        kept = (texts.roots[rows] < BUCKETS) & (torch.rand(len(rows), MAX_ROOTS) > DROPOUT)
        weights = kept / kept.sum(dim=1, keepdim=True).clamp(min=1) ** 0.5
        roots = functional.embedding_bag(
            texts.roots[rows], self.root_vectors, mode="sum", per_sample_weights=weights
        )
        hidden = torch.cat([vectors, roots], dim=1) @ self.hidden_weights + self.hidden_bias[int(is_name)]
        hidden = hidden.relu() * (torch.rand(hidden.shape) > DROPOUT) / (1 - DROPOUT)
        return functional.normalize(texts.vectors[rows] + hidden @ self.output_weights), hidden


def fits(known: dict[str, Topic], names: Sequence[str]) -> Tensor:
    """[topics + 1, names]: how well each name answers for each topic. The last row is for no topic."""
    rows, columns = {key: at for at, key in enumerate(known)}, {name: at for at, name in enumerate(names)}
    table = np.zeros((len(known) + 1, len(names)), dtype=np.int8)
    own = {key: [columns[name] for name in labels(key, topic)] for key, topic in known.items()}
    pairs = [(key, part) for key, topic in known.items() for part in topic.covers if part in known]
    for key, part in pairs:
        table[rows[key], own[part]] = LOOSE
    for key, part in pairs:
        table[rows[part], own[key]] = COVERING
    for key in known:
        table[rows[key], own[key]] = EXACT
    return torch.tensor(table)


def profiles(fit: Tensor) -> Tensor:
    """For each question, which names its profile has. The first columns are the standard fields."""
    questions, names = fit.shape
    has = torch.rand(questions, names) < torch.randint(4, 30, (questions, 1)) / names
    has &= fit < EXACT
    for level, chance in ((EXACT, 0.7), (COVERING, 0.5)):
        best = ((fit == level) * torch.rand(fit.shape)).max(dim=1)
        has[torch.arange(questions), best.indices] |= (best.values > 0) & (torch.rand(questions) < chance)
    has[torch.rand(questions) < 0.3] = torch.arange(names) < len(STANDARD_FIELDS)
    return has


def losses(scores: Tensor, none: Tensor, fit: Tensor) -> Tensor:
    has = profiles(fit)
    best = (fit * has).max(dim=1, keepdim=True).values
    right = torch.cat([has & (fit == best) & (best > 0), best <= LOOSE], dim=1)
    scores = torch.cat([scores.masked_fill(~has, -1e4), none[:, None]], dim=1)
    return scores.logsumexp(dim=1) - scores.masked_fill(~right, -1e4).logsumexp(dim=1)


def fit_network(cases: Sequence[Example], embed: Embed) -> dict[str, Vectors]:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # Tiny gradients would otherwise slow each product a hundredfold.
    known = topics()
    every = (name for key, topic in known.items() for name in labels(key, topic))
    names = list(dict.fromkeys([*map(label, STANDARD_FIELDS), *every]))
    ranked = torch.tensor([case.topic is None or (case.request and case.topic in known) for case in cases])
    requests = torch.tensor(_roles(cases))
    marks = torch.tensor([[float(case.queried), 1.0] for case in cases])
    fit = fits(known, names)
    rng, exact = random.Random(0), [(row == EXACT).nonzero().flatten().tolist() for row in fit]
    topic_rows = torch.tensor(
        [[*known, None].index(case.topic if case.topic in known else None) for case in cases]
    )
    asked, named = Texts([case.text for case in cases], embed), Texts(names, embed)
    shared = _shared_roots([case.text for case in cases], names)

    network = Network()
    decayed = [network.root_vectors, network.hidden_weights, network.output_weights]
    others = [weights for weights in network.parameters() if all(weights is not other for other in decayed)]
    optimiser = torch.optim.AdamW([{"params": decayed, "weight_decay": 0.1}, {"params": others}], fused=True)
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(cases)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=len(batches), pct_start=0.1)
    for rows in batches:
        # Two names for each topic in the batch, so that all topics are as common among the wrong names.
        drawn = [rng.choices(exact[row], k=2) for row in topic_rows[rows].unique().tolist() if exact[row]]
        columns = torch.tensor(sorted(set(range(len(STANDARD_FIELDS))).union(*drawn)))
        questions, hidden = network.move(asked, rows, is_name=False)
        evidence = [
            questions @ network.move(named, columns, is_name=True)[0].T,
            asked.vectors[rows] @ named.vectors[columns].T,
            torch.tensor(shared[rows.numpy()][:, columns.numpy()].toarray()),
        ]
        scores = torch.tensordot(network.evidence_weights, torch.stack(evidence), dims=1)
        none = hidden @ network.none_weights + network.none_bias
        wrong_name = losses(scores, none, fit[:, columns][topic_rows[rows]])[ranked[rows]].mean()
        wrong_role = functional.binary_cross_entropy_with_logits(
            torch.cat([hidden, marks[rows]], dim=1) @ network.request_head,
            requests[rows],
            pos_weight=1 / requests.mean(dim=0) - 1,
        )
        optimiser.zero_grad()
        torch.autograd.backward(wrong_name + 3 * wrong_role)
        optimiser.step()
        schedule.step()
    return {name: weights.detach().numpy() for name, weights in network.named_parameters()}


def _shared_roots(texts: Sequence[str], names: Sequence[str]) -> csr_matrix:
    """[texts, names]: the share of the name's roots that the text has."""
    counter = CountVectorizer(analyzer=stems, dtype=np.float32)
    shares = normalize(counter.fit_transform(names), norm="l1")
    return csr_matrix(counter.transform(texts) @ shares.T)


def main() -> None:
    embed = cache(shared_encoder().vector)
    cases = list(dict.fromkeys(examples()))
    tensors = fit_requests(cases, embed) | fit_network(cases, embed)
    save_file({name: np.ascontiguousarray(t, dtype=np.float16) for name, t in tensors.items()}, RANKING)
    print(f"Wrote {RANKING} ({RANKING.stat().st_size / 1e6:.1f} MB).")


if __name__ == "__main__":
    main()
