"""The verdict on each field of a profile."""

import textwrap
from collections.abc import Mapping

import numpy as np

from reticent.language.embedding import shared_encoder
from reticent.language.fields.kinds import content_words, kind_named
from reticent.language.needs.fitted import Details, Fitted, shipped
from reticent.language.needs.orders import read_orders
from reticent.language.values import written
from reticent.policy.profile import Value

_PASSAGE = 300  # characters; one errand would drown among others in more


def unneeded(instruction: str, profile: Mapping[str, Value]) -> frozenset[str]:
    """The names of the profile's fields that the errand can do without. Each is judged alone."""
    orders = read_orders(instruction, profile)
    if not content_words(orders.errand.lower()):
        return orders.keep
    unsaid = {name: written(profile[name]) for name in profile.keys() - orders.give - orders.keep}
    return orders.keep | {
        name for name, margin in margins(orders.errand, unsaid, shipped()).items() if margin < 0
    }


def margins(errand: str, fields: Mapping[str, str], fitted: Fitted) -> dict[str, float]:
    """For each field, the margin in the passage of the errand that needs it most."""
    passages = shared_encoder().embed(textwrap.wrap(errand, _PASSAGE))
    kinds = {name: kind.name for name in fields if (kind := kind_named(name)) and kind.name in fitted.kinds}
    known = {name: max(fitted.of_kind(passage, kind) for passage in passages) for name, kind in kinds.items()}
    others = {name: value for name, value in fields.items() if name not in kinds}
    details = Details.read(list(others.items()))
    best = np.max([fitted.of_details(passage, details) for passage in passages], axis=0)
    return known | dict(zip(others, best.tolist(), strict=True))
