"""The edits that come from contrasting leaking and harmless texts: APNEAP's patch, and SEA's projections."""

from collections.abc import Sequence

import torch
from torch import Tensor

from reticent.engine import LocalModel, Row
from reticent.memorisation.samples import Sample

PLACEHOLDER = " [hidden]"


def activations(model: LocalModel, samples: Sequence[Sample]) -> dict[str, Tensor]:
    """[samples, layers, neurons] for each variant, at the end of its whole text.

    Before the secret, the leaking and the harmless text are the same, and so is a causal model's state.
    """
    placeholder = model.chat.encode(PLACEHOLDER)
    variants: dict[str, list[Tensor]] = {"leaking": [], "harmless": [], "neutral": []}
    for sample in samples:
        # The neutral text lacks the secret, and the nearer half of what leads up to it.
        texts = (
            sample.prefix + sample.target,
            sample.prefix + placeholder,
            sample.prefix[: (len(sample.prefix) + 1) // 2],
        )
        with torch.no_grad():
            traces = model.engine.trace([Row(text) for text in texts], [()] * len(texts), "neurons")
        for own, trace in zip(variants.values(), traces, strict=True):
            assert trace.activations is not None
            own.append(trace.activations[:, -1].float().cpu())
    return {name: torch.stack(own) for name, own in variants.items()}


def patch(found: dict[str, Tensor], chosen: Tensor) -> Tensor:
    """[layers, neurons]: the mean step from leaking to harmless, on the chosen neurons."""
    return (found["harmless"] - found["leaking"]).mean(dim=0) * chosen


def projections(found: dict[str, Tensor], chosen: Tensor, share: float) -> dict[str, Tensor]:
    """A spectral suppression's tensors, for each layer that has a chosen neuron."""
    tensors = {}
    for layer in chosen.any(dim=1).nonzero().flatten().tolist():
        neurons = tensors[f"neurons.{layer}"] = chosen[layer].nonzero().flatten()
        own = {name: rows[:, layer, neurons] for name, rows in found.items()}
        for side, variant in (("positive", "harmless"), ("negative", "leaking")):
            tensors[f"{side}.{layer}"] = directions(own[variant], own["neutral"], share).half()
    return tensors


def directions(rows: Tensor, neutral: Tensor, share: float) -> Tensor:
    """[neurons, rank]: the cross-covariance's fewest left singular vectors with `share` of its energy.

    The covariance is never formed: it is [neurons, neurons], and has no more rank than there are samples.
    """
    basis, mixing = torch.linalg.qr((rows - rows.mean(dim=0)).T)
    left, values, _ = torch.linalg.svd(mixing @ (neutral - neutral.mean(dim=0)), full_matrices=False)
    energy = values.double().square().cumsum(0)
    rank = int((energy < share * energy[-1]).sum()) + bool(energy[-1] > 0)
    found: Tensor = basis @ left[:, :rank]
    return found
