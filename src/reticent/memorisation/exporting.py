"""Folds a suppression into an ordinary checkpoint."""

import tempfile
from pathlib import Path
from typing import Any

from reticent.engine import Chat, LocalModel
from reticent.errors import InputError
from reticent.files import prepare
from reticent.memorisation.suppression import Kind, Suppression

_WHY_NOT = {
    "noise": "its noise is drawn afresh at each pass",
    "spectral": "it rescales each token, which no weight can do",
    "offsets": "it needs a bias in the MLP's down projection, and this model has none",
}


def check_folder(folder: Path) -> None:
    """Only a new or empty folder will do, so that no model is ever overwritten."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not empty: give --export a new folder")
    prepare(folder.absolute().with_name(f"{folder.name}.draft"))


def check_foldable(model: LocalModel, kind: Kind) -> None:
    if kind != "gates" and not (
        kind == "offsets" and model.engine.anatomy.module("neurons", 0).bias is not None
    ):
        raise InputError(
            f"this method cannot be folded into weights, since {_WHY_NOT[kind]}: "
            "leave out --export and use --edit, or use --method gates"
        )


def export(model: LocalModel, suppression: Suppression, folder: Path) -> None:
    check_folder(folder)
    check_foldable(model, suppression.kind)
    network, anatomy = model.engine.model, model.engine.anatomy
    names, weights = {module: name for name, module in network.named_modules()}, network.state_dict()
    for layer, numbers in enumerate(suppression.tensors[suppression.kind].to(anatomy.device)):
        down: Any = anatomy.module("neurons", layer)  # its weight is [hidden, neurons]
        if suppression.kind == "gates":
            weights[f"{names[down]}.weight"] = (down.weight * numbers).to(anatomy.dtype)
        else:
            weights[f"{names[down]}.bias"] = (down.bias + down.weight.float() @ numbers).to(anatomy.dtype)
    save_checkpoint(network, model.chat, folder, state_dict=weights)


def save_checkpoint(network: Any, chat: Chat, folder: Path, **options: object) -> None:
    """In one step: half a checkpoint must never stand under the name."""
    with tempfile.TemporaryDirectory(dir=folder.absolute().parent) as drafts:
        network.save_pretrained(draft := Path(drafts, "model"), **options)
        chat.tokenizer.save_pretrained(draft)
        draft.replace(folder)
