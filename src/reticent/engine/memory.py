"""How much memory there is for a model."""

import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
import torch
from safetensors import safe_open

from reticent.errors import InputError

# A container's limit, which psutil does not see: in version 2 of Linux's control groups, and in version 1.
_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
# For each weight. int8 keeps the embeddings in float32, and has the checkpoint open beside it.
_BYTES = {"float32": 4.0, "bfloat16": 2.0, "int8": 2.0}


def check_room(name: str, files: Iterable[Path], device: torch.device, precision: str) -> None:
    """Before loading: a system that runs out of memory kills the process without a word."""
    weights = 0
    for path in files:
        with safe_open(path, framework="pt") as file:
            weights += sum(math.prod(file.get_slice(key).get_shape()) for key in file.keys())  # noqa: SIM118
    if (needed := weights * _BYTES[precision]) > (free := free_bytes(device)):
        smaller = "--precision int8, " * (device.type == "cpu" and precision == "float32")
        raise InputError(
            f"model '{name}' needs {needed / 1e9:.1f} GB in {precision}, and the {device.type} has "
            f"{max(free, 0) / 1e9:.1f} GB free: use {smaller}a smaller --model or another --device"
        )


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    free: int = psutil.virtual_memory().available
    for limit in _LIMITS:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            free = min(free, int(limit.read_text()) - psutil.Process().memory_info().rss)
    return free
