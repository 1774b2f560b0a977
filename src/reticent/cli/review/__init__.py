"""`reticent review`: the hold queue at the terminal."""

from typing import Any

from typer import Typer
from typer.core import TyperGroup

from reticent.cli.review import data, decide, looking, web


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--web" in args and not any(_is_command(self, word, args[:n]) for n, word in enumerate(args)):
            args = ["web", *(word for word in args if word != "--web")]
        elif not args or (args[0].startswith("-") and args[0] != "--help"):
            # Flags may also come before the command.
            at = next((n for n, word in enumerate(args) if _is_command(self, word, args[:n])), None)
            args = ["list", *args] if at is None else [args[at], *args[:at], *args[at + 1 :]]
        return super().parse_args(ctx, args)


def _is_command(group: TyperGroup, word: str, before: list[str]) -> bool:
    return word in group.commands and before[-1:] not in (["--person"], ["--policy"], ["--database"])


app = Typer(
    cls=_ListsByDefault,
    help="Look at held messages, and approve, edit or reject them. With no command, list them. "
    "With --web, serve the review page.",
    rich_markup_mode=None,
)
app.command("list")(looking.list_holds)
for command in (
    looking.show,
    decide.approve,
    decide.edit,
    decide.reject,
    looking.log,
    data.export,
    data.erase,
):
    app.command()(command)
app.command()(web.web)
