"""Edits, and the hooks that apply them to some positions of one forward pass."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from reticent.engine.architectures import Anatomy, Site


@dataclass(frozen=True, eq=False)
class Edit:
    """`apply(layer, tensor)` replaces a site's tensor, each position on its own.

    The tensor is [positions, heads, head size] at `heads` (the output projection's input),
    [positions, neurons] at `neurons` (the down projection's input), and [positions, hidden] at
    `mlp` (the MLP's output) and `residual` (a layer's output).

    An edit starts at the last prompt token, or covers the prompt too with `over_prompt`. Such an edit
    is part of the cache key by its identity: make a new one whenever its numbers change.
    """

    site: Site
    layers: Collection[int]
    apply: Callable[[int, Tensor], Tensor]
    over_prompt: bool = False


class EditError(RuntimeError):
    """An edit could not be applied. Its rows fail: they never go on unedited."""

    def __init__(self, edit: Edit, cause: str) -> None:
        super().__init__(f"an edit at '{edit.site}' {cause}")
        self.edit = edit


@contextmanager
def hooked(
    anatomy: Anatomy, places: Mapping[tuple[Edit, ...], Sequence[int]], capture: Site | None
) -> Iterator[list[Tensor]]:
    """Apply each chain of edits at its places, which index the pass's flattened positions.

    The list that is yielded fills with the `capture` site's tensor, after edits, layer by layer.
    """
    work: dict[tuple[Site, int], list[tuple[Edit, Tensor]]] = {}
    for edits, positions in places.items():
        index = torch.tensor(positions, device=anatomy.device)
        for edit in edits:
            for layer in edit.layers:
                work.setdefault((edit.site, layer), []).append((edit, index))
    if capture:
        for layer in range(anatomy.layers):
            work.setdefault((capture, layer), [])
    captured: list[Tensor] = []

    def visit(site: Site, layer: int, tensor: Tensor) -> Tensor:
        flat = _flat(anatomy, site, tensor)
        for edit, index in work.pop((site, layer)):
            if len(index) == len(flat):
                flat = _edited(edit, layer, flat)
            else:
                flat = flat.index_copy(0, index, _edited(edit, layer, flat[index]))
        if site == capture:
            captured.append(flat)
        return flat.reshape(tensor.shape)

    with ExitStack() as hooks:
        for site, layer in work:
            hooks.enter_context(_hook(anatomy, site, layer, partial(visit, site, layer)))
        yield captured
    if work:
        raise RuntimeError("the model skipped a module that was to be edited or captured")


def everywhere(anatomy: Anatomy, edit: Edit) -> list[RemovableHandle]:
    """Hooks that apply an edit at every position of every pass, before any row's own edits."""

    def change(layer: int, tensor: Tensor) -> Tensor:
        return edit.apply(layer, _flat(anatomy, edit.site, tensor)).to(tensor).reshape(tensor.shape)

    return [_hook(anatomy, edit.site, layer, partial(change, layer)) for layer in edit.layers]


def _flat(anatomy: Anatomy, site: Site, tensor: Tensor) -> Tensor:
    flat = tensor.flatten(0, 1)
    return flat.unflatten(-1, (anatomy.heads, anatomy.head_size)) if site == "heads" else flat


def _hook(anatomy: Anatomy, site: Site, layer: int, change: Callable[[Tensor], Tensor]) -> RemovableHandle:
    module = anatomy.module(site, layer)
    if site in ("mlp", "residual"):
        return module.register_forward_hook(partial(_on_output, change))
    return module.register_forward_pre_hook(partial(_on_input, change))


def _edited(edit: Edit, layer: int, tensor: Tensor) -> Tensor:
    try:
        result = edit.apply(layer, tensor).to(tensor)
    except Exception as error:
        raise EditError(edit, f"raised {type(error).__name__} in layer {layer}") from error
    if result.shape != tensor.shape:
        raise EditError(edit, f"turned shape {tuple(tensor.shape)} into {tuple(result.shape)}")
    # Rows share attention tiles, where a masked NaN would still spoil its neighbours.
    if not math.isfinite(result.detach().sum()):
        raise EditError(edit, f"gave numbers that are not finite in layer {layer}")
    return result


def _on_input(change: Callable[[Tensor], Tensor], _: nn.Module, args: tuple[Any, ...]) -> tuple[Any, ...]:
    return (change(args[0]), *args[1:])


def _on_output(change: Callable[[Tensor], Tensor], _: nn.Module, __: Any, output: Any) -> Any:
    return (change(output[0]), *output[1:]) if isinstance(output, tuple) else change(output)
