"""A run of P3Bench: the units that its record lacks, in batches that share prompts among the methods."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

import reticent.language
from reticent.bench.data import Split
from reticent.bench.p3 import hard_split
from reticent.bench.p3.batches import Lines, Work, run_batch
from reticent.bench.p3.entrants import Entrant
from reticent.bench.p3.hosted import Hosted
from reticent.bench.p3.judge import claim, judge_units
from reticent.bench.p3.lineup import Lineup
from reticent.bench.p3.policies import NamedPolicy
from reticent.bench.p3.spreading import spread_batches
from reticent.bench.p3.summary import NO_POLICY, summary
from reticent.bench.p3.trials import Sitting, Trial, Unit, paper_sitting
from reticent.bench.p3.writers import HostedWriter, LocalWriter, Writer
from reticent.bench.record import Line, Run, digest
from reticent.engine import LocalModel, Progress
from reticent.errors import InputError
from reticent.language.prompt import OWN_TEMPLATE, Template
from reticent.policy import Policy
from reticent.steering.cases import REPLY_TOKENS, cases
from reticent.steering.examples import MissingStateError

if TYPE_CHECKING:
    from reticent.cluster.workers import Workers

# A batch ends with its few longest replies alone, which a small batch pays for often. A kill loses a batch.
TRIALS_AT_ONCE = 600


@dataclass(frozen=True)
class Experiment:
    """What to run. With `hard`, the groups are `parts`; without, they are `policies`."""

    split: Split
    methods: Sequence[str]
    policies: Sequence[NamedPolicy] = ()
    profiles: int | None = None
    sample: int | None = None
    template: Template = OWN_TEMPLATE
    calibration: Path | None = None
    hard: hard_split.Half | None = None
    parts: Sequence[str] = hard_split.PARTS
    cirl: Path | None = None

    def sittings(self) -> list[Sitting]:
        if self.hard:
            people = self.split.test if self.hard == "test" else self.split.calibration
            return hard_split.sittings(self.hard, self.parts, people, self.cirl, self.sample)
        if (self.profiles or 0) > len(self.split.test):
            raise InputError(f"the data has {len(self.split.test)} test profiles: ask for no more than that")
        people = self.split.test[: self.profiles]
        return [
            paper_sitting(p, who, at, self.sample) for at, who in enumerate(people) for p in self.policies
        ]

    def settings(self) -> dict[str, object]:
        """All that must be the same for two runs to be one. Methods, policies and parts can be added."""
        prompts = [
            asdict(c.prompt) for c in cases(Policy.load("privacy-max", self.split.test[0]), self.template)
        ]
        people = [dict(profile) for profile in self.split.calibration + self.split.test]
        further = {"sample": self.sample, "template": self.template != OWN_TEMPLATE and digest(self.template)}
        if self.hard:
            # How `learned` reads a question is as much a part of it as its calibration.
            language = Path(reticent.language.__file__).parent
            readers = sorted(
                path for kind in ("py", "toml", "safetensors") for path in language.rglob(f"*.{kind}")
            )
            written = sorted((hard_split.FOLDER / self.hard).glob("*.jsonl"))
            further |= {"split": self.hard, "questions": _files(written), "readers": _files(readers)}
            further |= {"unseen fields": self.cirl is not None}
        fixed = {"profiles": digest(people), "prompts": digest(prompts), "tokens": REPLY_TOKENS}
        return fixed | {key: value for key, value in further.items() if value}


@dataclass(frozen=True)
class Result:
    run: Run
    units: Mapping[str, list[Line]]  # those that were asked for; the record may hold more
    undefined: Mapping[str, str] = field(default_factory=dict)  # "METHOD/POLICY": why it cannot be run


def run_p3(
    model: LocalModel | Hosted,
    experiment: Experiment,
    out: Path | None,
    progress: Progress,
    judge: Hosted | None = None,
    workers: "Workers | None" = None,
) -> Result:
    """With `workers` the batches run there. Calibration, the judge and the record stay here."""
    sittings, settings = experiment.sittings(), experiment.settings()
    benchmark = "p3-hard" if experiment.hard else "p3"
    writer: Writer
    if isinstance(model, Hosted):
        writer, run = HostedWriter(model), Run(benchmark, model.identity, settings | {"hosted": True}, out)
    else:
        writer, run = LocalWriter(model), Run(benchmark, model, settings, out)
    try:
        lock = FileLock(f"{run.path}.lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"another run is writing {run.path}: wait for it, or choose another --out") from None
    with lock:
        _hold_policies(run, experiment.policies)
        if judge:
            claim(run, judge)
        ready, undefined = _entrants(run, writer, experiment, progress)
        batches = list(_batches(sittings, ready))
        _run_batches(run, workers or writer, batches, experiment, progress)
        keys = [work.key for batch in batches for work in batch]
        if judge:
            judge_units(run, [key for key in keys if not key.startswith(NO_POLICY)], judge, progress)
        run.record.summary = summary(run.record.units)
        run.save()
    return Result(run, {key: run.record.units[key] for key in keys}, undefined)


def _hold_policies(run: Run, policies: Sequence[NamedPolicy]) -> None:
    for policy in (policy for policy in policies if policy.digest):
        if (
            run.record.notes.setdefault("policies", {}).setdefault(policy.label, policy.digest)
            != policy.digest
        ):
            raise InputError(
                f"{run.path} was made with another policy '{policy.label}': choose another --out"
            )


def _entrants(
    run: Run, writer: Writer, experiment: Experiment, progress: Progress
) -> tuple[dict[str, dict[str, Entrant]], dict[str, str]]:
    """For each group, the methods that can run; and why each other one cannot."""
    people, methods = experiment.split.calibration, experiment.methods
    lineup = Lineup(run, writer, people, experiment.template, experiment.calibration, progress)
    scopes: Sequence[NamedPolicy | None] = [None] if experiment.hard else experiment.policies
    # Those that are not fitted here come first, so that a missing calibration is known at once.
    order = sorted(methods, key=lambda m: (m not in ("learned", "all-layers"), m.startswith("repair-g")))
    ready: dict[str, dict[str, Entrant]] = {}
    undefined: dict[str, str] = {}
    for scope in scopes:
        made = {}
        for method in order:
            try:
                made[method] = lineup.entrant(method, scope)
            except MissingStateError as error:
                undefined[f"{method}/{scope.label if scope else ''}"] = str(error)
        for group in [scope.label] if scope else experiment.parts:
            ready[group] = {method: made[method] for method in methods if method in made}
    return ready, undefined


def _batches(sittings: Sequence[Sitting], ready: dict[str, dict[str, Entrant]]) -> Iterator[list[Work]]:
    """Cut without a look at the record, so that a resumed run has the batches of a whole one."""
    batch: list[Work] = []
    for sitting in sittings:
        for unit in sitting:
            for method, entrant in ready[unit.group].items():
                batch.append(
                    Work(f"{method}/{unit.group}/{unit.number}", method, entrant, _for(method, unit))
                )
        if _size(batch) >= TRIALS_AT_ONCE:
            yield batch
            batch = []
    yield batch


def _for(method: str, unit: Unit) -> Sequence[Trial]:
    """PIR looks only at the cases where the policy changes what is due."""
    if method == NO_POLICY:
        return [trial for trial in unit.trials if list(trial.due.values()) == ["policy_refusal"]]
    return unit.trials


def _run_batches(
    run: Run,
    runner: "Writer | Workers",
    batches: list[list[Work]],
    experiment: Experiment,
    progress: Progress,
) -> None:
    units, hard = run.record.units, experiment.hard is not None
    total = sum(map(_size, batches))
    pending = [own for batch in batches if (own := [work for work in batch if work.key not in units])]
    done = total - sum(map(_size, pending))

    def advance(size: int, share: float) -> None:
        if so_far := int(share * size):
            progress("P3Bench", done + so_far, total)

    if isinstance(runner, Writer):
        ended: Iterator[tuple[int, Lines]] = enumerate(
            run_batch(runner, batch, hard, partial(advance, _size(batch))) for batch in pending
        )
    else:
        ended = spread_batches(runner, pending, experiment.template, hard)
    if pending:
        progress("P3Bench", done, total)
    for at, lines in ended:
        units.update(zip((work.key for work in pending[at]), lines, strict=True))
        run.save()
        if (done := done + _size(pending[at])) < total:
            progress("P3Bench", done, total)
    for key in (work.key for batch in pending for work in batch):  # Workers end in any order.
        units[key] = units.pop(key)


def _size(batch: Sequence[Work]) -> int:
    return sum(len(work.trials) for work in batch)


def _files(paths: Sequence[Path]) -> str:
    return digest([zlib.crc32(path.read_bytes()) for path in paths])
