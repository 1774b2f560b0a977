"""The analysis as one HTML file that asks for nothing else."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from reticent.study.analysis import plots, tables
from reticent.study.analysis.core import Analysis


def report(analysis: Analysis, source: str) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files("reticent.study.analysis").joinpath("report.html").read_text(encoding="utf-8")
    look = files("reticent").joinpath("server/pages/static/base.css").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        analysis=analysis, source=source, look=look, tables=tables, plots=plots
    )
