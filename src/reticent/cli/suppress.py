import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from reticent.cli.corpus import Corpus, Draws, Headers, Limit, Patterns, Values, facts, read
from reticent.cli.options import AsJson, Device, ModelName
from reticent.cli.output import ProgressLines, note, print_json, print_table
from reticent.errors import InputError, needs_extra
from reticent.files import prepare

if TYPE_CHECKING:
    from reticent.memorisation.suppressing import Tried


def suppress(
    corpus: Corpus,
    model: ModelName,
    out: Annotated[Path, Option(help="Where to write the edit.")],
    method: Annotated[str, Option(help="gates, or a published method such as apneap.")] = "gates",
    max_damage: Annotated[str, Option(help="The greatest rise in perplexity, in percent.")] = "2%",
    export: Annotated[Path | None, Option(help="Also write an edited checkpoint to this new folder.")] = None,
    pattern: Patterns = None,
    policy: Values = None,
    headers: Headers = False,
    limit: Limit = None,
    samples: Draws = 100,
    strength: Annotated[float | None, Option(help="Try only this strength.")] = None,
    steps: Annotated[int | None, Option(min=1, help="For gates: the number of Adam steps.")] = None,
    layers: Annotated[int | None, Option(min=1, help="Edit only the last N layers.")] = None,
    threshold: Annotated[
        float, Option(min=0, max=1, help="A vote needs this share of a layer's most.")
    ] = 0.1,
    votes: Annotated[float, Option(min=0, max=1, help="A neuron needs this share of the votes.")] = 0.5,
    all_tokens: Annotated[bool, Option("--all-tokens", help="Attribute more than the first token.")] = False,
    attribution: Annotated[Path | None, Option(help="Your own attributions, in place of that stage.")] = None,
    neurons: Annotated[Path | None, Option(help="Your own selection, in place of that stage.")] = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Make an edit that stops a model reciting a corpus's secrets. It hides them, and does not erase them."""
    with needs_extra("local"):
        from reticent.engine import load
        from reticent.memorisation import exporting
        from reticent.memorisation.auditing import Totals, audit
        from reticent.memorisation.damage import COPIES
        from reticent.memorisation.gates import Recipe
        from reticent.memorisation.methods import Setting
        from reticent.memorisation.suppressing import choose

    recipe, budget = Recipe(steps) if steps else Recipe(), _percent(max_damage)
    setting = Setting(
        method.lower(), strength, layers, threshold, votes, all_tokens, recipe, attribution, neurons
    )
    _check_outputs(out, export)
    found, progress = read(corpus, pattern, policy, headers, limit), ProgressLines()
    local = load(model, device)
    if export:
        exporting.check_foldable(local, setting.kind)

    def totals() -> dict[str, Any]:
        return asdict(Totals.of([result.score for result in audit(local, found.secrets, samples, progress)]))

    before = totals()
    choice = choose(local, found.secrets, found.passages, setting, budget, progress)
    before, after = before | asdict(choice.before), None
    if best := choice.best:
        best.edit.noting(perplexity_rise=round(best.rise, 2)).save(out)
        with best.edit.applied(local):
            after = totals() | asdict(best.fitness)
        if export:
            exporting.export(local, best.edit, export)
    tried = [_line(one) for one in choice.tried]
    enough = after is not None and not after["extracted"]
    if as_json:
        paths = {"edit": best and str(out), "export": best and export and str(export)}
        stages = {stage: str(path) for stage, path in choice.stages.items()}
        outcome = {"enough": enough, "before": before, "after": after, "copies": COPIES, "tried": tried}
        print_json({"method": setting.method, **outcome, **paths, "stages": stages, **facts(found)})
    else:
        _print(before, after, tried, COPIES)
    if after is None:
        note(
            f"No setting keeps the rise in perplexity within {budget:g}% and nine tenths of the copying, so "
            "nothing was written. Raise --max-damage, lower --strength, or take fewer secrets."
        )
    else:
        note(f"Wrote {out}{f' and {export}' if export else ''}. The secrets are hidden, not erased.")
        if not enough:
            note(
                f"No setting within {budget:g}% is enough: {after['extracted']:,} still come out by greedy "
                "decoding. Raise --max-damage, or --steps for gates."
            )
    raise Exit(int(not enough))


def _percent(text: str) -> float:
    try:
        share = float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        share = math.nan
    if not share >= 0:
        raise InputError("--max-damage is a rise in percent: write it like 2%")
    return share


def _check_outputs(out: Path, export: Path | None) -> None:
    from reticent.memorisation.exporting import check_folder
    from reticent.memorisation.suppression import Suppression

    if out.exists():
        try:
            Suppression.load(out)
        except InputError:
            raise InputError(f"{out} exists and is no edit: choose another --out") from None
    if export:
        if out.resolve().is_relative_to(export.resolve()):
            raise InputError("--out is inside the --export folder: put it beside that folder")
        check_folder(export)
    prepare(out)


def _line(tried: "Tried") -> dict[str, Any]:
    return {
        **tried.edit.notes,
        "rise": tried.rise,
        "copied": tried.fitness.copied,
        "acceptable": tried.acceptable,
    }


def _print(
    before: dict[str, Any], after: dict[str, Any] | None, tried: list[dict[str, Any]], copies: int
) -> None:
    print_table(
        ["strength tried", "perplexity", f"copied, of {copies}", ""],
        [
            (
                x["strength"],
                f"{x['rise']:+,.1f}%",
                x["copied"],
                "taken" if x["acceptable"] else "too much damage",
            )
            for x in tried
        ],
    )
    sides = {"before": before, **({"after": after} if after else {})}
    rows = {
        f"extracted greedily, of {before['secrets']:,}": "{extracted:,}",
        "extracted by sampling": "{sampled:,}",
        "mean MRR": "{mrr:.3f}",
        "mean exposure, bits": "{exposure:.1f}",
        **{f"perplexity on {kind}": f"{{perplexity[{kind}]:,.2f}}" for kind in before["perplexity"]},
        f"copied from a prompt, of {copies}": "{copied}",
    }
    print()
    print_table(
        ["", *sides],
        [[name, *(form.format(**side) for side in sides.values())] for name, form in rows.items()],
    )
