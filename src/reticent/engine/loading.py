"""Loads a model on the best device, in a number type that the device does well."""

import hashlib
import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.activations import NewGELUActivation
from transformers.utils import logging

from reticent.engine import int8
from reticent.engine.architectures import Anatomy, layout_of
from reticent.engine.chat import Chat
from reticent.engine.core import Engine
from reticent.engine.memory import check_room
from reticent.errors import InputError, needs_extra
from reticent.hub import fetch

# Safetensors only: a pickle can run code.
_FILES = ("*.json", "*.jinja", "*.model", "merges.txt", "model*.safetensors", "adapter_model.safetensors")
_KERNEL_PROBE = "transformers.utils.import_utils.is_flash_attn_kernel_fallback_available"


@dataclass(frozen=True)
class Identity:
    """Which model this is. The two digests decide; the name and revision are for people."""

    name: str
    revision: str
    weights: str
    chat_template: str


@dataclass(frozen=True)
class LocalModel:
    engine: Engine
    chat: Chat
    identity: Identity
    source: str  # as it was asked for


def load(name: str, device: str | None = None, precision: str | None = None) -> LocalModel:
    """`name` is a hub name or a folder, of a model or of a LoRA adapter, which is merged into its base.

    `device` is cpu, cuda, cuda:N or mps; by default the best here. `precision` is float32, bfloat16 or int8.
    """
    place = _device(device)
    precision = _precision(precision, place)
    folder = fetch(name, _FILES, lambda folder: _is_complete(folder) or _is_adapter(folder))
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        # Importing GPT-Neo would ask the hub for attention kernels, and run them. No setting turns that off.
        with patch(_KERNEL_PROBE, return_value=False, create=True):
            model, tokenizer = _read(name, folder, place, precision)
        stop = model.generation_config.eos_token_id
        chat = Chat(tokenizer, stop if isinstance(stop, list) else [stop])
    except InputError:
        raise
    except Exception as error:  # transformers has no one type for a damaged folder.
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"cannot load model '{name}' ({cause}): download or save it again") from None
    for module in list(model.modules()):
        if isinstance(getattr(module, "act", None), NewGELUActivation):
            module.act = torch.nn.GELU("tanh")  # The same function, in one step for eight.

    weights = _digest(Anatomy(model).decoder)
    if precision == "int8":
        int8.quantise(model)
    revision = folder.name if folder.parent.name == "snapshots" else "local"
    # A folder is recorded by its last part, since calibrations and run records get shared.
    label = folder.resolve().name if Path(name).is_dir() else name
    return LocalModel(Engine(model.to(place)), chat, Identity(label, revision, weights, chat.digest), name)


def _read(name: str, folder: Path, place: torch.device, precision: str) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    if _is_adapter(folder) and not _is_complete(folder):
        return _merged(name, folder, place, precision)
    if not _is_complete(folder):
        raise InputError(
            f"'{name}' lacks config.json, tokenizer files or safetensors weights: "
            "save the model and its tokenizer there with save_pretrained"
        )
    if (folder / "adapter_config.json").is_file():
        # Merged weights often keep their adapter beside them, and transformers would add it a second time.
        with tempfile.TemporaryDirectory() as links:
            for file in (file for file in folder.iterdir() if not file.name.startswith("adapter_")):
                Path(links, file.name).symlink_to(file.absolute())
            return _read(name, Path(links), place, precision)
    layout_of(config := AutoConfig.from_pretrained(folder, trust_remote_code=False))
    check_room(name, _weight_files(folder), place, precision)
    # For int8 the checkpoint's own type, in which the file is only mapped and never copied whole.
    dtype = "auto" if precision == "int8" else getattr(torch, precision)
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        folder, config=config, dtype=dtype, use_safetensors=True, output_loading_info=True
    )
    model, report = loaded
    if report["missing_keys"]:  # transformers would fill them with random numbers.
        raise InputError(f"model '{name}' lacks weights ({min(report['missing_keys'])}): save it again")
    return model, AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def _merged(name: str, folder: Path, place: torch.device, precision: str) -> tuple[Any, Any]:
    with needs_extra("local"):
        from peft import PeftModel

    base = json.loads((folder / "adapter_config.json").read_bytes()).get("base_model_name_or_path")
    try:
        base_folder = fetch(base or "", _FILES, _is_complete)
    except InputError as error:
        raise InputError(f"'{name}' is an adapter, and its base_model_name_or_path fails: {error}") from None
    if not base or not _is_complete(base_folder):
        raise InputError(f"the adapter '{name}' names no whole model: mend its base_model_name_or_path")
    # A small change is lost in a 16-bit sum, so an adapter is merged before any rounding.
    model, tokenizer = _read(base, base_folder, place, "float32" if precision == "int8" else precision)
    if (folder / "tokenizer.json").is_file():
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    adapted: Any = PeftModel.from_pretrained(model, folder)
    return adapted.merge_and_unload(), tokenizer


def _is_adapter(folder: Path) -> bool:
    return all((folder / file).is_file() for file in ("adapter_config.json", "adapter_model.safetensors"))


def _is_complete(folder: Path) -> bool:
    needed = [folder / "config.json", folder / "tokenizer_config.json", *_weight_files(folder)]
    vocabularies = [folder / name for name in ("tokenizer.json", "tokenizer.model", "vocab.json")]
    return all(map(Path.is_file, needed)) and any(map(Path.is_file, vocabularies))


def _weight_files(folder: Path) -> set[Path]:
    """Those that transformers reads: the one whole file if it is there, or else the shards of the index."""
    if not (whole := folder / "model.safetensors").is_file():
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            shards = json.loads((folder / "model.safetensors.index.json").read_bytes())["weight_map"]
            return {folder / name for name in shards.values()}
    return {whole}


def _device(name: str | None) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    known = [kind for kind, here in present.items() if here]
    known += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name is not None and name not in known:
        raise InputError(f"there is no device '{name}' here: choose from {', '.join(known)}")
    return torch.device(name or known[0])


def _precision(name: str | None, device: torch.device) -> str:
    """Never the checkpoint's own type: bfloat16 is hundreds of times slower on a CPU that lacks it."""
    known = ["float32"]
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        known.insert(0, "bfloat16")
    if device.type == "cpu" and int8.is_supported():
        known.append("int8")
    if name is not None and name.lower() not in known:
        raise InputError(
            f"the precision '{name}' does not run on this {device.type}: choose {' or '.join(known)}"
        )
    return (name or known[0]).lower()


def _digest(decoder: Any) -> str:
    """A sample of every weight, rounded so that it is the same in either number type."""
    digest = hashlib.sha256()
    for _, weight in sorted(decoder.named_parameters()):
        sample = weight.detach().flatten()[:: max(1, weight.numel() // 4099)]
        digest.update(sample.bfloat16().float().numpy().tobytes())
    return digest.hexdigest()[:16]
