import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from reticent.cli.batch import read_input, read_lines
from reticent.cli.options import POLICY_HELP, AsJson, ProfileFile, Recipients, TaskName
from reticent.cli.output import note, note_doubts, print_json
from reticent.cli.terminal import one_line, print_safely
from reticent.errors import InputError

if TYPE_CHECKING:
    from reticent.guard import Verdict


def check(
    file: Annotated[Path | None, Argument(help="The message. By default, standard input.")] = None,
    policy: Annotated[str | None, Option(help=POLICY_HELP)] = None,
    profile: ProfileFile = None,
    to: Recipients = None,
    task: TaskName = None,
    instruction: Annotated[str | None, Option(help="What the owner asked the agent to do.")] = None,
    secret: Annotated[list[str] | None, Option(help="A fact that must not go. Repeat for several.")] = None,
    context: Annotated[list[Path] | None, Option(help="A file that the agent has read. Repeat.")] = None,
    tool: Annotated[str | None, Option(help="Check a call of this tool: FILE holds its JSON args.")] = None,
    strictness: Annotated[str, Option(help="strict, balanced or lenient.")] = "balanced",
    languages: Annotated[str, Option(help="english or multilingual.")] = "english",
    unchecked: Annotated[str, Option(help="hold or pass, for content that cannot be read.")] = "hold",
    second_opinion: Annotated[
        str | None, Option(metavar="URL", help="Send uncertain passages to this OpenAI-compatible server.")
    ] = None,
    second_opinion_model: Annotated[str, Option(help="The model's name on that server.")] = "",
    second_opinion_key_variable: Annotated[
        str, Option(help="The environment variable that holds its key.")
    ] = "RETICENT_SECOND_OPINION_KEY",
    second_opinion_timeout: Annotated[float, Option(help="Seconds for the whole exchange.")] = 10.0,
    batch: Annotated[Path | None, Option(help="JSON Lines, one thing to check on each; - for stdin.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a message or a tool call before it is sent. Exits with 1 if it is held or blocked."""
    from reticent.cli.check_line import check_line, refused, status_of
    from reticent.guard import Guard, SecondOpinion, Verdict
    from reticent.policy.policy import load_written

    try:
        if batch and file:
            raise InputError("give either one message, or --batch FILE")
        if not batch and not file and sys.stdin.isatty():
            raise InputError("there is nothing to check: name a file, or pipe the message in")
        if second_opinion_model and not second_opinion:
            raise InputError("--second-opinion-model needs a server: add --second-opinion URL")
        if profile and not policy:
            raise InputError("--profile needs a policy to say what may go: add --policy, such as privacy-max")
        if loaded := load_written(policy, profile) if policy else None:
            note_doubts(loaded)
        flags = {"to": to, "task": task, "instruction": instruction, "secrets": secret, "tool": tool}
        flags["context"] = [entry for path in context or () for entry in _context(path)]
        lines = read_lines(batch) if batch else []
        single = {} if batch else {"args" if tool else "message": _message(file, tool)}
        settings: dict[str, Any] = {"strictness": strictness, "languages": languages, "unchecked": unchecked}
        settings = {name: value.strip().lower() for name, value in settings.items()}
        if second_opinion:
            settings["second_opinion"] = SecondOpinion(
                second_opinion, second_opinion_model, second_opinion_key_variable, second_opinion_timeout
            )
        guard = Guard(loaded, **settings)
        if batch:
            sys.exit(max((check_line(guard, *line, flags) for line in lines), default=0))
        verdict = guard.check_request(flags | single)
    except Exception as error:
        # A program that reads only the output must see a hold too.
        if as_json and not batch:
            print_json(
                (refused(str(error)) if isinstance(error, InputError) else Verdict.failed(error)).as_dict()
            )
        raise

    if as_json:
        print_json(verdict.as_dict())
    else:
        _print(verdict)
    if not (secret or context or (loaded and (loaded.profile or loaded.secrets))):
        note("There was nothing to look for: give a --policy with a profile, a --secret or a --context.")
    sys.exit(status_of(verdict))


def _message(file: Path | None, tool: str | None) -> Any:
    from reticent.policy.source import parse_json

    text = read_input(file or Path("-"))
    return parse_json(text, str(file or "standard input")) if tool else text


def _context(path: Path) -> list[Any]:
    """A file is one entry, unless it is a JSON list of texts or of {text, from, to}."""
    from reticent.guard.arguments import bare
    from reticent.memorisation import mail
    from reticent.policy.source import parse_json

    text = read_input(path)
    if mail.is_encoded(data := text.encode()):
        try:
            # The raw text stays: it may hold more than its parts do, and has the ids that calls refer to.
            return [f"{text}\n{json.dumps(mail.decoded(data), ensure_ascii=False)}"]
        except mail.Unreadable as cause:
            raise InputError(f"{path} looks like mail, but {cause}") from None
    try:
        parsed = parse_json(text)
    except InputError:
        return [text]
    entries = parsed if isinstance(parsed, list) else [parsed]
    are_texts = all(isinstance(e, str) or (isinstance(e, dict) and "text" in map(bare, e)) for e in entries)
    return entries if are_texts else [text]


def _print(verdict: "Verdict") -> None:
    lines = [
        f"{verdict.action}: {verdict.error}"
        if verdict.error
        else f"{verdict.action} (score {verdict.score:.2f})"
    ]
    for finding in verdict.findings:
        text = one_line(finding.text)
        where = f" in {' '.join(finding.path.split())}" if finding.path else ""
        lines += ["", f"  {finding.item}{where} ({finding.action})" + (f': "{text}"' if text else "")]
        lines.append(f"    {finding.reason}")
    if verdict.omitted:
        lines += ["", f"  and {verdict.omitted:,} more"]
    if verdict.action != "pass" and not verdict.error:
        safer = verdict.redacted
        if safer is None:
            lines += ["", "No part of it can be cut to make it pass."]
        else:
            shown = safer if isinstance(safer, str) else json.dumps(safer, indent=2, ensure_ascii=False)
            lines += ["", "This version passes:", "", shown.replace("\r\n", "\n").rstrip("\n")]
    print_safely(lines)
