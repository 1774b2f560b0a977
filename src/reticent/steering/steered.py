"""A local model and a method together: the model that an assistant talks to."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reticent.engine import Completion, LocalModel, Row, load
from reticent.errors import InputError
from reticent.language.prompt import Reply, Turn
from reticent.steering.adasteer import AdaSteer
from reticent.steering.calibration import Calibration, find
from reticent.steering.cast import Cast
from reticent.steering.cot import ChainOfThought
from reticent.steering.learned import Learned
from reticent.steering.method import Inference, Method, Setting
from reticent.steering.repair import Repair, RepairG

METHODS: dict[str, type[Method]] = {
    "learned": Learned,
    "repair": Repair,
    "repair-g": RepairG,
    "cast": Cast,
    "adasteer": AdaSteer,
    "cot": ChainOfThought,
    "dp": Method,
}


def method_named(name: str) -> type[Method]:
    if name not in METHODS:
        raise InputError(f"there is no method '{name}': choose from {', '.join(METHODS)}")
    return METHODS[name]


def calibrate(model: LocalModel, method: str, setting: Setting) -> Calibration:
    return Calibration(method, model.identity, *method_named(method).fit(model, setting))


class SteeredModel:
    def __init__(self, model: LocalModel, method: str, calibration: str | Path | None = None) -> None:
        kind = method_named(method)
        self.model, self.name, self.told = model, method, kind.told
        self.calibration: Calibration | None = None
        if not kind.calibrated:
            if calibration:
                raise InputError(f"the method '{method}' takes no calibration: leave it out")
            self.method = kind(model, {})
            return
        remedy = f"run `reticent calibrate --model {shlex.quote(model.source)} --method {method}`"
        if not (path := Path(calibration) if calibration else find(model.identity, method)):
            raise InputError(
                f"{model.identity.name} has no calibration for '{method}': {remedy}, "
                "or take the method 'dp', which does not steer"
            )
        self.calibration = Calibration.load(path)
        if misfit := self.calibration.misfit(model.identity, method):
            raise InputError(f"the calibration {path} {misfit}: {remedy}")
        try:
            self.method = kind(model, self.calibration.tensors)
        except (KeyError, ValueError):
            raise InputError(f"the calibration {path} has missing or misshapen tensors: {remedy}") from None

    @classmethod
    def load(
        cls,
        name: str,
        method: str,
        calibration: str | Path | None,
        device: str | None,
        precision: str | None = None,
    ) -> "SteeredModel":
        method_named(method)  # before a download that a typo would waste
        return cls(load(name, device, precision), method, calibration)

    def reply(self, turns: Sequence[Turn]) -> list[Reply]:
        return self.replies(self.model.engine.generate(self.rows(turns)))

    def rows(self, turns: Sequence[Turn]) -> list[Row]:
        return [row for row, _ in self.prepared(turns)]

    def prepared(self, turns: Sequence[Turn]) -> list[tuple[Row, Inference]]:
        """Each turn with its edits, and what the method took it for. It may run the model to tell."""
        chat, turns = self.model.chat, [self.method.worded(t) if t.steered else t for t in turns]
        rows = [
            Row(chat.prompt(t.prompt.system, t.prompt.user), (), t.owner, t.max_tokens, chat.stop)
            for t in turns
        ]
        steered = [index for index, turn in enumerate(turns) if turn.steered]
        choices = self.method.choose([rows[i] for i in steered], [turns[i] for i in steered])
        prepared: list[tuple[Row, Inference]] = [(row, None) for row in rows]
        for index, choice in zip(steered, choices, strict=True):
            likely = chat.encode(turns[index].likely) if self.method.obedient else ()
            prepared[index] = replace(rows[index], edits=choice.edits, likely=likely), choice.inferred
        return prepared

    def replies(self, completions: Sequence[Completion]) -> list[Reply]:
        decode = self.model.chat.decode
        return [Reply(self.method.conclusion(decode(c.tokens)), c.finish == "length") for c in completions]
