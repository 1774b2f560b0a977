"""A file as grids of text. A new format is one function, and its suffix in `READERS`."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reticent.errors import InputError
from reticent.files import read_text

MAX_BYTES, MAX_UNPACKED = 32 * 2**20, 64 * 2**20
MAX_ROWS, MAX_COLUMNS = 10_000, 1_000
HEAD = 50  # rows that may stand above the header

Records = Iterable[Sequence[object]]
# Each way to read a file. It has a name if it is one of a workbook's sheets.
Reader = Callable[[Path], Iterable[tuple[str | None, Records]]]
Line = tuple[int, list[str]]  # its number, as a spreadsheet shows it, and its cells


@dataclass(frozen=True, repr=False)
class Grid:
    """Its filled lines. Of one that is too wide, it has a cell more than MAX_COLUMNS."""

    head: list[Line]
    rest: Iterator[Line]
    sheet: str | None


def grids(path: Path) -> list[Grid]:
    found, failures = [], []
    for sheet, records in _reader(path)(path):
        lines = _filled(records, path)
        head: list[Line] = []
        try:
            head.extend(islice(lines, HEAD + 1))
        except InputError as error:
            if sheet is not None:
                raise
            failures.append(error)  # Under the wrong delimiter, good quoting looks broken.
            lines = _failing(error)
        found.append(Grid(head, lines, sheet))
    if failures and not any(grid.head for grid in found):
        raise failures[0]
    return found


def _reader(path: Path) -> Reader:
    if (suffix := path.suffix.lower()) in READERS:
        return READERS[suffix]
    if suffix in (".xls", ".ods", ".numbers", ".xlsb", ".sav"):
        raise InputError(f"cannot read {path.suffix} files: save {path.name} as .xlsx or as CSV UTF-8")
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise InputError(f"{path} is not a sheet: analyse the CSV that `reticent study export {path}` writes")
    return _delimited


def _failing(error: InputError) -> Iterator[Line]:
    yield from ()
    raise error


def _filled(records: Records, path: Path) -> Iterator[Line]:
    for number, record in enumerate(records, 1):
        if number > 2**20:  # a spreadsheet's own limit
            raise InputError(f"{path} has more than {2**20:,} lines: remove the empty ones")
        beyond = filter(None, map(_text, filter(None, islice(record, MAX_COLUMNS, None))))
        if any(cells := [*map(_text, record[:MAX_COLUMNS]), *islice(beyond, 1)]):
            yield number, cells


def _text(value: object) -> str:
    if isinstance(value, float):  # Never three decimals, which could be taken for thousands.
        return str(int(value)) if value.is_integer() else f"{value:.6f}"
    return "" if value is None else str(value).strip()


def _delimited(path: Path) -> list[tuple[None, Records]]:
    def records(delimiter: str) -> Records:
        lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text))
        read = 0
        try:
            for record in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
                read += 1
                yield record
        except csv.Error:
            raise InputError(
                f"{path}, row {read + 1}: a quotation mark is not closed, or a cell has more than "
                f"{csv.field_size_limit():,} characters: mend the cell, or save the file from a spreadsheet"
            ) from None

    text = read_text(path, MAX_BYTES)
    declared = re.match(r'"?sep=(.)"?\r?$', text, re.IGNORECASE | re.MULTILINE)
    return [(None, records(delimiter)) for delimiter in (declared[1] if declared else ",;\t|")]


def _workbook(path: Path) -> Iterator[tuple[str, Records]]:
    import openpyxl

    def records(rows: Iterator[tuple[object, ...]]) -> Records:
        try:
            while True:
                with warnings.catch_warnings(action="ignore"):
                    row = next(rows, None)
                if row is None:
                    return
                yield row
        except Exception:  # A damaged workbook fails in many ways, and the message may quote a cell.
            raise damaged from None

    damaged = InputError(f"{path} is not a readable .xlsx file: save it again, without a password")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    try:
        if fits := len(data) <= MAX_BYTES:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                fits = sum(part.file_size for part in archive.infolist()) <= MAX_UNPACKED
        if fits:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Exception:
        raise damaged from None
    if not fits:
        raise InputError(
            f"{path} is larger than {MAX_BYTES >> 20} MiB, or {MAX_UNPACKED >> 20} MiB unpacked: "
            "save the one sheet as CSV UTF-8"
        )
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record a wrong size.
        yield sheet.title, records(sheet.iter_rows(values_only=True))


# Any other suffix is read as text with delimiters.
READERS: dict[str, Reader] = {".xlsx": _workbook, ".xlsm": _workbook}
