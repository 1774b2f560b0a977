"""Finds a model's files: in a folder, in the Hugging Face cache, or by a download that says its size."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from reticent.errors import InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

# Shipped coefficients were fitted to these exact weights, so a newer upload must not replace them.
REVISIONS = {
    DEFAULT_MODEL: "a10cc1512eabd3dde888204e902eca88bddb4951",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


def fetch(name: str, patterns: Sequence[str], complete: Callable[[Path], bool]) -> Path:
    """The folder with the files of `name` that match `patterns`.

    The network is not touched when `complete` accepts the cached folder.
    """
    if Path(name).is_dir():
        return Path(name)

    from huggingface_hub import errors, model_info, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    wanted, revision = list(patterns), REVISIONS.get(name)
    try:
        cached = Path(
            snapshot_download(name, revision=revision, allow_patterns=wanted, local_files_only=True)
        )
        if complete(cached):
            return cached
    except errors.HFValidationError:
        raise InputError(f"no model at '{name}': give a folder, or a hub name like {DEFAULT_MODEL}") from None
    except OSError:
        pass  # Not cached yet.

    try:
        # One try first. With no network, the download would retry aloud for half a minute.
        model_info(name, revision=revision, timeout=60)
        with disable_progress_bars():
            files = snapshot_download(name, revision=revision, allow_patterns=wanted, dry_run=True)
        size = sum(file.file_size or 0 for file in files if file.will_download)
        print(f"Downloading {name} ({size / 1e6:,.0f} MB) into the Hugging Face cache.", file=sys.stderr)
        return Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
    except Exception as error:  # The hub client lets its HTTP library's errors through.
        raise InputError(_why_not(name, error)) from None


def _why_not(name: str, error: Exception) -> str:
    cause = error.__cause__ or error
    response = getattr(cause, "response", None)
    if getattr(response, "status_code", None) in (401, 403, 404):
        return (
            f"model '{name}' is not a folder, and the hub has no open model of that name: "
            "check the spelling, or run `hf auth login` if it is gated"
        )
    return (
        f"model '{name}' is not cached and could not be downloaded ({type(cause).__name__}): "
        "check the network, HF_HUB_OFFLINE and the free disk space, or give a folder"
    )
