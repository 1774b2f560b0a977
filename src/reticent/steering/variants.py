"""REPAIR's settings, which give the paper's ablations. They follow the method's name: repair:site=mlp."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from reticent.errors import InputError

UnitSite = Literal["heads", "residual", "mlp"]
Design = Literal["full", "patch", "steer", "refuse", "disclose"]
Role = Literal["weak", "refuse", "disclose", "balanced"]  # by 2 * good at disclosure + good at refusal


class Variant(BaseModel):
    """With no `k` or `alpha`, it is tuned. With a `site`, k is as many numbers as one layer has."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    k: int | None = Field(None, ge=1)
    alpha: float | None = Field(None, ge=0, le=1e6)
    heads: Literal["auroc", "random"] = "auroc"
    site: UnitSite | None = None
    design: Design = "full"
    role: Role | None = None


def parse(name: str) -> tuple[str, dict[str, object]]:
    """A method's plain name, and its settings."""
    plain, *parts = name.split(":")
    if parts and not plain.startswith("repair"):
        raise InputError(f"the method '{plain}' takes no settings: leave out the colon and what follows")
    try:
        variant = Variant.model_validate(dict(part.partition("=")[::2] for part in parts))
    except ValidationError as error:
        [first, *_] = error.errors()
        fix = f"choose from {', '.join(Variant.model_fields)}, as in repair:k=10"
        fix = fix if first["type"] == "extra_forbidden" else first["msg"].replace("Input", "it")
        raise InputError(f"the setting '{first['loc'][0]}' of '{name}' is not valid: {fix}") from None
    if variant.site and variant.k:
        raise InputError(f"in '{name}', the site's equal budget fixes k: leave one of them out")
    return plain, variant.model_dump(exclude_unset=True)
