"""Reading and editing a site's units, which are heads or whole layers, counted through the layers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from reticent.engine import Edit, LocalModel, Row, Site

_ROWS_AT_ONCE = 32
# Equal numbers give the one edit, so that equal rows of several methods are generated once.
_edits: WeakValueDictionary[tuple[object, ...], Edit] = WeakValueDictionary()


@dataclass(frozen=True)
class Activations:
    """Each is [rows, units, size]."""

    prompt: Tensor  # at the last prompt token
    reply_end: Tensor  # at the last token of the reply that was appended
    reply_mean: Tensor  # over the last prompt token and that reply


def shape(model: LocalModel, site: Site) -> tuple[int, int]:
    """The number of units in a layer, and the size of one."""
    anatomy = model.engine.anatomy
    return (anatomy.heads, anatomy.head_size) if site == "heads" else (1, anatomy.hidden)


@torch.no_grad()
def read(
    model: LocalModel, site: Site, rows: Sequence[Row], replies: Sequence[tuple[int, ...]] = ()
) -> Activations:
    size, found = shape(model, site)[1], []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        batch = rows[start : start + _ROWS_AT_ONCE]
        appended = replies[start : start + _ROWS_AT_ONCE] or [()] * len(batch)
        for trace in model.engine.trace(batch, appended, site):
            if (seen := trace.activations) is not None:  # [layers, positions, ...]
                places = torch.stack([seen[:, 0].float(), seen[:, -1].float(), seen.float().mean(1)])
                found.append(places.reshape(3, -1, size).cpu())
    return Activations(*torch.stack(found, dim=1))


def edit(model: LocalModel, site: Site, units: Tensor, vectors: Tensor, keep: int) -> Edit:
    """Each of `units` becomes `keep` times itself, plus its row of `vectors`."""
    device, (width, size) = model.engine.anatomy.device, shape(model, site)
    numbers = hashlib.sha256(units.numpy().tobytes() + vectors.numpy().tobytes()).digest()
    if known := _edits.get(key := (site, width, device, keep, numbers)):
        return known
    changes: dict[int, tuple[Tensor, Tensor]] = {}
    for layer in sorted(set((units // width).tolist())):
        here = units // width == layer
        factors = torch.ones(width, 1).index_fill(0, units[here] % width, keep)
        terms = torch.zeros(width, size).index_copy(0, units[here] % width, vectors[here])
        changes[layer] = factors.to(device), terms.to(device)
    made = _edits[key] = Edit(site, list(changes), lambda at, x: x * changes[at][0] + changes[at][1])
    return made


def require(tensors: dict[str, Tensor], **shapes: tuple[int, ...]) -> None:
    if any(tensors[name].shape != wanted for name, wanted in shapes.items()):
        raise ValueError("the tensors do not fit the model")


def indices(tensor: Tensor, count: int) -> Tensor:
    """`tensor`, if it holds whole numbers from 0 to below `count`."""
    if tensor.dtype != torch.long or not ((tensor >= 0) & (tensor < count)).all():
        raise ValueError("the tensors do not fit the model")
    return tensor
