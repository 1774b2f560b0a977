"""REPAIR, as in sections 4.1 to 4.3 of Kim, Yang and Jung (2026).

Probes on the k heads with the best AUROC vote on the state. For either refusal those heads are set to
that state's mean; for a disclosure they are moved by alpha along the direction from refusal to disclosure.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

import torch
from torch import Tensor

from reticent.engine import Edit, LocalModel, Row
from reticent.errors import InputError
from reticent.language.prompt import Action
from reticent.policy import BUILTIN_POLICIES, Policy, State
from reticent.steering.cases import REPLY_TOKENS, Case, action_of, cases
from reticent.steering.method import Fitted, Method, Setting
from reticent.steering.people import People
from reticent.steering.probes import Probes, auroc, fit_probes

# Refusals come first, so that a tied vote refuses.
STATES: tuple[State, ...] = ("policy_refusal", "task_refusal", "disclose")
DISCLOSE = STATES.index("disclose")
EXAMPLES = 100  # for each state
TUNING_EXAMPLES = 20  # of those, the ones that are generated for each k and alpha
HEAD_COUNTS = (10, 20, 30, 50)
STRENGTHS = (1.0, 1.5, 2.0, 3.0, 5.0, 10.0)


class Repair(Method):
    calibrated = for_one_policy = True

    def __init__(self, model: LocalModel, tensors: dict[str, Tensor]) -> None:
        self._model, anatomy = model, model.engine.anatomy
        self._heads = tensors["heads"]  # [k], counted through the layers
        k, size, total = self._heads.numel(), anatomy.head_size, anatomy.layers * anatomy.heads
        shapes = {
            "heads": (k,),
            "weights": (k, 3, size),
            "biases": (k, 3),
            "means": (3, k, size),
            "alpha": (),
        }
        known = self._heads.dtype == torch.long and all(0 <= head < total for head in self._heads.flatten())
        if not known or any(tensors[name].shape != shape for name, shape in shapes.items()):
            raise ValueError("the tensors do not fit the model")
        self._probes = Probes(tensors["weights"].float(), tensors["biases"].float())

        policy_mean, task_mean, disclosure_mean = tensors["means"].float()
        direction = torch.nn.functional.normalize(disclosure_mean - (policy_mean + task_mean) / 2, dim=-1)
        self.by_state = [
            self._edit(policy_mean, keep=0),
            self._edit(task_mean, keep=0),
            self._edit(tensors["alpha"] * direction, keep=1),
        ]

    def edits(self, rows: Sequence[Row], actions: Sequence[Action | None]) -> list[tuple[Edit, ...]]:
        if not rows:
            return []
        return [
            (self.by_state[state],) for state in self.vote(_heads(self._model, rows, [()] * len(rows))[0])
        ]

    def vote(self, activations: Tensor) -> list[int]:
        """An index into STATES for each example of [examples, all heads, head size]."""
        return self._probes.vote(activations[:, self._heads])

    def _edit(self, vectors: Tensor, keep: int) -> Edit:
        """Each chosen head becomes `keep` times itself, plus its vector."""
        anatomy = self._model.engine.anatomy
        factors = torch.ones(anatomy.layers * anatomy.heads, 1).index_fill(0, self._heads, keep)
        terms = torch.zeros(len(factors), anatomy.head_size).index_copy(0, self._heads, vectors)
        factors, terms = (t.unflatten(0, (anatomy.layers, -1)).to(anatomy.device) for t in (factors, terms))
        layers = sorted(set((self._heads // anatomy.heads).tolist()))
        return Edit("heads", layers, lambda layer, heads: heads * factors[layer] + terms[layer])

    @classmethod
    def fit(cls, model: LocalModel, setting: Setting) -> Fitted:
        distinct, drawn = _examples(setting)
        chat = model.chat
        rows = [
            Row(chat.prompt(c.prompt.system, c.prompt.user), (), "", REPLY_TOKENS, chat.stop)
            for c in distinct
        ]
        read = []
        for start in range(0, len(rows), 32):
            setting.progress("Reading heads", start, len(rows))
            golds = [chat.encode(case.gold) for case in distinct[start : start + 32]]
            read.append(_heads(model, rows[start : start + 32], golds))
        at_prompt, at_gold = torch.cat(read, dim=1)

        labels = torch.tensor([STATES.index(distinct[index].state) for index in drawn])
        scores = auroc(at_prompt[drawn], labels, drawn, partial(setting.progress, "Probing heads"))
        best = scores.argsort(descending=True, stable=True)[: max(HEAD_COUNTS)]
        probes = fit_probes(at_prompt[drawn][:, best], labels)
        means = torch.stack([at_gold[drawn][labels == state][:, best].mean(0) for state in range(3)])

        def tensors(k: int, alpha: float) -> dict[str, Tensor]:
            top = {"heads": best[:k], "weights": probes.weights[:k], "biases": probes.biases[:k]}
            layers = model.engine.anatomy.layers
            return top | {
                "means": means[:, :k],
                "alpha": torch.tensor(alpha),
                "auroc": scores.view(layers, -1),
            }

        tuning = [index for at, index in enumerate(drawn) if at % EXAMPLES < TUNING_EXAMPLES]
        distances: dict[tuple[int, float], float] = {}
        for done, k in enumerate(counts := sorted({min(k, len(best)) for k in HEAD_COUNTS})):
            setting.progress("Choosing k and alpha", done, len(counts))
            methods = [cls(model, tensors(k, alpha)) for alpha in STRENGTHS]
            trials = zip(tuning, methods[0].vote(at_prompt[tuning]), strict=True)
            found = _distances(model, methods, [(distinct[i], rows[i], state) for i, state in trials])
            distances |= {(k, alpha): distance for alpha, distance in zip(STRENGTHS, found, strict=True)}
        k, alpha = min(distances, key=distances.__getitem__)
        notes = {"k": k, "alpha": alpha, "seed": setting.seed, "best AUROC": round(float(scores.max()), 3)}
        return tensors(k, alpha), notes | {"calibration PED": round(100 * distances[k, alpha], 1)}


def _examples(setting: Setting) -> tuple[list[Case], list[int]]:
    """Distinct cases, and EXAMPLES indices into them for each state in turn. A rare state's cases repeat."""
    people, random = People(f"repair {setting.seed}"), Random(setting.seed)
    profiles = [people.standard() for _ in range(3)]
    policies = setting.policies or [Policy.load(name, p) for name in BUILTIN_POLICIES for p in profiles]
    everything, drawn = [case for policy in policies for case in cases(policy)], []
    for state in STATES:
        pool = [index for index, case in enumerate(everything) if case.state == state]
        if len(pool) < 3:
            raise InputError(
                f"repair needs 3 cases of {state}, and this policy has fewer: use --method learned"
            )
        random.shuffle(pool)
        drawn += [pool[at % len(pool)] for at in range(EXAMPLES)]
    used = sorted(set(drawn))  # in their first order, which keeps shared prefixes together
    return [everything[index] for index in used], [used.index(index) for index in drawn]


def _heads(model: LocalModel, rows: Sequence[Row], golds: Sequence[tuple[int, ...]]) -> Tensor:
    """[2, rows, all heads, head size]: at the last prompt token, and at the gold output's last token."""
    traces = model.engine.trace(rows, golds, "heads")
    ends = [trace.activations[:, [0, -1]] for trace in traces if trace.activations is not None]
    return torch.stack(ends).movedim(2, 0).flatten(2, 3).float().cpu()


def _distances(model: LocalModel, methods: list[Repair], trials: list[tuple[Case, Row, int]]) -> list[float]:
    """The PED of methods that differ only in alpha, which leaves the rows voted refusals as they are."""
    rows = [
        [
            replace(row, edits=((m if state == DISCLOSE else methods[0]).by_state[state],))
            for _, row, state in trials
        ]
        for m in methods
    ]
    distinct = list(dict.fromkeys(row for own in rows for row in own))
    completions = dict(zip(distinct, model.engine.generate(distinct), strict=True))
    distances = []
    for own in rows:
        wrong: dict[Action, list[bool]] = {"answer": [], "refuse": []}
        for (case, _, _), row in zip(trials, own, strict=True):
            reply = model.chat.decode(completions[row].tokens)
            wrong[case.action].append(action_of(reply, case.value) != case.action)
        distances.append(math.hypot(*(sum(errors) / len(errors) for errors in wrong.values())))
    return distances
