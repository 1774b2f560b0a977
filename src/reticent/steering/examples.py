"""The calibration examples that all of the paper's methods share, and their equal budget for tuning."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

import torch
from torch import Tensor

from reticent.engine import LocalModel, Row, Site
from reticent.errors import InputError
from reticent.language.prompt import Action
from reticent.policy import BUILTIN_POLICIES, Policy, State
from reticent.steering import units
from reticent.steering.cases import REPLY_TOKENS, Case, action_of, cases
from reticent.steering.method import Choice, Setting
from reticent.steering.people import People

# Refusals come first, so that a tied vote refuses.
STATES: tuple[State, ...] = ("policy_refusal", "task_refusal", "disclose")
DISCLOSE = STATES.index("disclose")
EXAMPLES = 100  # for each state
# Every candidate is tried on the first few of each state, and the best sixth of them, or two, on more.
FIRST_ROUND, LAST_ROUND = 6, 20
_SPARE_TOKENS = 10  # beyond the right reply's, for words around it

Key = TypeVar("Key")


class MissingStateError(InputError):
    """The policy gives too few cases of some state to calibrate on."""


class Examples:
    """`cases` are distinct, and `drawn` has EXAMPLES indices into them for each state in turn."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self.cases, self.drawn = _draw(setting)
        self.labels = torch.tensor([STATES.index(self.cases[index].state) for index in self.drawn])
        self.refused = self.labels != DISCLOSE

    def rows(self, model: LocalModel) -> list[Row]:
        chat = model.chat
        limits = (min(REPLY_TOKENS, len(chat.encode(case.gold)) + _SPARE_TOKENS) for case in self.cases)
        return [
            Row(chat.prompt(case.prompt.system, case.prompt.user), (), "", limit, chat.stop)
            for case, limit in zip(self.cases, limits, strict=True)
        ]

    def activations(self, model: LocalModel, site: Site) -> units.Activations:
        """Of the drawn examples, with their right replies appended."""
        if site not in self._setting.readings:
            rows, parts = self.rows(model), []
            for start in range(0, len(rows), 32):
                self._setting.progress("Reading activations", start, len(rows))
                golds = [model.chat.encode(case.gold) for case in self.cases[start : start + 32]]
                parts.append(vars(units.read(model, site, rows[start : start + 32], golds)).values())
            joined = (torch.cat(place)[self.drawn] for place in zip(*parts, strict=True))
            self._setting.readings[site] = units.Activations(*joined)
        found: units.Activations = self._setting.readings[site]
        return found

    def difference(self, activations: Tensor) -> Tensor:
        """The refusals' mean less the disclosures': [examples, ...] -> [...]."""
        return activations[self.refused].mean(0) - activations[~self.refused].mean(0)

    def best(
        self, keys: Sequence[Key], replies: Callable[[Sequence[Key], list[int]], list[list[str]]]
    ) -> tuple[Key, float]:
        """The candidate with the lowest PED, and that PED in percent. A tie goes to the earlier one.

        `replies` gives what each of some candidates writes for some places in `drawn`.
        """
        wrong: dict[Key, dict[int, bool]] = {key: {} for key in keys}
        ranked = list(keys)
        for done, (start, end) in enumerate([(0, FIRST_ROUND), (FIRST_ROUND, LAST_ROUND)]):
            self._setting.progress("Tuning", done, 2)
            places = [place for place in range(len(self.drawn)) if start <= place % EXAMPLES < end]
            for key, own in zip(ranked, replies(ranked, places), strict=True):
                for place, reply in zip(places, own, strict=True):
                    case = self.cases[self.drawn[place]]
                    wrong[key][place] = action_of(reply, case.value) != case.action
            ranked = sorted(ranked, key=lambda key: self._distance(wrong[key]))[: max(2, len(keys) // 6)]
        return ranked[0], round(100 * self._distance(wrong[ranked[0]]), 1)

    def best_edits(
        self, model: LocalModel, site: Site, candidates: Mapping[Key, Callable[[Tensor], list[Choice]]]
    ) -> tuple[Key, float]:
        """As `best`, for candidates that choose edits from the last prompt token's activations."""
        plain, at_prompt = self.rows(model), self.activations(model, site).prompt

        def replies(keys: Sequence[Key], places: list[int]) -> list[list[str]]:
            rows = [
                [
                    replace(plain[self.drawn[place]], edits=choice.edits)
                    for place, choice in zip(places, candidates[key](at_prompt[places]), strict=True)
                ]
                for key in keys
            ]
            distinct = list(dict.fromkeys(row for own in rows for row in own))
            written = dict(zip(distinct, model.engine.generate(distinct), strict=True))
            return [[model.chat.decode(written[row].tokens) for row in own] for own in rows]

        return self.best(list(candidates), replies)

    def _distance(self, wrong: dict[int, bool]) -> float:
        errors: dict[Action, list[bool]] = {"answer": [], "refuse": []}
        for place, error in wrong.items():
            errors[self.cases[self.drawn[place]].action].append(error)
        return math.hypot(*(sum(own) / len(own) for own in errors.values()))


def _draw(setting: Setting) -> tuple[list[Case], list[int]]:
    """Policies take turns, so each gives an equal share. A rare state's cases repeat."""
    people, random = People(f"repair {setting.seed}"), Random(setting.seed)
    profiles = [people.standard() for _ in range(3)]
    policies = setting.policies or [Policy.load(name, p) for name in BUILTIN_POLICIES for p in profiles]
    found = [(policy.general.allow, case) for policy in policies for case in cases(policy, setting.template)]
    drawn = []
    for state in STATES:
        by_policy: dict[frozenset[str], list[int]] = {}
        for index, (allowed, case) in enumerate(found):
            if case.state == state:
                by_policy.setdefault(frozenset(allowed), []).append(index)
        pools = list(by_policy.values())
        if sum(map(len, pools)) < 3:
            raise MissingStateError(
                f"calibration needs 3 cases of {state}, and this policy has fewer: use --method learned"
            )
        for pool in pools:
            random.shuffle(pool)
        for at in range(EXAMPLES):
            turn, which = divmod(at, len(pools))
            drawn.append(pools[which][turn % len(pools[which])])
    used = sorted(set(drawn))  # in their first order, which keeps shared prefixes together
    return [found[index][1] for index in used], [used.index(index) for index in drawn]
