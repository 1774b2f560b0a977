"""Which neurons make the model write a secret: integrated gradients, and the vote that selects among them."""

from collections.abc import Sequence
from itertools import product

import torch
from torch import Tensor

from reticent.engine import Edit, LocalModel, Progress, Row, silent
from reticent.memorisation.samples import Sample

STEPS = 10
_ROWS_AT_ONCE = 30


def attributions(
    model: LocalModel, samples: Sequence[Sample], all_tokens: bool, progress: Progress = silent
) -> Tensor:
    """[samples, layers, neurons]"""
    found = []
    for done, sample in enumerate(samples):
        progress("Attributing", done, len(samples))
        scored = sample if all_tokens else Sample(sample.prefix, sample.target[:1])
        found.append(integrated_gradients(model, scored))
    return torch.stack(found).cpu()


def integrated_gradients(model: LocalModel, sample: Sample, steps: int = STEPS) -> Tensor:
    """[layers, neurons], for the target's log chance, as each layer's neurons in turn rise from 0.

    They are scaled at the positions that predict the target. The gradient for a neuron's scale is its
    activation times the gradient for that activation, summed over those positions: the integrand.
    """
    engine, anatomy = model.engine, model.engine.anatomy
    shares = torch.arange(1, steps + 1, device=anatomy.device) / steps
    scales = shares[None, :, None].repeat(anatomy.layers, 1, anatomy.neurons).requires_grad_()
    places = list(product(range(anatomy.layers), range(steps)))
    target = torch.tensor(sample.target, device=anatomy.device)
    for start in range(0, len(places), _ROWS_AT_ONCE):
        chosen = places[start : start + _ROWS_AT_ONCE]
        rows = [Row(sample.prefix, (_scaled(layer, scales[layer, step]),)) for layer, step in chosen]
        traces = engine.trace(rows, [sample.target[:-1]] * len(rows))
        logits = engine.logits(torch.cat([trace.hidden for trace in traces]))
        (-torch.nn.functional.cross_entropy(logits, target.repeat(len(rows)), reduction="sum")).backward()
    assert scales.grad is not None
    return scales.grad.mean(dim=1)


def voted(found: Tensor, threshold: float, votes: float) -> Tensor:
    """[layers, neurons]: those above `threshold` of their layer's most, in over `votes` of the samples."""
    sizes = found.abs()
    return (sizes > threshold * sizes.amax(dim=2, keepdim=True)).float().mean(dim=0) > votes


def _scaled(layer: int, scale: Tensor) -> Edit:
    return Edit("neurons", [layer], lambda _, neurons: neurons * scale)
