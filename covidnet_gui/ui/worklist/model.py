"""The item model of the worklist. It fetches visits one page at a time."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractListModel,
    QDate,
    QLocale,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
)

from covidnet_gui.domain.visit import FileKind, get_current_time
from covidnet_gui.messages.findings import format_score
from covidnet_gui.messages.formatting import format_date
from covidnet_gui.messages.translation import _
from covidnet_gui.messages.verdict import Urgency, Verdict, compose_current_verdict
from covidnet_gui.services.worklist import Worklist
from covidnet_gui.storage.worklist_query import SortOrder, WorklistRow
from covidnet_gui.ui.descriptions import SEPARATOR, get_visit_title

type Index = QModelIndex | QPersistentModelIndex
ROOT_INDEX = QModelIndex()
_CHRONOLOGICAL_ORDERS = (SortOrder.DAY, SortOrder.NEWEST)


@dataclass(frozen=True)
class DayHeading:
    day: date

    @property
    def key(self) -> str:
        return self.day.isoformat()

    @property
    def text(self) -> str:
        if self.day == get_current_time().date():
            return _("Today")
        # Qt's formatter, since importing Babel would stall the first paint of the list.
        return QLocale().toString(QDate(self.day.year, self.day.month, self.day.day))


class VisitContent(NamedTuple):
    """Everything that a visit's row shows."""

    title: str
    time_text: str
    summary: str
    score_text: str
    urgency: Urgency
    has_warning: bool
    is_unreviewed: bool


@dataclass(frozen=True)
class VisitItem:
    """Its texts are computed on first use, so only visible rows pay for them."""

    row: WorklistRow
    has_day_heading: bool

    @property
    def key(self) -> str:
        return self.row.visit.key

    @cached_property
    def verdict(self) -> Verdict:
        return compose_current_verdict(self.row.visit)

    @cached_property
    def title(self) -> str:
        return get_visit_title(self.row.visit)

    @cached_property
    def time_text(self) -> str:
        created_at = self.row.visit.created_at
        return f"{created_at:%H:%M}" if self.has_day_heading else format_date(created_at.date())

    @cached_property
    def score_text(self) -> str:
        visit = self.row.visit
        result = visit.xray_result
        if visit.has_pending_file(FileKind.XRAY) or not (result and result.probabilities):
            return ""
        return format_score(1 - result.probabilities["normal"])

    @property
    def warning(self) -> str:
        if not self.row.is_saved:
            return _("Not saved")
        return _("Check identity") if self.row.has_identity_conflict else ""

    @cached_property
    def content(self) -> VisitContent:
        return VisitContent(
            self.title,
            self.time_text,
            SEPARATOR.join(filter(None, (self.warning, self.verdict.brief))),
            self.score_text,
            self.verdict.urgency,
            has_warning=bool(self.warning),
            is_unreviewed=self.row.visit.review is None,
        )

    @property
    def text(self) -> str:
        parts = self.title, self.time_text, self.warning, self.verdict.brief, self.score_text
        return ", ".join(filter(None, parts))


class WorklistModel(QAbstractListModel):
    def __init__(self, worklist: Worklist, parent: QObject) -> None:
        super().__init__(parent)
        self._worklist = worklist
        self.items: list[DayHeading | VisitItem] = []

    def refresh(self) -> None:
        items = self._build_items()
        if [item.key for item in items] == [item.key for item in self.items]:
            previous_items, self.items = self.items, items
            for row, item in enumerate(items):
                if item is not previous_items[row]:
                    self.dataChanged.emit(self.index(row), self.index(row))
        else:
            self.beginResetModel()
            self.items = items
            self.endResetModel()

    def find_index(self, visit_key: str) -> QModelIndex:
        rows = (row for row, item in enumerate(self.items) if item.key == visit_key)
        return self.index(next(rows, -1))

    def rowCount(self, parent: Index = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_text_role = role == Qt.ItemDataRole.DisplayRole
        return self.items[index.row()].text if is_text_role and index.isValid() else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.isValid() and isinstance(self.items[index.row()], VisitItem):
            return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return Qt.ItemFlag.NoItemFlags

    def canFetchMore(self, parent: Index) -> bool:
        return not parent.isValid() and self._worklist.has_more and not self._worklist.is_loading

    def fetchMore(self, parent: Index) -> None:
        self._worklist.fetch_more()

    def _build_items(self) -> list[DayHeading | VisitItem]:
        """An unchanged visit keeps its item, with the texts that it has computed."""
        previous_items = {item.key: item for item in self.items}
        has_day_headings = self._worklist.query.order in _CHRONOLOGICAL_ORDERS
        items: list[DayHeading | VisitItem] = []
        previous_day = None
        for row in self._worklist.rows:
            day = row.visit.created_at.date()
            if has_day_headings and day != previous_day:
                items.append(DayHeading(day))
            item = VisitItem(row, has_day_headings)
            previous_item = previous_items.get(item.key, item)
            items.append(previous_item if previous_item == item else item)
            previous_day = day
        return items
