"""`reticent bench review`: each owner and seed is a unit of a run, and a finished one is not run again."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from reticent.bench.record import Line, Run, digest
from reticent.bench.review import crowd
from reticent.bench.review.simulation import OWNERS, simulate
from reticent.bench.review.world import POLICY, WORLD
from reticent.engine import Identity
from reticent.hub import REVISIONS
from reticent.language.embedding import ENCODER
from reticent.steering import Progress

PARTS = ("learning", "page")
SEEDS = range(101, 111)  # The tests use others.
_WAITING = (20, crowd.HOLDS)


def run_review(parts: Sequence[str], out: Path | None, progress: Progress) -> Run:
    settings = {"world": digest([path.read_text(encoding="utf-8") for path in (POLICY, WORLD)])}
    run = Run("review", Identity(ENCODER, REVISIONS[ENCODER], "", ""), settings, out)
    units: dict[str, Callable[[Path], Iterable[Line]]] = {}
    if "learning" in parts:
        units |= {f"{name}/{seed}": partial(_life, name, seed) for name in OWNERS for seed in SEEDS}
    if "page" in parts:
        units |= {f"page/{waiting}": partial(crowd.measure, waiting=waiting) for waiting in _WAITING}
    done = run.record.units
    for number, (name, measure) in enumerate(units.items()):
        if name not in done:
            progress("Review", number, len(units))
            with TemporaryDirectory() as folder:
                done[name] = list(measure(Path(folder)))
            run.save()
    lives = [_summed(name, [done[f"{name}/{s}"][0] for s in SEEDS]) for name in OWNERS if "learning" in parts]
    pages = [{"part": "page", **line} for name in units if name.startswith("page/") for line in done[name]]
    run.record.summary = lives + pages
    run.save()
    return run


def _life(owner: str, seed: int, folder: Path) -> list[Line]:
    return [simulate(OWNERS[owner], seed, folder)]


def _summed(owner: str, lives: list[Line]) -> Line:
    return {
        "part": "learning",
        "simulated_owner": owner,
        **{key: sum(life[key] for life in lives) for key in lives[0]},
        "seeds_halved": sum(2 * life["held_last"] <= life["held_first"] for life in lives),
        "seeds_no_more_leaks": sum(life["leaks_last"] <= life["leaks_first"] for life in lives),
    }
