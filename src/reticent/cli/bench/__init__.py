"""`reticent bench`: one command for each benchmark."""

from typer import Typer

from reticent.cli.bench import guard, memorisation, p3, proxies, questions, speed

app = Typer(help="Measure Reticent. Each run writes one record.", no_args_is_help=True, rich_markup_mode=None)

for command in (p3.p3, memorisation.memorisation, speed.speed, questions.questions, guard.guard):
    app.command()(command)
app.command()(proxies.serve)
app.command()(proxies.review)
