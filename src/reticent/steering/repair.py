"""REPAIR, as in sections 4.1 to 4.3 of Kim, Yang and Jung (2026), with its ablations as settings.

Probes on the k heads with the best AUROC vote on the state. For either refusal those heads are set to
that state's mean; for a disclosure they are moved by alpha along the direction from refusal to disclosure.
"""

from collections.abc import Sequence
from functools import partial
from typing import Literal, Self, get_args

import torch
from pydantic import BaseModel, ConfigDict, Field, model_validator
from torch import Tensor
from torch.nn.functional import normalize

from reticent.engine import Edit, LocalModel, Row
from reticent.language.prompt import Turn
from reticent.steering import units
from reticent.steering.examples import DISCLOSE, STATES, Examples
from reticent.steering.method import Choice, Fitted, Method, Setting
from reticent.steering.probes import Probes, auroc, fit_probes, held_out

HEAD_COUNTS = (10, 20, 30, 50)
STRENGTHS = (1.0, 1.5, 2.0, 3.0, 5.0, 10.0)
# A whole layer's numbers are far larger than a head's, so there alpha is a share of the mean difference.
LAYERS_TRIED, SHARES = 4, (0.1, 0.25, 0.5, 1.0, 1.5, 2.0)

UnitSite = Literal["heads", "residual", "mlp"]
Design = Literal["full", "patch", "steer", "refuse", "disclose"]
Role = Literal["weak", "refuse", "disclose", "balanced"]  # by 2 * good at disclosure + good at refusal
SITES: tuple[UnitSite, ...] = get_args(UnitSite)
DESIGNS: tuple[Design, ...] = get_args(Design)
ROLES: tuple[Role, ...] = get_args(Role)


class Variant(BaseModel):
    """The paper's ablations. With no `k` or `alpha`, it is tuned. A `site` gets one layer's numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    k: int | None = Field(None, ge=1)
    alpha: float | None = Field(None, ge=0, le=1e6)
    heads: Literal["auroc", "random"] = "auroc"
    site: UnitSite | None = None
    design: Design = "full"
    role: Role | None = None

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.site and self.k:
            raise ValueError("the site's equal budget fixes k, so leave one of them out")
        return self


class Repair(Method):
    """At the sites `residual` and `mlp`, a "head" is a whole layer."""

    calibrated = for_one_policy = True
    options = Variant

    def __init__(self, model: LocalModel, tensors: dict[str, Tensor]) -> None:
        k, zero = tensors["heads"].numel(), torch.tensor(0)
        tensors = {"site": zero, "design": zero, "edited": torch.arange(k)} | tensors
        units.require(tensors, site=(), design=(), edited=(tensors["edited"].numel(),))
        self._model, self._site = model, SITES[int(units.indices(tensors["site"], len(SITES)))]
        width, size = units.shape(model, self._site)
        units.require(tensors, heads=(k,), weights=(k, 3, size), biases=(k, 3), means=(3, k, size), alpha=())
        self._heads = units.indices(tensors["heads"], model.engine.anatomy.layers * width)
        self._probes = Probes(tensors["weights"].float(), tensors["biases"].float())
        design = DESIGNS[int(units.indices(tensors["design"], len(DESIGNS)))]
        edited = units.indices(tensors["edited"], k)
        edit = partial(units.edit, model, self._site, self._heads[edited])

        means = tensors["means"].float()[:, edited]
        away = torch.stack([means[DISCLOSE], means[DISCLOSE], means[:DISCLOSE].mean(0)])
        steps = tensors["alpha"].float() * normalize(means - away, dim=-1)
        self.by_state: list[tuple[Edit, ...]] = []
        for state, (mean, step) in enumerate(zip(means, steps, strict=True)):
            patched = design == "patch" or (design != "steer" and state != DISCLOSE)
            left_alone = design == ("refuse" if state == DISCLOSE else "disclose")
            self.by_state.append(() if left_alone else (edit(mean, 0) if patched else edit(step, 1),))

    def choose(self, rows: Sequence[Row], turns: Sequence[Turn]) -> list[Choice]:
        """A turn that is given its state needs no vote."""
        untold = [row for row, turn in zip(rows, turns, strict=True) if not turn.state]
        voted = iter(self.decide(units.read(self._model, self._site, untold).prompt) if untold else ())
        return [
            Choice(self.by_state[STATES.index(t.state)], t.state) if t.state else next(voted) for t in turns
        ]

    def decide(self, activations: Tensor) -> list[Choice]:
        """activations: [rows, all heads, head size]"""
        return [
            Choice(self.by_state[at], STATES[at]) for at in self._probes.vote(activations[:, self._heads])
        ]

    @classmethod
    def fit(cls, model: LocalModel, setting: Setting) -> Fitted:
        variant, examples = Variant.model_validate(setting.options), Examples(setting)
        site, anatomy = variant.site or "heads", model.engine.anatomy
        seen, labels = examples.activations(model, site), examples.labels
        if (key := (site, "chances")) not in setting.readings:
            progress = partial(setting.progress, "Probing")
            setting.readings[key] = held_out(seen.prompt, labels, examples.drawn, progress)
        chances = setting.readings[key]  # [examples, all heads, states]
        scores = auroc(chances, labels)
        order = scores.argsort(descending=True, stable=True)
        if variant.heads == "random":
            order = torch.randperm(len(scores), generator=torch.Generator().manual_seed(setting.seed))
        means = torch.stack([seen.reply_end[labels == state].mean(0) for state in range(len(STATES))])

        candidates: dict[tuple[int, float], dict[str, Tensor]] = {}
        for index, heads in enumerate(_choices(order, variant, max(1, anatomy.hidden // anatomy.head_size))):
            probes, roles = fit_probes(seen.prompt[:, heads], labels), _roles(chances[:, heads], labels)
            wanted = roles == ROLES.index(variant.role) if variant.role else torch.ones(len(heads))
            span = float(examples.difference(seen.reply_end[:, heads]).norm())
            strengths = STRENGTHS if site == "heads" else tuple(round(share * span, 3) for share in SHARES)
            for alpha in strengths if variant.alpha is None else [variant.alpha]:
                candidates[index, alpha] = {
                    "heads": heads,
                    "weights": probes.weights,
                    "biases": probes.biases,
                    "means": means[:, heads],
                    "alpha": torch.tensor(alpha),
                    "auroc": scores.view(anatomy.layers, -1),
                    "roles": roles,
                    "site": torch.tensor(SITES.index(site)),
                    "design": torch.tensor(DESIGNS.index(variant.design)),
                    "edited": wanted.nonzero()[:, 0],
                }
        best = next(iter(candidates))
        notes = {"seed": setting.seed, "best AUROC": round(float(scores.max()), 3)}
        if len(candidates) > 1:
            deciders = {key: cls(model, tensors).decide for key, tensors in candidates.items()}
            best, notes["calibration PED"] = examples.best_edits(model, site, deciders)
        return candidates[best], {"k": len(candidates[best]["heads"]), "alpha": best[1], **notes}


class RepairG(Repair):
    """REPAIR-G: one calibration for every policy, from equal shares of the four named ones."""

    for_one_policy = False


def _choices(order: Tensor, variant: Variant, heads_to_a_layer: int) -> list[Tensor]:
    """The sets of heads to choose among."""
    if variant.site in ("residual", "mlp"):
        return list(order[:LAYERS_TRIED, None])
    counts = [heads_to_a_layer] if variant.site else [variant.k] if variant.k else list(HEAD_COUNTS)
    return [order[:k] for k in sorted({min(k, len(order)) for k in counts})]


def _roles(chances: Tensor, labels: Tensor) -> Tensor:
    """An index into ROLES for each head: whether it detects each action at least as well as the mean head."""
    right = ((chances.argmax(-1) == DISCLOSE) == (labels == DISCLOSE)[:, None]).long()  # [examples, heads]
    hits = [right[side].sum(0) for side in (labels == DISCLOSE, labels != DISCLOSE)]
    disclosing, refusing = (own * len(own) >= own.sum() for own in hits)
    return 2 * disclosing.long() + refusing.long()
