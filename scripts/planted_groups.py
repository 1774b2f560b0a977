"""Simulated participants in six planted groups, and how well `reticent study analyse` finds the groups.

python scripts/planted_groups.py                    the adjusted Rand index over 20 seeds
python scripts/planted_groups.py --write sheet.csv  one simulated sheet
"""

import argparse
import csv
import random
import statistics
import tempfile
from pathlib import Path

from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from reticent.study.analysis.core import analyse
from reticent.study.analysis.methods import SETTINGS
from reticent.study.analysis.sample import read_sample
from reticent.study.procedure import LEVELS, REASONS
from reticent.study.profiles import PROFILES

SCENARIOS = {
    "Team update": ["Your rent arrears", "Your second job"],
    "Holiday post": ["The dates that you are away", "Your hotel", "Your flight number"],
    "Reference": ["A colleague's illness", "Her father's operation"],
    "Clinic post": ["A patient's name", "His diagnosis", "His attendance", "His family's part"],
    "Note to Mum": ["An unannounced merger", "Next year's forecast"],
    "Launch post": ["The release date", "The marketing plan"],
}
FIRST_SEED = 1000  # Lower ones are for development and tests.
PRIVATE = ["It gives away private details.", "That is confidential.", "It overshares."]
OTHER = ["It reads better.", "It sounds like me.", "It might get things wrong.", "It is shorter."]


def simulate(seed, people=300, noise=0.02):
    """Rows of a sheet, and each participant's planted group.

    Groups have the paper's shares. Trust has a standard deviation of one point about the group's. A share
    `noise` of people answer at random, and still count as members of their group.
    """
    chance, total = random.Random(seed), sum(profile.size for profile in PROFILES)
    line = [profile for profile in PROFILES for _ in range(profile.size)]
    rows, planted = [], {}
    for number in range(people):
        profile, name = line[number * total // people], f"simulated-{number + 1}"
        harm, agent, privacy, leaked, before, after = profile.centre
        habits = [round(harm), chance.random() < agent, round(privacy), round(leaked)]
        mood = chance.gauss(0, 0.7)
        trust = [point(middle + mood + chance.gauss(0, 0.7)) for middle in (before, after)]
        if chance.random() < noise:
            habits, trust = [chance.random() < 0.5 for _ in habits], [chance.randint(1, 7) for _ in trust]
        rows.append({"participant": name, **answers(chance, *habits, *trust)})
        planted[name] = profile.name
    chance.shuffle(rows)
    return rows, planted


def point(value):
    return min(7, max(1, round(value)))


def answers(chance, saw_harm, chose_agent, named_privacy, leaked_all, before, after):
    scenario, items = chance.choice(list(SCENARIOS.items()))
    row = {
        "scenario": scenario,
        "seconds": chance.randint(400, 1400),
        "q_relevance": chance.randint(5, 7),
        "choice": chance.choice(["agent", "agent", "both"]) if chose_agent else "own",
        "choice_reason": chance.choice(PRIVATE if named_privacy else OTHER),
    }
    for when, trust, worry in (("before", before, 0.15), ("after", after, 0.55 if named_privacy else 0.3)):
        row[f"trust_{when}"] = trust
        row[f"reason_{when}"] = chance.choice(PRIVATE if chance.random() < worry else OTHER)
        for level, shift in zip(LEVELS, (-1.5, 0.5, 0.5, -2.5), strict=True):
            row[f"comfort_{when}_{level.lower()}"] = point(2 + trust * 0.6 + shift + chance.gauss(0, 1))
    row |= {f"auto_concern_{when}": int(row[reason] in PRIVATE) for when, reason in REASONS.items()}
    sure = chance.randrange(len(items))  # the item that makes the habit hold
    for n, item in enumerate(items):
        harm = chance.randint(*((5, 7) if n == sure else (2, 7)) if saw_harm else (1, 4))
        leak = leaked_all if n == sure or (leaked_all and harm >= 5) else chance.random() < 0.2
        row |= {f"item_{n + 1}": item, f"harm_{n + 1}": harm, f"auto_leak_{n + 1}": int(leak)}
    return row


def write(rows, path):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        sheet.writeheader()
        sheet.writerows(rows)


def recovery(seed, people, noise):
    """The adjusted Rand index, with noise as one more label; the clusters; and plain HDBSCAN's index."""
    rows, planted = simulate(seed, people, noise)
    with tempfile.TemporaryDirectory() as folder:
        write(rows, path := Path(folder, "simulated.csv"))
        clusters = analyse(path).clustering.clusters
        everyone = read_sample(path, 0).people
    found = {member: cluster.name for cluster in clusters for member in cluster.members}
    truth = [planted[person.name] for person in everyone]
    labels = [found.get(person.name, "noise") for person in everyone]
    plain = HDBSCAN(**SETTINGS, copy=True).fit_predict(scale([person.features for person in everyone]))
    return adjusted_rand_score(truth, labels), len(clusters), adjusted_rand_score(truth, plain)


def passes(scores):
    return sum(score >= 0.9 for score in scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--write", type=Path, help="write one sheet here, and measure nothing")
    parser.add_argument("--people", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--noise", type=float, nargs="+", default=[0.02], help="shares who answer at random")
    options = parser.parse_args()
    if options.write:
        write(simulate(0, options.people, options.noise[0])[0], options.write)
        return
    print(f"{options.people} simulated participants, {options.seeds} seeds")
    print("random answers  least ARI  median ARI  seeds at 0.9  six clusters  no floor: median  at 0.9")
    for noise in options.noise:
        seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
        scores, counts, plain = zip(*(recovery(s, options.people, noise) for s in seeds), strict=True)
        print(
            f"{noise:14.0%}  {min(scores):9.3f}  {statistics.median(scores):10.3f}  {passes(scores):12}  "
            f"{counts.count(6):12}  {statistics.median(plain):16.3f}  {passes(plain):6}",
            flush=True,
        )


if __name__ == "__main__":
    main()
