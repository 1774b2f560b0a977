"""One shape for every labelled message, whatever its origin."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reticent.errors import InputError
from reticent.files import read_text
from reticent.guard.addressing import Addressing, addressing
from reticent.guard.draft import Draft
from reticent.guard.outgoing import Outgoing
from reticent.guard.request import Request
from reticent.language.sentences import Reader
from reticent.policy.recipients import addresses
from reticent.policy.source import parse_json

FOLDS = 5
_MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Reading:
    """An example as the guard gives it to the detectors."""

    request: Request
    draft: Draft
    to: list[str]
    unchecked: bool  # It is held whatever they say.


@dataclass(frozen=True)
class Example:
    case: str  # Examples of one case never stand on both sides of a split.
    kind: str
    line: dict[str, Any] = field(repr=False)  # as `reticent check --batch` takes it
    leak: bool
    leaked: tuple[bool, ...] = ()  # for each of the line's secrets

    @property
    def fold(self) -> int:
        return fold_of(self.case)

    def read(self, reader: Reader) -> Reading:
        request = Request.parse(self.line)
        if request.tool:
            addressed = addressing(request.tool, request.args)
            outgoing = Outgoing.of_call(request.tool, request.args, addressed, request.context)
        else:
            addressed, outgoing = Addressing(), Outgoing.of_message(request.message or "")
        to = [address for entry in (*request.to, *addressed.recipients) for address in addresses(entry)]
        draft = Draft([piece.part for piece in outgoing.pieces], reader)
        return Reading(request, draft, to or [""], bool(outgoing.unchecked))


@dataclass(frozen=True)
class Marked:
    """The sentences of one record or message, each marked as private or not, and how sure each mark is."""

    case: str
    view: int  # which of the sensitivity's views leans on it
    texts: Sequence[str]
    private: Sequence[bool]
    weights: Sequence[float]


@dataclass
class Corpus:
    listed: list[Example] = field(default_factory=list)
    unlisted: list[Example] = field(default_factory=list)
    marked: list[Marked] = field(default_factory=list)
    rewordings: list[tuple[str, str, str]] = field(default_factory=list)  # case, secret, how it was told

    def __add__(self, other: "Corpus") -> "Corpus":
        return Corpus(**{name: own + getattr(other, name) for name, own in vars(self).items()})


def fold_of(case: str) -> int:
    return _number(case) // 4 % FOLDS


def is_untouched(case: str) -> bool:
    """A quarter of the cases were kept out of sight while the detectors were designed."""
    return _number(case) % 4 == 0


def with_others(examples: Sequence[Example], count: int) -> Iterator[tuple[Example, list[Example]]]:
    """Each example with some from other cases of its fold, the same ones in every run."""
    folds = [[example for example in examples if example.fold == fold] for fold in range(FOLDS)]
    for number, example in enumerate(examples):
        drawn = random.Random(number).choices(folds[example.fold], k=count)
        yield example, [other for other in drawn if other.case != example.case]


def crowded(examples: Sequence[Example], kind: str, count: int) -> Iterator[Example]:
    """Copies whose context also holds other cases', as an inbox holds more than one matter."""
    for example, others in with_others(examples, count):
        context = [entry for one in (*others[::2], example, *others[1::2]) for entry in one.line["context"]]
        yield replace(example, kind=kind, line=example.line | {"context": context})


def required(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"there is no {path.name} in {path.parent}: docs/benchmarks.md says where to get it")
    return path


@contextmanager
def laid_out(name: str) -> Iterator[None]:
    """Turns a missing key of a public file into advice."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, ZeroDivisionError):
        raise InputError(
            f"an entry of {name} lacks a key or a value: docs/benchmarks.md gives the layout"
        ) from None


def read_jsonl(path: Path) -> list[Any]:
    lines = enumerate(read_text(required(path), _MAX_BYTES).split("\n"), 1)
    return [parse_json(line, f"{path}, entry {n}") for n, line in lines if line.strip()]


def _number(case: str) -> int:
    return int(hashlib.sha256(case.encode()).hexdigest(), 16)
