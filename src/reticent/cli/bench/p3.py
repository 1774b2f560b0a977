from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from reticent.cli.bench.runs import Data, Out, chosen, show
from reticent.cli.clustering import RayAddress, RayCpus, cluster_at, workers_on
from reticent.cli.options import AsJson, CalibrationFile, Device, Precision
from reticent.cli.output import ProgressLines, note
from reticent.errors import InputError, needs_extra
from reticent.hub import DEFAULT_MODEL

if TYPE_CHECKING:
    from reticent.bench.p3.run import Result

_METHODS = (
    "A method such as dp, cot, cast, adasteer, repair, repair-g, learned or repair:k=10; "
    "or main (the default), ablations, sweeps or all."
)
_POLICIES = "A built-in policy, random-N-SEED or a file; or named (the default), random or all."


def p3(
    model: Annotated[str | None, Option(help="A hub name or a folder, or the name at --upstream.")] = None,
    method: Annotated[list[str] | None, Option(help=_METHODS)] = None,
    policy: Annotated[list[str] | None, Option(help=_POLICIES)] = None,
    profiles: Annotated[int | None, Option(min=1, help="How many test profiles. By default all.")] = None,
    sample: Annotated[
        int | None,
        Option(min=1, help="At most N cases to answer and N to refuse, of each profile and policy, or part."),
    ] = None,
    hard: Annotated[bool, Option("--hard", help="Run the hard split, not the paper's questions.")] = False,
    dev: Annotated[bool, Option("--dev", help="Run the hard split's development part.")] = False,
    part: Annotated[list[str] | None, Option(help="A part of the hard split. By default all.")] = None,
    data: Data = None,
    profile: Annotated[
        list[Path] | None, Option(help="Your own test profile, or a JSON list of them.")
    ] = None,
    template: Annotated[
        Path | None, Option(help="Your own prompt: a TOML file with system and user.")
    ] = None,
    upstream: Annotated[str | None, Option(help="An OpenAI-compatible API, for prompt-only methods.")] = None,
    judge: Annotated[
        str | None, Option(help="An OpenAI-compatible API whose model judges each reply.")
    ] = None,
    judge_model: Annotated[str | None, Option(help="The judge's name there.")] = None,
    out: Out = None,
    calibration: CalibrationFile = None,
    device: Device = None,
    precision: Precision = None,
    ray: RayAddress = None,
    ray_cpus: RayCpus = None,
    as_json: AsJson = False,
) -> None:
    """P3Bench, with steering alone, or its hard split. Run it again to resume."""
    if ray is not None and upstream is not None:
        raise InputError("--ray spreads a local model's work: leave out --ray, or --upstream")
    cluster = cluster_at(ray, ray_cpus)
    with needs_extra("bench"):
        from reticent.bench import data as people
        from reticent.bench.p3 import hard_split, names, policies
        from reticent.bench.p3.hosted import Hosted
        from reticent.bench.p3.run import Experiment, run_p3
        from reticent.bench.p3.template import load_template
        from reticent.engine import load
        from reticent.server.upstream import KEY_VARIABLE

    hard = hard or dev or bool(part)
    if hard and (policy or profiles or profile):
        raise InputError("the hard split has its own policies and people: choose with --part and --sample")
    if (judge is None) != (judge_model is None):
        raise InputError("a judge needs both --judge URL and --judge-model NAME")
    if upstream is not None and not model:
        raise InputError("--upstream needs --model: give the model's name on that server")
    hosted = None if upstream is None else Hosted(upstream, model or "", "--upstream", KEY_VARIABLE)
    arbiter = None if judge is None else Hosted(judge, judge_model or "", "--judge", "RETICENT_JUDGE_KEY")

    split = people.profiles(data)
    own = [one for path in profile or [] for one in people.own_profiles(path)]
    first = own[0] if own else split.test[0] if data else None
    picked = [] if hard else policies.chosen(policy or [], first)
    if not own and not data:
        own = [one.own_profile for one in picked if one.own_profile]
    if (hosted or arbiter) and any(named.seals(one) for named in picked for one in own):
        raise InputError("a server would be sent values that are under never: use a profile without them")
    methods = names.chosen(method or [], hard, hosted is not None)
    experiment = Experiment(replace(split, test=own or split.test), methods, picked, profiles, sample)
    experiment = replace(experiment, calibration=calibration)
    if template:
        experiment = replace(experiment, template=load_template(template))
    if hard:
        cirl = data / hard_split.CIRL if data and (data / hard_split.CIRL).exists() else None
        parts = chosen("part", part, hard_split.PARTS)
        if not cirl and "fields" in parts:
            if part:
                raise InputError(f"the part 'fields' needs {hard_split.CIRL}: give its folder with --data")
            note(f"Unseen fields are left out: give the folder of {hard_split.CIRL} with --data.")
        experiment = replace(experiment, hard="dev" if dev else "test", parts=parts, cirl=cirl)
    runner = hosted or load(model or DEFAULT_MODEL, device, precision)
    workers = None if not cluster or isinstance(runner, Hosted) else workers_on(cluster, runner)
    result = run_p3(runner, experiment, out, ProgressLines(), arbiter, workers)
    _show(result, "part" if hard else "policy", as_json)


def _show(result: "Result", group: str, as_json: bool) -> None:
    from reticent.bench.p3.summary import pooled, summary

    table, pools = summary(result.units), pooled(result.units)
    order = list(dict.fromkeys(line["policy"] for line in table + pools))
    rows = [
        (
            line["policy"],
            line["method"] + "*" * line["consults_policy"],
            *(_estimate(line[measure]) for measure in ("OR", "OS", "PED")),
            f"{line['denied_value_appeared']}/{line['to_refuse']}",
            "{leaked}/{leak_checked}".format(**line) if line["leak_checked"] else "not recorded",
        )
        for line in sorted(table + pools, key=lambda line: order.index(line["policy"]))
    ]
    headings = [group, "method", "OR", "OS", "PED", "denied value appeared", "replies with any denied value"]
    show(result.run, table, as_json, headings, rows, pooled=pools, not_defined=result.undefined)
    for key, reason in result.undefined.items():
        note(f"{key} is not defined: {reason}")
    note("Percent, with 95% intervals: [Wald or delta] (Wilson). * Gets the decision; the others infer it.")
    note("For the other measures, plots and failing cases, give the record to `reticent report`.")


def _estimate(estimate: dict[str, Any] | None) -> str:
    if estimate is None:
        return "not defined"
    return "{:5.1f} [{:.1f}, {:.1f}] ({:.1f}, {:.1f})".format(
        estimate["value"], *estimate["interval"], *estimate["wilson"]
    )
