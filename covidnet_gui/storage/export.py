"""Writes visits, or their counts, as CSV or as JSON lines."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any, TextIO

from covidnet_gui.domain.visit import Visit
from covidnet_gui.storage import csv_export
from covidnet_gui.storage.backup import reject_store_path
from covidnet_gui.storage.errors import translate_errors
from covidnet_gui.storage.repository import load_visit
from covidnet_gui.storage.store import Store
from covidnet_gui.storage.summary import Summary, compute_summary
from covidnet_gui.storage.visit_json import serialize_record
from covidnet_gui.storage.worklist_query import WorklistQuery, list_matching_keys

SUMMARY_COLUMNS = ("group", "value", "count")


class TableFormat(StrEnum):
    CSV = ".csv"
    JSONL = ".jsonl"


def get_table_format(path: Path) -> TableFormat:
    return TableFormat.JSONL if path.suffix.lower() == TableFormat.JSONL else TableFormat.CSV


@contextmanager
def open_visit_writer(
    path: Path, table_format: TableFormat, serialize: Callable[[Visit], dict[str, Any]]
) -> Iterator[Callable[[Visit], object]]:
    """Yield a function that appends one visit. `serialize` builds the object of a JSON line."""
    with _open_table(path, table_format) as file:
        if table_format == TableFormat.JSONL:
            yield lambda visit: file.write(json.dumps(serialize(visit)) + "\n")
        else:
            writer = csv.DictWriter(file, csv_export.COLUMNS)
            writer.writeheader()
            yield lambda visit: writer.writerow(csv_export.build_row(visit))


def export_visits(store: Store, path: Path, query: WorklistQuery) -> int:
    """Write the visits that match `query`, and return their number."""
    reject_store_path(store, path)
    keys = store.read(list_matching_keys, query)
    row_count = 0
    with (
        translate_errors(),
        store.scratch.open_atomic(path) as temporary_path,
        open_visit_writer(temporary_path, get_table_format(path), serialize_record) as write_visit,
    ):
        for key in keys:
            # One transaction for each visit, so that a long export blocks no save.
            if visit := store.read(load_visit, key, with_media=False):
                write_visit(visit)
                row_count += 1
    return row_count


def export_summary(
    store: Store, path: Path, start_date: date | None, end_date: date | None
) -> Summary:
    reject_store_path(store, path)
    summary = store.read(compute_summary, start_date, end_date)
    rows = [("visits", "total", summary.visit_count)] + [
        (group, value, count)
        for group, counts in summary.counts.items()
        for value, count in counts.items()
    ]
    table_format = get_table_format(path)
    with (
        translate_errors(),
        store.scratch.open_atomic(path) as temporary_path,
        _open_table(temporary_path, table_format) as file,
    ):
        if table_format == TableFormat.JSONL:
            objects = (dict(zip(SUMMARY_COLUMNS, row, strict=True)) for row in rows)
            file.writelines(json.dumps(row_object) + "\n" for row_object in objects)
        else:
            cells = (map(csv_export.format_cell, row) for row in rows)
            csv.writer(file).writerows([SUMMARY_COLUMNS, *cells])
    return summary


def _open_table(path: Path, table_format: TableFormat) -> TextIO:
    """Line buffering keeps the lines of an interrupted run. Excel needs the byte-order mark."""
    encoding = "utf-8-sig" if table_format == TableFormat.CSV else "utf-8"
    return path.open("w", buffering=1, encoding=encoding, errors="replace", newline="")
