"""`reticent bench serve`: each part is a unit of a run, and a finished one is not run again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from reticent.bench.record import Line, Run
from reticent.bench.serve import echo, kills, latency, load
from reticent.bench.serve.rig import Rig, running, start
from reticent.engine import Identity
from reticent.hub import REVISIONS
from reticent.language.embedding import ENCODER
from reticent.steering import Progress

PARTS: dict[str, Callable[[Rig], Iterable[Line]]] = {
    "latency": latency.measure,
    "load": load.measure,
    "kills": kills.measure,
}


@contextmanager
def rigged() -> Iterator[Rig]:
    with TemporaryDirectory() as folder, running(start(echo.__name__)) as upstream:
        yield Rig(Path(folder), upstream)


def run_serve(parts: Sequence[str], out: Path | None, progress: Progress) -> Run:
    run = Run("serve", Identity(ENCODER, REVISIONS[ENCODER], "", ""), {}, out)
    done = run.record.units
    for number, part in enumerate(parts):
        if part not in done:
            progress("Proxies", number, len(parts))
            with rigged() as rig:
                done[part] = list(PARTS[part](rig))
        run.record.summary = [{"part": name, **line} for name in parts for line in done.get(name, ())]
        run.save()
    return run
