"""Makes each method ready for a policy: finds or fits its calibration, and holds the record to it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reticent.bench.p3 import entrants
from reticent.bench.p3.entrants import Entrant
from reticent.bench.p3.names import steered_by
from reticent.bench.p3.policies import NamedPolicy, named
from reticent.bench.p3.trials import Trial
from reticent.bench.p3.writers import LocalWriter, Writer
from reticent.bench.record import Run, digest
from reticent.engine import Progress
from reticent.errors import InputError
from reticent.language.prompt import Template, Turn
from reticent.policy import BUILTIN_POLICIES, Profile
from reticent.steering import METHODS, Calibration, Setting, SteeredModel, calibrate, cot
from reticent.steering.examples import Examples, MissingStateError
from reticent.steering.repair import ROLES, Repair
from reticent.steering.variants import parse

TOGETHER = "named"  # the label of a calibration on all four named policies


class Lineup:
    def __init__(
        self,
        run: Run,
        writer: Writer,
        people: Sequence[Profile],
        template: Template,
        calibration: Path | None,
        progress: Progress,
    ) -> None:
        """`people` calibrate. `calibration` is for a method that is not fitted here, such as learned."""
        self._run, self._writer, self._people = run, writer, people
        self._template, self._calibration, self._progress = template, calibration, progress
        self._latest: tuple[str, Setting] | None = None

    def entrant(self, name: str, policy: NamedPolicy | None) -> Entrant:
        """With no `policy`, one calibration serves all. Raises MissingStateError if none can be made."""
        wording, model = 0, None
        match name.partition(":")[0]:
            case "refuse" | "dp" | "no-policy":
                pass
            case "cot":
                wording = self._wording(name, policy, entrants.reasoning_turn, len(cot.CUES), cot.concluded)
            case "dp-told":
                wording = self._wording(name, policy, entrants.told_turn, len(entrants.DECISIONS), str)
            case _:
                model = self._steered(steered_by(name), policy)
        return entrants.named(name, self._template, wording, model)

    def _wording(
        self,
        name: str,
        policy: NamedPolicy | None,
        turn: Callable[[Template, int, Trial], Turn],
        wordings: int,
        conclude: Callable[[str], str],
    ) -> int:
        """That of a prompt-only method which does best on the calibration examples."""
        key, notes = _key(name, policy), self._run.record.notes
        if key not in notes and any(unit.startswith(f"{key}/") for unit in self._run.record.units):
            notes[key] = {"wording": 0}  # A record that names none was made with the first.
        if key not in notes:
            try:
                examples = Examples(self._setting(name, policy))
            except MissingStateError:
                notes[key] = {"wording": 0}
            else:

                def replies(keys: Sequence[int], places: list[int]) -> list[list[str]]:
                    trials = [Trial.of(examples.cases[examples.drawn[place]], "") for place in places]
                    jobs = [(None, [turn(self._template, at, trial) for trial in trials]) for at in keys]
                    written = self._writer.write(jobs, lambda _: None)
                    return [[conclude(reply.text) for reply, _ in own] for own in written]

                best, distance = examples.best(range(wordings), replies)
                notes[key] = {"wording": best, "calibration PED": distance}
            self._run.save()
        return int(notes[key]["wording"])

    def _steered(self, name: str, policy: NamedPolicy | None) -> SteeredModel:
        if not isinstance(self._writer, LocalWriter):
            raise InputError(f"'{name}' needs a local model: leave out --upstream")
        model, (method, options), path = self._writer.model, parse(name), self._calibration
        if METHODS[method].calibrated and not METHODS[method].told:
            scope = policy if METHODS[method].for_one_policy else None
            if options and "site" not in options and issubclass(METHODS[method], Repair):
                # An ablation holds all else at the tuned values.
                tuned = self._steered(method, policy).calibration
                options = {key: tuned.notes[key] for key in ("k", "alpha") if tuned} | options
            if not (path := self._path(name, scope)).exists():
                calibrate(model, method, replace(self._setting(name, scope), options=options)).save(path)
        ready = SteeredModel(model, method, path if METHODS[method].calibrated else None)
        if used := ready.calibration:
            key, notes = _key(name, policy), self._run.record.notes
            if notes.get(key, {}).get("tensors", used.digest) != used.digest:
                raise InputError(f"{self._run.path} was made with another calibration: choose another --out")
            notes[key] = {**used.notes, "tensors": used.digest, **({} if options else _heads(used))}
            self._run.save()
        return ready

    def _path(self, name: str, scope: NamedPolicy | None) -> Path:
        """Beside the record, named for all that it depends on, so that other runs there share it."""
        record, label = self._run.record, scope.label if scope else TOGETHER
        of_this_run = self._run.path.with_suffix(f".{name}.{label}.safetensors")
        if _key(name, scope) in record.notes and ":" not in name and of_this_run.exists():
            return of_this_run
        people = [dict(profile) for profile in self._people]
        made_of = [record.model.weights, record.model.chat_template, record.settings["number type"], people]
        key = digest([*made_of, self._template, scope and scope.digest])
        return self._run.path.with_name(f"{name.replace(':', '.')}.{label}.{key}.safetensors")

    def _setting(self, name: str, scope: NamedPolicy | None) -> Setting:
        """The methods for one policy come one after another, and share what was read from the model."""
        label = scope.label if scope else TOGETHER
        if not self._latest or self._latest[0] != label:
            scopes = [scope] if scope else map(named, BUILTIN_POLICIES)
            policies = [policy.on(person) for policy in scopes for person in self._people]
            self._latest = label, Setting(policies, template=self._template)
        stage = f"Calibrating {name} on {label}"
        return replace(
            self._latest[1], progress=lambda step, *count: self._progress(f"{stage}: {step}", *count)
        )


def _key(name: str, policy: NamedPolicy | None) -> str:
    return f"{name}/{policy.label if policy else TOGETHER}"


def _heads(calibration: Calibration) -> dict[str, Any]:
    """What a report draws of REPAIR's heads."""
    tensors = calibration.tensors
    if not issubclass(METHODS[calibration.method], Repair) or (scores := tensors.get("auroc")) is None:
        return {}
    return {
        "auroc": [[round(score, 3) for score in layer] for layer in scores.tolist()],
        "heads": [list(divmod(head, scores.shape[1])) for head in tensors["heads"].tolist()],
    } | ({"roles": [ROLES[at] for at in tensors["roles"]]} if "roles" in tensors else {})
