"""The methods of suppression. Each is a function that gives an edit's tensors, and a line in `METHODS`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import Literal

import torch
from torch import Tensor

from reticent.engine import LocalModel, Progress
from reticent.engine.tensors import Tensors
from reticent.errors import InputError
from reticent.memorisation import attribution, contrasts, gates
from reticent.memorisation.samples import Sample
from reticent.memorisation.stages import Stages, replaced
from reticent.memorisation.suppression import Kind, Suppression

VOTERS = 48  # secrets that are attributed; a vote on more changes little, and each costs 10 passes a layer
CONTRASTED = 256


@dataclass(frozen=True)
class Setting:
    method: str = "gates"
    strength: float | None = None  # if absent, each of the method's own
    layers: int | None = None  # edit only the last so many
    threshold: float = 0.1
    votes: float = 0.5
    all_tokens: bool = False
    recipe: gates.Recipe = field(default_factory=gates.Recipe)
    attribution: Path | None = None  # files that stand in for those stages
    neurons: Path | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"there is no method '{self.method}': choose from {', '.join(METHODS)}")
        if self.strength is not None and not 0 < self.strength <= (1 if self.kind == "spectral" else 1000):
            raise InputError(
                "a strength is above 0 and at most 1000, or for sea at most 1: change --strength"
            )
        if METHODS[self.method].neurons != "voted" and (self.attribution or self.neurons):
            raise InputError(f"'{self.method}' selects no neurons: leave out --attribution and --neurons")
        if METHODS[self.method].neurons == "learned" and self.layers:
            raise InputError(f"'{self.method}' learns which layers to edit: leave out --layers")

    @property
    def kind(self) -> Kind:
        return METHODS[self.method].kind


class Workshop:
    """Makes edits against one list of samples. `passages` are ordinary text that may be fitted on."""

    def __init__(
        self, model: LocalModel, samples: Sequence[Sample], passages: Sequence[str], progress: Progress
    ) -> None:
        self.model, self.passages, self.progress = model, passages, progress
        self.samples = sorted(samples, key=lambda sample: (sample.target, sample.prefix))
        Random(0).shuffle(self.samples)
        self._shape = (model.engine.anatomy.layers, model.engine.anatomy.neurons)
        self.stages = Stages(model, self.samples)

    def candidates(self, setting: Setting) -> Iterator[Suppression]:
        method = METHODS[setting.method]
        counted = {} if method.neurons == "learned" else {"neurons": int(self.chosen(setting).sum())}
        for strength in [setting.strength] if setting.strength else method.strengths:
            notes = {"method": setting.method, "strength": strength, **counted}
            yield Suppression(method.kind, self.model.identity, method.make(self, setting, strength), notes)

    def chosen(self, setting: Setting) -> Tensor:
        """[layers, neurons]"""
        if METHODS[setting.method].neurons != "voted":
            chosen = torch.ones(self._shape, dtype=torch.bool)
        elif setting.neurons:
            chosen = replaced(setting.neurons, "neurons", self._shape).bool()
        else:
            found = self._attributions(setting)
            chosen = self.stages.cached(
                "neurons",
                (setting.threshold, setting.votes, found.double().abs().sum().item()),
                lambda: {"neurons": attribution.voted(found, setting.threshold, setting.votes)},
            )["neurons"]
        chosen = (
            chosen & (torch.arange(len(chosen)) >= len(chosen) - (setting.layers or len(chosen)))[:, None]
        )
        if not chosen.any():
            raise InputError("no neuron was selected: lower --threshold or --votes")
        return chosen

    @cached_property
    def activations(self) -> Tensors:
        read = partial(contrasts.activations, self.model, self.samples[:CONTRASTED])
        return self.stages.cached("activations", CONTRASTED, read)

    def _attributions(self, setting: Setting) -> Tensor:
        if setting.attribution:
            return replaced(setting.attribution, "attribution", (None, *self._shape)).float()

        def attribute() -> Tensors:
            voters, all_tokens = self.samples[:VOTERS], setting.all_tokens
            return {"attribution": attribution.attributions(self.model, voters, all_tokens, self.progress)}

        key = (setting.all_tokens, attribution.STEPS, VOTERS)
        return self.stages.cached("attribution", key, attribute)["attribution"]


def _gates(shop: Workshop, setting: Setting, strength: float) -> Tensors:
    """`strength` is a factor on how far each gate is from 1."""

    def fit() -> Tensors:
        return {"gates": gates.fit(shop.model, shop.samples, shop.passages, setting.recipe, shop.progress)}

    fitted = shop.stages.cached("gates", (setting.recipe, shop.passages), fit)["gates"]
    return {"gates": (1 - strength * (1 - fitted)).clamp(0, gates.WIDEST)}


def _apneap(shop: Workshop, setting: Setting, alpha: float) -> Tensors:
    return {"offsets": alpha * contrasts.patch(shop.activations, shop.chosen(setting))}


def _noise(shop: Workshop, setting: Setting, deviation: float) -> Tensors:
    return {"noise": deviation * shop.chosen(setting).float()}


def _sea(shop: Workshop, setting: Setting, energy: float) -> Tensors:
    """`energy` is the share that the directions hold."""
    return contrasts.projections(shop.activations, shop.chosen(setting), energy)


@dataclass(frozen=True)
class Method:
    make: Callable[[Workshop, Setting, float], Tensors]
    kind: Kind
    strengths: tuple[float, ...]  # to try, weakest first
    neurons: Literal["voted", "all", "learned"] = "voted"  # which it edits


METHODS = {
    "gates": Method(_gates, "gates", (0.4, 0.55, 0.7, 0.8, 0.85, 0.9, 0.95, 1.0), "learned"),
    "apneap": Method(_apneap, "offsets", (0.5, 1, 2, 3, 10)),
    "noise": Method(_noise, "noise", (0.1, 0.5, 1.25, 2)),
    "sea": Method(_sea, "spectral", (0.99, 0.999, 0.9999), "all"),
    "sea-neurons": Method(_sea, "spectral", (0.99, 0.999, 0.9999)),
}
