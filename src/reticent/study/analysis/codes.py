"""A codebook, how often each of its codes was given, and two coders' agreement on them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from reticent.errors import InputError
from reticent.study.analysis.agreement import CODERS, Agreement, gwet
from reticent.study.analysis.cells import Unreadable, commonest, folded, plain
from reticent.study.analysis.sheet import Row, read_sheet
from reticent.study.procedure import REASONS

MOST_CODES = 500


@dataclass(frozen=True)
class Code:
    name: str
    theme: str = ""


@dataclass(frozen=True)
class CodeCount:
    code: str
    theme: str
    counts: dict[str, int]  # by the keys of REASONS
    people: int  # who were given it for any of their reasons
    ac1: float | None


@dataclass(frozen=True)
class Coding:
    coded: dict[str, int]  # reasons that the first coder read
    codes: list[CodeCount]
    agreement: list[Agreement]


def read_codebook(path: Path) -> dict[str, Code]:
    def known(heading: str) -> str | None:
        return name if (name := folded(heading).removesuffix("s")) in ("code", "theme") else None

    sheet, book, theme = read_sheet(path, known, "the names code and theme"), dict[str, Code](), ""
    for row in sheet.rows:
        theme = plain(row.text("theme")) or theme  # A theme is often written once, above its codes.
        name = plain(row.text("code"))
        if ";" in name or folded(name) in book:
            raise InputError(f"{path}, row {row.number}, column code: give it a name of its own, with no ;")
        if name:
            book[folded(name)] = Code(name, theme)
    if not 0 < len(book) <= MOST_CODES:
        raise InputError(f"{path} has {len(book)} codes: list from 1 to {MOST_CODES} in the column code")
    return book


def count_codes(rows: Sequence[Row], book: Mapping[str, Code] | None) -> Coding | None:
    """With no codebook, the codes are those that the cells hold."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)

    def parse(text: str) -> frozenset[str]:
        names = _split(text, book or {})
        for name in names:
            spellings[folded(name)].append(name)
            if book and folded(name) not in book:
                near = get_close_matches(folded(name), book, 1)
                advice = f"write '{book[near[0]].name}', or " if near else ""
                raise Unreadable(f"a code is not in the codebook: {advice}add it there; put ; between codes")
            if len(spellings) > MOST_CODES:
                raise Unreadable(f"the sheet has more than {MOST_CODES} codes: keep other text out of it")
        return frozenset(map(folded, names))

    first = {when: [row.read(f"codes_{when}", parse) for row in rows] for when in REASONS}
    second = {when: [row.read(f"second_codes_{when}", parse) for row in rows] for when in REASONS}
    coded = {when: sum(cell is not None for cell in cells) for when, cells in first.items()}
    if not any(coded.values()):
        return None
    book = book or {key: Code(commonest(names)) for key, names in sorted(spellings.items())}
    tables: defaultdict[str, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    agreement = []
    for when in REASONS:
        pairs = [
            (a, b) for a, b in zip(first[when], second[when], strict=True) if a is not None and b is not None
        ]
        pooled: Counter[tuple[bool, bool]] = Counter()
        # A code that neither coder gave here, such as another question's, would only inflate agreement.
        for key in {key for a, b in pairs for key in a | b}:
            table = Counter((key in a, key in b) for a, b in pairs)
            tables[key] += table
            pooled += table
        if pooled:
            agreement.append(gwet(f"codes_{when}", CODERS, pooled))
    given = {when: Counter(key for cell in cells for key in cell or ()) for when, cells in first.items()}
    people = Counter(
        key for cells in zip(*first.values(), strict=True) for key in {k for c in cells for k in c or ()}
    )
    counts = [
        CodeCount(
            code.name,
            code.theme,
            {when: given[when][key] for when in REASONS},
            people[key],
            gwet(key, CODERS, tables[key]).ac1 if key in tables else None,
        )
        for key, code in book.items()
    ]
    return Coding(coded, counts, agreement)


def _split(text: str, book: Mapping[str, Code]) -> list[str]:
    """A comma parts codes too, unless the codebook has one with it."""
    pieces = [plain(piece) for piece in re.split(r"[;\r\n]", text)]
    names = [
        plain(name) for piece in pieces for name in ([piece] if folded(piece) in book else piece.split(","))
    ]
    return [name for name in names if name and (folded(name) != "none" or "none" in book)]
