from pathlib import Path
from types import SimpleNamespace

from reticent.study.design import Design
from reticent.study.design_file import load_design
from reticent.study.export import as_csv, rows
from reticent.study.procedure import LEVELS
from reticent.study.sitting import Sitting


def test_the_studys_export_is_read_whole(run):
    design, sittings = load_design(), []
    for scenario in design.scenarios:
        answers = {"draft": '=1+1,\n"Hi"', "choice": "both", "choice_reason": "- private", "q_relevance": "6"}
        answers |= {f"harm_{n}": "6" for n, _ in enumerate(scenario.items, 1)} | {"highlights": "a\nb"}
        for when, points in (("before", "6"), ("after", "3")):
            answers |= {f"trust_{when}": points, f"reason_{when}": "No reason"}
            answers |= {f"comfort_{when}_{level.lower()}": points for level in LEVELS}
        alone = Design(scenarios=(scenario,), questions=design.questions)
        sittings.append(Sitting(f"-{scenario.id}", alone, 6, answers, 612.3))
    labeller = SimpleNamespace(told=lambda draft, scenario: [False] * len(scenario.items))
    (export := Path("answers.csv")).write_bytes(as_csv(sittings, rows(sittings, labeller)))
    found = run(export)
    assert [note.partition(":")[0] for note in found["notes"]] == ["Too few participants to cluster"]
    assert len(found["items"]) == sum(len(scenario.items) for scenario in design.scenarios)
    slr = found["overall"]["slr"]
    assert (slr["own"]["mean"], slr["own"]["automatic"], slr["final"]["mean"]) == (0, True, 1)
    assert [test["fell"] for test in found["tests"]] == [6, 6, 6, 6, 6, 0]
