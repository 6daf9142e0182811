"""Filters, searches and sorts the stored visits, in a time that does not grow with their number."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from sqlite3 import Connection, Row
from typing import NamedTuple

from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.triage import Priority
from covidnet_gui.domain.visit import Visit
from covidnet_gui.storage.patients import find_conflicting_patient
from covidnet_gui.storage.repository import require_visit
from covidnet_gui.storage.visit_index import TRIGRAM_LENGTH, format_tag, split_search_words

# A filter with fewer matches drives the query through its own index. If every filter has more,
# matches are frequent, and a scan in sort order soon fills a page.
MAX_CANDIDATE_COUNT = 2000
MAX_SEARCH_WORD_COUNT = 20
UNLIMITED = -1


class SortOrder(StrEnum):
    DAY = "day"
    URGENT = "urgent"
    NEWEST = "newest"
    NAME = "name"


class DateField(StrEnum):
    VISIT = "visit"
    FILM = "film"


_ORDER_CLAUSES = {
    SortOrder.DAY: "visit_date DESC, urgency DESC, score DESC, timestamp DESC",
    SortOrder.URGENT: "urgency DESC, score DESC, timestamp DESC",
    SortOrder.NEWEST: "timestamp DESC",
    SortOrder.NAME: "sort_name, timestamp DESC",
}
_DATE_COLUMNS = {DateField.VISIT: "visit_date", DateField.FILM: "film_date"}


@dataclass(frozen=True)
class WorklistQuery:
    search: str = ""  # every word must occur
    order: SortOrder = SortOrder.DAY
    is_unreviewed: bool = False
    priority: Priority | None = None
    finding: str | None = None  # a finding's name or an `Assessment` value
    date_field: DateField = DateField.VISIT
    start_date: date | None = None  # both bounds are inclusive
    end_date: date | None = None


@dataclass(frozen=True)
class WorklistRow:
    visit: Visit  # without arrays
    has_identity_conflict: bool = False
    is_saved: bool = True
    revision: str = ""  # changes whenever the stored visit does


class _Filter(NamedTuple):
    """One filter as a query for the matching ids, and as a condition on `visit_index`."""

    id_query: str
    id_parameters: list[str]
    condition: str
    parameters: list[str]


def query_worklist(
    connection: Connection,
    query: WorklistQuery,
    limit: int,
    cached_rows: Mapping[str, WorklistRow] | None = None,
) -> list[WorklistRow]:
    """Return the first `limit` rows. `cached_rows`, by revision, are not decoded again."""
    worklist_rows = []
    for match in _select_matches(connection, query, limit):
        cached = (cached_rows or {}).get(match["revision"])
        visit = cached.visit if cached else require_visit(connection, match["visit_key"])
        conflict = visit.conflicting_film or find_conflicting_patient(connection, visit.patient)
        worklist_rows.append(WorklistRow(visit, bool(conflict), revision=match["revision"]))
    return worklist_rows


def list_matching_keys(connection: Connection, query: WorklistQuery) -> list[str]:
    return [match["visit_key"] for match in _select_matches(connection, query, UNLIMITED)]


def find_patients(connection: Connection, search: str, visit_limit: int = 200) -> list[Patient]:
    """Return the named patients of the visits that match `search`, most recent first."""
    matches = _select_matches(connection, WorklistQuery(search, SortOrder.NEWEST), visit_limit)
    patients = (require_visit(connection, match["visit_key"]).patient for match in matches)
    return [patient for patient in dict.fromkeys(patients) if patient.is_named]


def _select_matches(connection: Connection, query: WorklistQuery, limit: int) -> list[Row]:
    filters = list(_build_filters(query))
    conditions = [entry.condition for entry in filters]
    parameters = [parameter for entry in filters for parameter in entry.parameters]
    table = "visit_index"
    for entry in filters:
        cursor = connection.execute(
            f"{entry.id_query} LIMIT {MAX_CANDIDATE_COUNT}", entry.id_parameters
        )
        candidate_ids = [row[0] for row in cursor]
        if len(candidate_ids) < MAX_CANDIDATE_COUNT:
            table += " NOT INDEXED"  # leaves only the look-up by id
            conditions.append("id IN (SELECT value FROM json_each(?))")
            parameters.append(json.dumps(candidate_ids))
            break
    statement = (
        f"SELECT visit_key, revision FROM {table} WHERE {' AND '.join(conditions) or 'TRUE'} "
        f"ORDER BY {_ORDER_CLAUSES[query.order]} LIMIT ?"
    )
    return connection.execute(statement, [*parameters, limit]).fetchall()


def _build_filters(query: WorklistQuery) -> Iterator[_Filter]:
    if words := split_search_words(query.search)[:MAX_SEARCH_WORD_COUNT]:
        terms = [word.rjust(TRIGRAM_LENGTH) for word in words]
        phrases = " ".join('"' + term.replace('"', '""') + '"' for term in terms)
        yield _Filter(
            "SELECT rowid FROM visit_search WHERE visit_search MATCH ?",
            [phrases],
            " AND ".join("instr(search_text, ?)" for _ in terms),
            terms,
        )
    if query.start_date or query.end_date:
        bounds = [str(query.start_date or date.min), str(query.end_date or date.max)]
        condition = f"{_DATE_COLUMNS[query.date_field]} BETWEEN ? AND ?"
        yield _Filter(f"SELECT id FROM visit_index WHERE {condition}", bounds, condition, bounds)
    if query.is_unreviewed:
        yield _build_tag_filter(format_tag("agreement", "not_reviewed"))
    if query.priority:
        yield _build_tag_filter(format_tag("priority", query.priority))
    if query.finding:
        yield _build_tag_filter(
            format_tag("finding", query.finding), format_tag("conclusion", query.finding)
        )


def _build_tag_filter(*tags: str) -> _Filter:
    """Match the visits that have any of `tags`."""
    id_query = f"SELECT index_id FROM visit_tags WHERE tag IN ({', '.join('?' for _ in tags)})"
    # A scalar subquery, because the planner would turn EXISTS into a join and then sort.
    condition = f"({id_query} AND index_id = id) IS NOT NULL"
    return _Filter(id_query, list(tags), condition, list(tags))
