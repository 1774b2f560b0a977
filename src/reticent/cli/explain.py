from dataclasses import asdict

from reticent.cli.options import AsJson, PolicyName, ProfileFile, Recipients, TaskName
from reticent.cli.output import note, note_doubts, print_json, print_table


def explain(
    policy: PolicyName,
    profile: ProfileFile = None,
    to: Recipients = None,
    task: TaskName = None,
    as_json: AsJson = False,
) -> None:
    """Show each field's decision and its reason. With no --to, for a stranger."""
    from reticent.policy import Policy, decide_all

    loaded = Policy.load(policy, profile)
    decisions = decide_all(loaded, to or (), task).values()
    if as_json:
        print_json({"fields": [asdict(decision) for decision in decisions]})
    else:
        print_table(["field", "state", "reason"], [(d.name, d.state, d.reason) for d in decisions])
    note_doubts(loaded)
    if not to and loaded.owner.replies_to:
        note(
            "This is for a stranger. `ask` without --to answers whoever replies_to names; see that with --to."
        )
