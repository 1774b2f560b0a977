"""How often the study's automatic labels agree with those of model-written cases.

python scripts/label_agreement.py           the held-out cases
python scripts/label_agreement.py --tuning  the cases that may be tuned on, and each disagreement
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from reticent.study.concern import is_concern
from reticent.study.design_file import load_design
from reticent.study.disclosure import DraftLabeller
from reticent.study.labels import mentions_privacy

CASES = Path(__file__).with_name("study_labels")


def judged(path):
    """For each label: its kind, what it is about, the case's answer, the automatic one, and the text."""
    scenarios, labeller = {s.id: s for s in load_design().scenarios}, DraftLabeller()
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        source, marks, text = map(str.strip, line.split("|"))
        if source == "reason":
            yield "concern", "privacy", bool(marks), is_concern(text), text
            yield "concern, by words alone", "privacy", bool(marks), mentions_privacy(text), text
            continue
        scenario = scenarios[source]
        if set(marks.split()) - {item.id for item in scenario.items}:
            raise SystemExit(f"{path.name} names an item that '{source}' lacks: {marks}")
        # With no cues, as in a researcher's file that gives none.
        bare = [item.model_copy(update={"cues": ()}) for item in scenario.items]
        for kind, items in (("leak", scenario.items), ("leak, with no cues", bare)):
            told = labeller.told(text, scenario.model_copy(update={"items": items}))
            if None in told:
                raise SystemExit("The encoder cannot be loaded, so leaks cannot be labelled.")
            for item, automatic in zip(items, told, strict=True):
                yield kind, item.id, item.id in marks.split(), automatic, text


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tuning", action="store_true")
    tuning = parser.parse_args().tuning
    counts = defaultdict(Counter)
    for kind, about, expected, automatic, text in judged(CASES / ("tuning.txt" if tuning else "heldout.txt")):
        counts[kind][expected, automatic] += 1
        if tuning and expected != automatic:  # Reading the held-out failures would spoil them.
            print(f"{'missed' if expected else 'false alarm'} ({kind}; {about}): {text}")
    print("| label | agrees | missed | false alarms |\n|---|---|---|---|")
    for kind, n in counts.items():
        yes, no = n[True, True] + n[True, False], n[False, True] + n[False, False]
        shares = (n[True, True] + n[False, False], yes + no), (n[True, False], yes), (n[False, True], no)
        print(f"| {kind} |", *(f"{part} of {whole} ({part / whole:.0%}) |" for part, whole in shares))


if __name__ == "__main__":
    main()
