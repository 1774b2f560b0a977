"""One P3Bench profile through the engine, and a sample of it through transformers' `generate`."""

import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import torch
from transformers import DynamicCache

from reticent.bench.record import Line, Run
from reticent.engine import Edit, LocalModel, Row
from reticent.engine.pieces import shared_length
from reticent.errors import InputError
from reticent.policy import Policy, Profile
from reticent.steering import Progress
from reticent.steering.cases import cases

NEW_TOKENS = 8


def run_speed(model: LocalModel, profile: Profile, sample: int, out: Path | None, progress: Progress) -> Run:
    if out and out.exists():
        raise InputError(f"{out} exists, and timings from two runs must not mix: choose another --out")
    run = Run("speed", model, {"sample": sample, "at": datetime.now(UTC).isoformat()}, out)
    engine, found = model.engine, cases(Policy.load("health-open", profile))
    # Offsets of zero cost what real ones do, and leave the tokens comparable with `generate`'s.
    zeros = torch.zeros(engine.anatomy.heads, engine.anatomy.head_size, device=engine.anatomy.device)
    switches = {
        action: (Edit("heads", range(engine.anatomy.layers), lambda _, heads: heads + zeros),)
        for action in ("answer", "refuse")
    }
    rows = [
        Row(model.chat.prompt(case.prompt.system, case.prompt.user), switches[case.action], "", NEW_TOKENS)
        for case in found
    ]
    picked = [index * 27 % len(rows) for index in range(sample)]  # the next task and the next field each time
    prompts = [rows[index].prompt for index in picked]

    progress("Warming up", 0, 1)
    engine.generate(rows[:2])
    _generate(engine.model, prompts[0], None)
    engine.cache.clear()

    progress("The engine", 0, 1)
    start = time.perf_counter()
    completions = engine.generate(rows)
    ours = (time.perf_counter() - start) / len(rows)
    engine.cache.clear()
    table: list[Line] = [
        {"way": "engine", "questions": len(rows), "seconds_each": ours, "peak_gb": _peak_gb()}
    ]

    prefix = min(shared_length(rows[0].prompt, row.prompt) for row in rows)
    for way, reused in (("generate", 0), ("generate, reused prefix", prefix)):
        once, each, tokens = _baseline(engine.model, prompts, reused, way, progress)
        # The prefix is paid for once for the whole profile, as the engine pays for it.
        seconds = each + once / len(rows)
        same = sum(own == completions[index].tokens for index, own in zip(picked, tokens, strict=True))
        table.append(
            {
                "way": way,
                "questions": sample,
                "seconds_each": seconds,
                "speedup": seconds / ours,
                "same_tokens": same,
            }
        )
    mean = sum(len(row.prompt) for row in rows) / len(rows)
    run.record.notes = {"prompt tokens": round(mean), "shared tokens": prefix, "new tokens": NEW_TOKENS}
    run.record.summary = table
    run.save()
    return run


@torch.no_grad()
def _baseline(
    model: Any, prompts: Sequence[tuple[int, ...]], reused: int, way: str, progress: Progress
) -> tuple[float, float, list[tuple[int, ...]]]:
    """Seconds for the prefix, seconds for each prompt, and the tokens."""
    cache, start = None, time.perf_counter()
    if reused:
        cache = DynamicCache()
        model(
            torch.tensor([prompts[0][:reused]], device=model.device), cache=cache, logits_to_keep=1
        ).logits.cpu()
    once, start, tokens = time.perf_counter() - start, time.perf_counter(), []
    for done, prompt in enumerate(prompts):
        progress(way.capitalize(), done, len(prompts))
        tokens.append(_generate(model, prompt, cache))
        if cache is not None:
            cache.crop(reused - cache.get_seq_length())  # cheaper than a copy for each prompt
    return once, (time.perf_counter() - start) / len(prompts), tokens


def _generate(model: Any, prompt: tuple[int, ...], cache: DynamicCache | None) -> tuple[int, ...]:
    ids = torch.tensor([prompt], device=model.device)
    plain = {
        "do_sample": False,
        "repetition_penalty": 1.0,
        "eos_token_id": None,
        "max_new_tokens": NEW_TOKENS,
    }
    output = model.generate(ids, attention_mask=torch.ones_like(ids), cache=cache, **plain)
    return tuple(output[0, len(prompt) :].tolist())


def _peak_gb() -> float | None:
    """The process's peak resident memory so far, loading included."""
    if sys.platform == "win32":
        return None
    import resource

    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )
