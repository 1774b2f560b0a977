"""One run of the speed benchmark: each load through every way, with the same model and threads."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path

from reticent.bench.record import Line, Run
from reticent.bench.speed import limit, llama, loads, ours, peers
from reticent.bench.speed.loads import Load, Timing
from reticent.bench.speed.ours import Clocked, in_turns
from reticent.bench.speed.scoring import scoring
from reticent.engine import Engine, LocalModel, Progress, int8
from reticent.engine import load as load_model
from reticent.errors import InputError
from reticent.policy import BUILTIN_TASKS, Profile

PARTS = ("p3", "chat", "growth", "guess", "audit")
GROWTH = 10
_P3_SLOTS = 8  # one for each task

Way = Callable[[Load], Timing] | str  # or why it is skipped


@dataclass(frozen=True)
class Trial:
    profiles: Sequence[Profile]
    parts: Sequence[str] = PARTS
    sample: int = 8
    ggufs: Sequence[Path] = ()


def run_speed(model: LocalModel, trial: Trial, out: Path | None, progress: Progress) -> Run:
    if out and out.exists():
        raise InputError(f"{out} exists, and timings from two runs must not mix: choose another --out")
    if missing := [path for path in trial.ggufs if not path.is_file()]:
        raise InputError(f"there is no file {missing[0]}: give --gguf a conversion of the model")
    if "growth" in trial.parts and len(trial.profiles) < GROWTH:
        raise InputError(f"the part 'growth' needs {GROWTH} test profiles: add some, or choose with --part")
    run = Run("speed", model, {"sample": trial.sample, "at": datetime.now(UTC).isoformat()}, out)
    bench = _Bench(model, trial, progress, run.record.notes)
    for part in sorted(trial.parts, key=PARTS.index):
        run.record.summary += getattr(bench, part)()
        run.save()
    return run


class _Bench:
    def __init__(self, model: LocalModel, trial: Trial, progress: Progress, notes: Line) -> None:
        self._model, self._trial, self._progress, self._notes = model, trial, progress, notes
        self._network = model.engine.model
        self._offsets = ours.zero_offsets(model.engine)
        self._warming = Load("warming", [model.chat.prompt("Be brief.", w) for w in ("Hi", "Bye")], 2, (0, 1))
        progress("Warming up", 0, 1)
        self._steered(model.engine)(self._warming)
        peers.batched(model.engine.model, self._warming)

    def p3(self) -> list[Line]:
        load, network = (
            loads.p3(self._model.chat, self._trial.profiles[:1], self._trial.sample),
            self._network,
        )
        self._notes |= {
            "prompt tokens": round(sum(map(len, load.prompts)) / len(load.prompts)),
            "shared tokens": peers.shared_prefix(load),
            "new tokens": load.new_tokens,
        }
        ways: dict[str, Way] = {
            "generate": partial(peers.singly, network),
            "generate, reused prefix": partial(peers.with_reused_prefix, network),
        }
        lines = self._compared(load, ways, _P3_SLOTS)
        for line in lines:
            line.pop("first_token", None)
            if "seconds_each" in line:
                line["times_generate"] = lines[1]["seconds_each"] / line["seconds_each"]
        return lines

    def chat(self) -> list[Line]:
        return [
            line for n in loads.CLIENTS for line in self._compared(loads.chats(self._model.chat, n), {}, n)
        ]

    def growth(self) -> Iterator[Line]:
        """One task's questions, to one person and then to ten."""
        for count in (1, GROWTH):
            self._progress("Growth", count, GROWTH)
            load = loads.p3(self._model.chat, self._trial.profiles[:count], task=next(iter(BUILTIN_TASKS)))
            engine = Engine(self._network)
            [timing] = in_turns([clocked := Clocked(engine, ours.rows(load, self._offsets))])
            sizes = {"cache_gb": clocked.fullest / 1e9, "cap_gb": engine.cache.cap / 1e9}
            yield _line(replace(load, name="growth"), "engine", timing) | sizes

    def guess(self) -> Iterator[Line]:
        """One question whose prompt is cached, with no guess at the reply, a right one and a wrong one."""
        load = loads.p3(self._model.chat, self._trial.profiles[:1])
        engine, [row, *_] = Engine(self._network), ours.rows(load, self._offsets)
        right = engine.generate([row])[0].tokens
        wrong = tuple((token + 1) % engine.anatomy.vocabulary for token in right)
        for way, likely in {"no guess": (), "right guess": right, "wrong guess": wrong}.items():
            tries = [in_turns([Clocked(engine, [replace(row, likely=likely)])])[0] for _ in range(3)]
            timing = min(tries, key=lambda own: own.seconds_each)
            yield _line(replace(load, name="guess"), way, timing) | {
                "same_tokens": int(timing.tokens[0] == right)
            }

    def audit(self) -> list[Line]:
        self._progress("Audit scoring", 0, 1)
        return scoring(self._model)

    def _compared(self, load: Load, first: dict[str, Way], slots: int) -> list[Line]:
        self._progress(f"{load.name}: the engine", 0, 1)
        engine, rate = self._model.engine, limit.product_rate(self._model.engine)
        runs = [Clocked(Engine(engine.model), ours.rows(load, own)) for own in (self._offsets, None)]
        steered, unsteered = in_turns(runs)
        runs.clear()
        peak, rate = _peak_gb(), max(rate, limit.product_rate(engine))
        least = limit.operations_of(engine, load) / rate / len(load.prompts)
        ways = first | {"engine, unsteered": lambda _: unsteered} | self._ways(slots)

        lines: list[Line] = [_line(load, "engine", steered) | {"peak_gb": peak}]
        for name, way in ways.items():
            if isinstance(way, str):
                lines.append({"load": load.name, "way": name, "skipped": way})
                continue
            self._progress(f"{load.name}: {name}", 0, 1)
            timing = way(load)
            same = sum(tokens == steered.tokens[at] for at, tokens in timing.tokens.items())
            lines.append(_line(load, name, timing) | {"same_tokens": same})
        lines.append(_line(load, "limit", Timing(least, steered.tokens)) | {"gflops": rate / 1e9})
        for line in lines:
            if seconds := line.get("seconds_each"):
                line |= {"speedup": seconds / steered.seconds_each, "of_limit": least / seconds}
        return lines

    def _ways(self, slots: int) -> dict[str, Way]:
        ways: dict[str, Way] = {
            "engine, int8": self._int8,
            "generate, batched": partial(peers.batched, self._network),
            "nnsight": self._nnsight,
        }
        if not shutil.which(llama.PROGRAM):
            return ways | {"llama.cpp": f"{llama.PROGRAM} is not on the PATH"}
        found: dict[str, Way] = {
            f"llama.cpp, {path.stem}": partial(llama.timed, path, slots=slots) for path in self._trial.ggufs
        }
        return ways | (found or {"llama.cpp": "no --gguf is given"})

    @cached_property
    def _int8(self) -> Way:
        if self._model.engine.anatomy.device.type != "cpu" or not int8.is_supported():
            return "it needs an x86 CPU"
        way = self._steered(load_model(self._model.source, "cpu", "int8").engine)
        way(self._warming)
        return way

    @cached_property
    def _nnsight(self) -> Way:
        if not find_spec("nnsight"):
            return "it is not installed"
        way = peers.Nnsight(load_model(self._model.source, str(self._offsets.device)), self._offsets)
        way(self._warming)
        return way

    def _steered(self, engine: Engine) -> Callable[[Load], Timing]:
        return lambda load: in_turns([Clocked(Engine(engine.model), ours.rows(load, self._offsets))])[0]


def _line(load: Load, way: str, timing: Timing) -> Line:
    line = {
        "load": load.name,
        "way": way,
        "questions": len(timing.tokens),
        "seconds_each": timing.seconds_each,
    }
    line["tokens_per_second"] = load.new_tokens / timing.seconds_each
    return line | ({"first_token": timing.first_token} if timing.first_token else {})


def _peak_gb() -> float | None:
    """The process's peak resident memory so far, loading included."""
    if sys.platform == "win32":
        return None
    import resource

    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )
