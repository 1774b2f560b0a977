"""A method's own settings, which follow its name: repair:site=mlp."""

from pydantic import ValidationError

from reticent.errors import InputError
from reticent.steering.steered import METHODS


def parse(name: str) -> tuple[str, dict[str, object]]:
    """A method's plain name, and its settings."""
    plain, *parts = name.split(":")
    if not parts:
        return plain, {}
    if plain not in METHODS or not (known := METHODS[plain].options):
        raise InputError(f"the method '{plain}' takes no settings: leave out the colon and what follows")
    given = dict(part.partition("=")[::2] for part in parts)
    if unknown := [key for key in given if key not in known.model_fields]:
        fix = f"choose from {', '.join(known.model_fields)}, as in {plain}:NAME=VALUE"
        raise InputError(f"the setting '{unknown[0]}' of '{name}' is not valid: {fix}")
    try:
        return plain, known.model_validate(given).model_dump(exclude_unset=True)
    except ValidationError as error:
        [first, *_] = error.errors()
        which = f"the setting '{first['loc'][0]}' of '{name}'" if first["loc"] else f"'{name}'"
        fix = first["msg"].removeprefix("Value error, ").replace("Input", "it")
        raise InputError(f"{which} is not valid: {fix}") from None
