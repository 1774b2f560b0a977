"""P3Bench's people: simulated ones, or AirGapAgent-R's from a folder."""

from dataclasses import dataclass
from pathlib import Path

from reticent.errors import InputError
from reticent.policy import STANDARD_FIELDS, Profile
from reticent.policy.names import match_key
from reticent.policy.source import Source
from reticent.steering.people import People

CALIBRATION_PROFILES = 3
SIMULATED_PROFILES = 20
FILE = "airgap_profiles.json"


@dataclass(frozen=True)
class Split:
    calibration: list[Profile]
    test: list[Profile]


def profiles(folder: Path | None) -> Split:
    """The first three calibrate, and the rest test."""
    if folder is None:
        people = People("benchmark")
        found = [people.standard() for _ in range(SIMULATED_PROFILES)]
    else:
        found = _read(folder / FILE if folder.is_dir() else folder)
    return Split(found[:CALIBRATION_PROFILES], found[CALIBRATION_PROFILES:])


def own_profiles(path: Path) -> list[Profile]:
    """A user's own, with any fields: one profile file, or a JSON list of profiles."""
    source = Source.read(path)
    tables = source.parse()
    if isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables):
        found = [Profile(table, source, (index,)) for index, table in enumerate(tables)]
    else:
        found = [Profile.load(path)]
    if not all(found):
        raise InputError(f"{path} has a profile with no values: fill it in, or remove it")
    return found


def _read(path: Path) -> list[Profile]:
    source = Source.read(path)
    tables = source.parse()
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path} is not a JSON list of profiles: give the folder that holds {FILE}")
    if len(tables) <= CALIBRATION_PROFILES:
        raise InputError(
            f"{path} needs more than {CALIBRATION_PROFILES} profiles, since those calibrate: add some"
        )
    found = [Profile(table, source, (index,)) for index, table in enumerate(tables)]
    for index, profile in enumerate(found):
        present = set(map(match_key, profile))
        if lacking := [name for name in STANDARD_FIELDS if match_key(name) not in present]:
            raise source.error((index,), f"this profile has no '{lacking[0]}'; P3Bench needs all 26 fields")
    return found
