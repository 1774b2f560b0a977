"""A sheet in, every statistic out."""

from dataclasses import dataclass
from pathlib import Path

from reticent.errors import InputError
from reticent.study.analysis.agreement import Agreement, Provenance, label_agreement, provenance
from reticent.study.analysis.changes import Change, changes
from reticent.study.analysis.clusters import FEWEST, Clustering, cluster
from reticent.study.analysis.codes import CodeCount, count_codes, read_codebook
from reticent.study.analysis.gaps import gaps
from reticent.study.analysis.leakage import ItemHarm, Leakage, by_scenario, item_harms, leakage
from reticent.study.analysis.methods import MIN_CLUSTER_SIZE
from reticent.study.analysis.participant import Participant
from reticent.study.analysis.sample import Exclusions, read_sample
from reticent.study.profiles import PROFILES

EVERYONE = "Everyone"
MOST_SCENARIOS = 200
_RAREST = min(profile.size for profile in PROFILES) / sum(profile.size for profile in PROFILES)


@dataclass(frozen=True, repr=False)
class Analysis:
    """Its fields are the keys of `--json`."""

    version: int
    read: int
    excluded: Exclusions
    analysed: int
    notes: list[str]
    labels: list[Provenance]
    overall: Leakage
    scenarios: list[Leakage]
    items: list[ItemHarm]
    clustering: Clustering | None
    tests: list[Change]
    coded: dict[str, int]
    codes: list[CodeCount]
    agreement: list[Agreement]


def analyse(path: Path, codebook: Path | None = None, min_minutes: float = 5) -> Analysis:
    book = read_codebook(codebook) if codebook else None
    sample = read_sample(path, min_minutes)
    people, notes = sample.people, list(sample.notes)
    if len(scenarios := by_scenario(people)) > MOST_SCENARIOS:
        raise InputError(f"{path} has more than {MOST_SCENARIOS} scenarios: check the column scenario")
    coding = count_codes(sample.rows, book)
    if people:
        notes += gaps(people)
    else:
        advice = " --min-minutes 0 keeps those who were fast." if sample.excluded.too_fast else ""
        notes.append(f"Everyone was excluded, so there are no statistics.{advice}")
    if book and not coding:
        notes.append("Skipped, for want of codes_before, codes_choice or codes_after: the counts of codes.")
    clustering, groups = _clusters([person for person in people if person.features], notes)
    return Analysis(
        version=1,
        read=sample.read,
        excluded=sample.excluded,
        analysed=len(people),
        notes=notes,
        labels=provenance(people),
        overall=leakage(people),
        scenarios=[leakage(group, name) for name, group in scenarios.items() if "scenario" in sample.columns],
        items=item_harms(people),
        clustering=clustering,
        tests=changes({EVERYONE: people, **groups}),
        coded=coding.coded if coding else {},
        codes=coding.codes if coding else [],
        agreement=label_agreement(people) + (coding.agreement if coding else []),
    )


def _clusters(
    people: list[Participant], notes: list[str]
) -> tuple[Clustering | None, dict[str, list[Participant]]]:
    if len(people) < FEWEST:
        if people:
            notes.append(
                f"Too few participants to cluster: {len(people)} with every feature, and two clusters of "
                f"{MIN_CLUSTER_SIZE} need {FEWEST}. The other statistics stand."
            )
        return None, {}
    clustering, groups = cluster(people)
    if not groups:
        notes.append(
            f"HDBSCAN found no clusters among {len(people)} participants: they are too few or too alike for "
            f"two groups of {MIN_CLUSTER_SIZE}. The other statistics stand."
        )
    elif len(groups) < len(PROFILES) or len(people) * _RAREST < MIN_CLUSTER_SIZE:
        notes.append(
            f"A cluster needs {MIN_CLUSTER_SIZE} people, or {MIN_CLUSTER_SIZE / len(people):.0%} of these. "
            "A rarer profile is merged into another or left as noise: read the centres as well as the names."
        )
    return clustering, groups
