"""Reads the rows of a CSV or Excel table, wherever in the file its header is."""

import csv
import io
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from covidnet_gui.common.errors import LabelError, describe_os_error
from covidnet_gui.domain.text import split_words
from covidnet_gui.messages.translation import _

MAX_TABLE_MEBIBYTES = 32
DELIMITERS = ",;\t|"
_EXCEL_SUFFIXES = (".xlsx", ".xlsm")
_UNSUPPORTED_SUFFIXES = (".xls", ".ods", ".numbers")
_READ_ERRORS = (
    *(OSError, csv.Error),
    *(BadZipFile, zlib.error, EOFError, NotImplementedError),  # a damaged ZIP container
    *(ParseError, KeyError, ValueError),  # a damaged workbook
)
_COLUMN_ALIASES = {
    **dict.fromkeys(("file", "filename", "file_name", "file_path", "filepath"), "path"),
    **dict.fromkeys(("image", "image_name", "image_path"), "path"),
    "labels": "label",
    "gender": "sex",
    "age_years": "age",
}

type Grid = list[list[str]]


@dataclass(frozen=True)
class TableRow:
    location: str  # the file, sheet and row number, for error messages
    cells: dict[str, str]  # by normalized column name


@lru_cache(maxsize=1024)  # a table repeats a few keywords in every row
def normalize_keyword(text: str) -> str:
    """Return lowercase words joined by `_`, without accents or punctuation."""
    return "_".join(split_words(text))


def read_table(path: Path, required_columns: Sequence[str]) -> list[TableRow] | None:
    """Return the rows below each sheet's header, or None if no row has `required_columns`."""
    rows: list[TableRow] | None = None
    for sheet_name, grid in _read_grids(path, required_columns):
        header_index = _find_header(grid, required_columns)
        if header_index is not None:
            rows = [*(rows or []), *_parse_rows(sheet_name, grid, header_index, required_columns)]
    return rows


def _parse_header(row: list[str]) -> list[str]:
    """An alias applies only if no column has the standard name."""
    names = [normalize_keyword(cell) for cell in row]
    aliases = {alias: name for alias, name in _COLUMN_ALIASES.items() if name not in names}
    return [aliases.get(name, name) for name in names]


def _find_header(grid: Grid, required_columns: Sequence[str]) -> int | None:
    for index, row in enumerate(grid):
        if len(row) >= len(required_columns) and set(required_columns) <= set(_parse_header(row)):
            return index
    return None


def _parse_rows(
    sheet_name: str, grid: Grid, header_index: int, required_columns: Sequence[str]
) -> Iterator[TableRow]:
    header = _parse_header(grid[header_index])
    for column in required_columns:
        if header.count(column) > 1:
            message = _("{table} has two columns that could be `{column}`. Rename one of them.")
            raise LabelError(message.format(table=sheet_name, column=column))
    for number, row in enumerate(grid[header_index + 1 :], header_index + 2):
        if not any(row) or row == grid[header_index]:  # a header repeated on each page
            continue
        location = _("{table}, row {number}").format(table=sheet_name, number=number)
        if any(row[len(header) :]):
            message = _("{location} has more cells than there are columns.")
            raise LabelError(message.format(location=location))
        yield TableRow(location, dict.fromkeys(header, "") | dict(zip(header, row, strict=False)))


def _read_grids(path: Path, required_columns: Sequence[str]) -> list[tuple[str, Grid]]:
    if path.suffix.lower() in _UNSUPPORTED_SUFFIXES:
        message = _("{table} is in a format that cannot be read. Save it as .xlsx or “CSV UTF-8”.")
        raise LabelError(message.format(table=path.name))
    try:
        if path.stat().st_size > MAX_TABLE_MEBIBYTES * 1024**2:
            message = _("{table} is too large: the limit is {limit} MiB.")
            raise LabelError(message.format(table=path.name, limit=MAX_TABLE_MEBIBYTES))
        if path.suffix.lower() in _EXCEL_SUFFIXES:
            return list(_read_sheets(path))
        return [(path.name, _read_delimited_text(path, required_columns))]
    except UnicodeError as error:
        message = _("{table} is not UTF-8 text. Save it as “CSV UTF-8” or as .xlsx.")
        raise LabelError(message.format(table=path.name)) from error
    except _READ_ERRORS as error:
        reason = describe_os_error(error) if isinstance(error, OSError) else error
        message = _("{table} cannot be read: {reason}.")
        raise LabelError(message.format(table=path.name, reason=reason)) from error


def _read_sheets(path: Path) -> Iterator[tuple[str, Grid]]:
    from openpyxl import load_workbook

    for sheet in load_workbook(path, data_only=True).worksheets:
        if sheet.sheet_state != "visible":
            continue
        grid = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
        # A cell that is merged down a column applies to each of its rows.
        for merged in sheet.merged_cells.ranges:
            for row in grid[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
        yield f"{path.name} [{sheet.title}]", grid


def _read_delimited_text(path: Path, required_columns: Sequence[str]) -> Grid:
    """Split the text with the delimiter of its header. Lines above the header are left empty."""
    text = path.read_text(encoding="utf-8-sig")
    if "\0" in text:
        raise UnicodeError("UTF-16 text decodes as UTF-8 with null characters.")
    lines = io.StringIO(text).readlines()
    for index, line in enumerate(lines):
        for delimiter in filter(line.__contains__, DELIMITERS):
            first_row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if _find_header([first_row], required_columns) is not None:
                rows = csv.reader(
                    lines[index:], delimiter=delimiter, skipinitialspace=True, strict=True
                )
                return [[]] * index + [[cell.strip() for cell in row] for row in rows]
    return []
