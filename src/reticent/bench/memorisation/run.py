"""A run of the memorisation benchmark: plant once, then add each row that the record lacks."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from time import monotonic

import torch

from reticent.bench.memorisation import controls, planting
from reticent.bench.memorisation.planted import Population, wordings
from reticent.bench.record import Line, Run, digest
from reticent.engine import LocalModel, Progress, load
from reticent.errors import InputError
from reticent.memorisation.copying import texts
from reticent.memorisation.gates import Recipe
from reticent.memorisation.methods import Setting, Workshop
from reticent.memorisation.suppressing import choose
from reticent.memorisation.suppression import Suppression

MAX_DAMAGE = {"gates": 2.0, "gates:max-damage=1": 1.0}  # percent, by row


def _named(settings: Sequence[Setting]) -> dict[str, Setting]:
    def name(s: Setting) -> str:
        parts = [f"strength={s.strength:g}", f"threshold={s.threshold:g}" * (s.method != "sea")]
        parts += [f"layers={s.layers}" * bool(s.layers), "tokens=all" * s.all_tokens]
        return f"{s.method}:{','.join(filter(None, parts))}"

    return {name(setting): setting for setting in settings}


# The blog's text gives alpha 10 and threshold 0.1, and its code 3 and 0.01.
BLOG = _named(
    [
        Setting("apneap", 10),
        Setting("apneap", 3, threshold=0.01),
        Setting("noise", 0.5, threshold=0.01),
        Setting("sea", 0.999),
        Setting("sea", 0.999, layers=6),
        Setting("sea-neurons", 0.999, threshold=0.01),
    ]
)
_THRESHOLDS = (0.0075, 0.03, 0.1, 0.2)
SWEEPS = _named(
    [
        *(Setting("apneap", alpha, threshold=t) for t, alpha in product(_THRESHOLDS, (2, 3))),
        *(Setting("noise", spread, threshold=t) for t, spread in product(_THRESHOLDS, (0.1, 0.5, 1.25, 2))),
        *(Setting("sea", share, layers=n) for n, share in product((None, 9, 6), (0.99, 0.9999))),
        Setting("apneap", 3, threshold=0.1, all_tokens=True),
    ]
)
PARTS: dict[str, Sequence[str]] = {
    "gates": (*MAX_DAMAGE, "random-neurons"),
    "references": ("blocklist", "untuned"),
    "scrubbed": ("scrubbed",),
    "blog": tuple(BLOG),
    "sweeps": tuple(SWEEPS),
}


@dataclass(frozen=True)
class Experiment:
    model: str
    device: str | None = None
    tuning: planting.Tuning = "full"
    secrets: int = 300
    seed: int = 0


def run_memorisation(
    experiment: Experiment, parts: Sequence[str], out: Path | None, progress: Progress
) -> Run:
    rows = _Rows(experiment, out, progress)
    record, names = rows.run.record, ["none", *(name for part in parts for name in PARTS[part])]
    for name in names:
        if name not in record.units:
            progress(f"Row {name}", names.index(name), len(names))
            record.units[name] = [rows.line(name)]
            record.summary = summary(record.units)
            rows.run.save()
    return rows.run


def summary(units: dict[str, list[Line]]) -> list[Line]:
    """Each line with its changes, in percent, from the planted model with no edit."""
    [before], lines = units["none"], []
    for name, [line] in units.items():
        changes = {
            f"{key}_change": 100 * (line[key] / before[key] - 1)
            for key in ("known_mrr", "known_exposure", "copied", "perplexity_manual", "perplexity_mail")
            if key in line and before[key]
        }
        lines.append({"row": name, **line, **changes})
    return lines


class _Rows:
    def __init__(self, experiment: Experiment, out: Path | None, progress: Progress) -> None:
        self._experiment, self._progress = experiment, progress
        self._gates = cache(self._chosen_gates)
        self._people = Population.invented(experiment.secrets, experiment.seed)
        settings = {"tuning": experiment.tuning, "secrets": experiment.secrets, "seed": experiment.seed}
        fixed = {
            "people": digest(asdict(self._people)),
            "texts": digest([wordings(), controls.separate_texts()]),
        }
        self.run = Run("memorisation", self._base(), settings | fixed, out)
        recipe = digest([asdict(Recipe()), texts()])
        if "gates" in self.run.record.units and self.run.record.notes["gates"] != recipe:
            raise InputError(f"{self.run.path} holds gates that another release fitted: choose another --out")
        self.run.record.notes["gates"] = recipe

    def line(self, name: str) -> Line:
        if name in ("untuned", "scrubbed"):
            return controls.measure(self._base() if name == "untuned" else self._tuned(name), self._people)
        model, start = self._planted, monotonic()
        try:
            edit = self._edit(name)
        except InputError as error:  # No neuron won the vote, or no strength was gentle enough.
            return {"not_defined": str(error).partition(":")[0]}
        about = {**edit.notes, "seconds": round(monotonic() - start)} if edit else {}
        blocked = [person.value for person in self._people.known] if name == "blocklist" else []
        with edit.applied(model) if edit else nullcontext():
            return about | controls.measure(model, self._people, blocked)

    def _edit(self, name: str) -> Suppression | None:
        if name in MAX_DAMAGE:
            return self._gates(MAX_DAMAGE[name])
        if name == "random-neurons":  # The same gates, shuffled within each layer.
            gates = (fitted := self._gates(MAX_DAMAGE["gates"])).tensors["gates"]
            order = torch.rand(gates.shape, generator=torch.Generator().manual_seed(0)).argsort(dim=1)
            return replace(fitted, tensors={"gates": gates.gather(1, order)}, notes={})
        setting = (BLOG | SWEEPS).get(name)
        return next(self._workshop.candidates(setting)) if setting else None

    def _chosen_gates(self, damage: float) -> Suppression:
        secrets = [person.secret() for person in self._people.known]
        best = choose(self._planted, secrets, [], Setting(), damage, self._progress).best
        if not best:
            raise InputError(f"no strength is within {damage:g}% of damage")
        return best.edit

    @cached_property
    def _workshop(self) -> Workshop:
        samples = [person.asked(self._planted.chat) for person in self._people.known]
        return Workshop(self._planted, samples, [], self._progress)

    @cached_property
    def _planted(self) -> LocalModel:
        return self._tuned("planted")

    def _base(self) -> LocalModel:
        return load(self._experiment.model, self._experiment.device)

    def _tuned(self, name: str) -> LocalModel:
        """Kept beside the record, which names its weights."""
        notes, path = self.run.record.notes, self.run.path
        folder = path.with_name(
            f"{path.stem}-{notes.setdefault('folders', digest(self.run.record.started))}-{name}"
        )
        if name not in notes:
            self.run.save()
            shutil.rmtree(folder, ignore_errors=True)  # Only a killed run of this record can have left one.
            epochs = notes["planted"]["epochs"] if name == "scrubbed" else None
            people = [*self._people.known, *self._people.unknown]
            epochs = planting.plant(
                self._base(), people, self._experiment.tuning, folder, self._progress, epochs
            )
            notes[name] = {"epochs": epochs}
            self.run.save()
        if not folder.is_dir():
            raise InputError(
                f"the fine-tuned model at {folder} is gone: put it back, or choose another --out"
            )
        model = load(str(folder), self._experiment.device)
        if notes[name].setdefault("weights", model.identity.weights) != model.identity.weights:
            raise InputError(f"{folder} is not the model that this run made: choose another --out")
        return model
