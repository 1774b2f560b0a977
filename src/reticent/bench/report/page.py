"""The runs as one HTML page that asks for nothing else."""

import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from reticent.bench.report import ablations, about, failures, layout, memorisation, results
from reticent.bench.report.layout import Block
from reticent.bench.report.runs import Run
from reticent.language.visible import escaped

# In the page's order. Their titles and prose are in sections.toml.
_OF_P3: dict[str, Callable[[Sequence[Run]], list[Block]]] = {
    "main": results.main,
    "trade": results.trade,
    "hard": results.hard_split,
    "random": results.random_policies,
    "ignorance": results.ignorance,
    "accuracy": results.accuracies,
    "fields": results.fields,
    "selection": ablations.selection,
    "shared": ablations.shared,
    "sites": ablations.sites,
    "designs": ablations.designs,
    "tuned": ablations.tuned,
    "sweeps": ablations.sweeps,
    "settings": ablations.other_settings,
    "auroc": ablations.heat_maps,
    "roles": ablations.roles,
    "judge": results.judge,
}


def page(runs: Sequence[Run], failures_file: str) -> str:
    of_p3 = [run for run in runs if run.of_p3]
    blocks = {"runs": about.runs(runs)}
    blocks |= {name: section(of_p3) for name, section in _OF_P3.items() if of_p3}
    blocks["memorisation"] = memorisation.blocks(runs)
    blocks["others"] = about.other_benchmarks(
        [r for r in runs if r.record.benchmark != memorisation.BENCHMARK]
    )
    sections, prose = [], tomllib.loads(_text("bench/report/sections.toml"))
    for name, found in blocks.items():
        if (ours := any(block.ours for block in found)) or "command" in prose[name]:
            sections.append({"name": name, "blocks": found, "ours": ours, **prose[name]})
    return rendered(
        "page.html",
        runs=runs,
        of_p3=of_p3,
        sections=sections,
        layout=layout,
        failures=failures,
        failures_file=failures_file,
    )


def rendered(name: str, **content: object) -> str:
    look = _text("server/pages/static/base.css") + _text("bench/report/page.css")
    return _environment().get_template(name).render(look=look, **content)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("reticent.bench.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )


def _text(name: str) -> str:
    return files("reticent").joinpath(name).read_text(encoding="utf-8")


def _visible(value: object) -> object:
    """Markup, a subclass of str, is ours and stays as it is."""
    return escaped(value) if type(value) is str else value
