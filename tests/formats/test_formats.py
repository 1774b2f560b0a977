"""Files that earlier releases wrote. Never change a sample: add one for each new version."""

from pathlib import Path

import reticent
from reticent import Flow, Policy, decide
from reticent.bench.record import Record
from reticent.steering import Calibration

HERE = Path(__file__).parent


def test_a_version_1_policy_opens():
    policy = Policy.load(HERE / "policy-1.toml")
    flow = Flow("current_medications", "lee@clinic.example", "renew_prescription")
    assert decide(policy, flow).state == "disclose"
    assert (len(policy.profile), len(policy.secrets), len(policy.tools)) == (4, 1, 2)


def test_a_version_1_calibration_opens():
    calibration = Calibration.load(HERE / "calibration-1.safetensors")
    assert (calibration.method, calibration.model.name, calibration.notes["steps"]) == ("learned", "tiny", 1)
    assert {name: tuple(tensor.shape) for name, tensor in calibration.tensors.items()} == {
        "answer": (3, 4, 8),
        "refuse": (3, 4, 8),
    }


def test_a_version_1_run_record_opens():
    record = Record.load(HERE / "run-1.json")
    assert (record.benchmark, record.model.name, record.summary[0]["questions"]) == ("speed", "tiny", 208)


def test_every_public_name_can_be_imported():
    names = {"Answer", "Assistant", "Decision", "Flow", "InputError", "Policy", "Question", "decide"}
    assert {getattr(reticent, name).__name__ for name in reticent.__all__} >= names
