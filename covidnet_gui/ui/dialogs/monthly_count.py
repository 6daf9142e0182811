"""The monthly count, as a table and a chart. It holds no name or note."""

import calendar
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from covidnet_gui.messages.formatting import format_month, format_percent
from covidnet_gui.messages.translation import _, ngettext
from covidnet_gui.services.maintenance import Maintenance
from covidnet_gui.storage.summary import Summary
from covidnet_gui.ui.dialogs.file_chooser import FileChooser
from covidnet_gui.ui.summary_labels import get_group_label, get_value_label
from covidnet_gui.ui.widgets.bar_chart import BarChart
from covidnet_gui.ui.widgets.factories import create_column, create_label, create_row


class MonthlyCountDialog(QDialog):
    def __init__(self, parent: QWidget, maintenance: Maintenance, chooser: FileChooser) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Monthly count"))
        self.resize(900, min(620, parent.height() - 40))
        self._maintenance, self._chooser = maintenance, chooser
        self.month_label = create_label(wrap=False, scale=1.3)
        self.total_label, self.status_label = create_label(style="faint"), create_label()
        self.table = self._create_table()
        self.chart = BarChart()
        previous_button = self._create_button(_("Previous month"))
        self._next_button = self._create_button(_("Next month"))
        save_button, close_button = map(self._create_button, (_("Save as CSV…"), _("Close")))
        header = create_row(
            self.month_label, (self.total_label, 1), previous_button, self._next_button
        )
        body = create_row((self.table, 1), (self.chart, 1), spacing=16)
        footer = create_row((self.status_label, 1), save_button, close_button)
        self.setLayout(create_column(header, (body, 1), footer, margin=16, spacing=12))

        previous_button.clicked.connect(lambda: self.show_month(self._start_date - timedelta(1)))
        self._next_button.clicked.connect(lambda: self.show_month(self._end_date + timedelta(1)))
        save_button.clicked.connect(self._save_summary)
        close_button.clicked.connect(self.accept)
        self.table.currentItemChanged.connect(self._show_chart)
        self.show_month(date.today())

    def show_month(self, day: date) -> None:
        self._start_date = day.replace(day=1)
        self._end_date = day.replace(day=calendar.monthrange(day.year, day.month)[1])
        self._next_button.setEnabled(self._end_date < date.today())
        self._maintenance.compute_summary(
            self._start_date, self._end_date, partial(self._show_summary, self._start_date)
        )

    @staticmethod
    def _create_button(text: str) -> QPushButton:
        button = QPushButton(text)
        button.setAutoDefault(False)
        return button

    def _create_table(self) -> QTreeWidget:
        table = QTreeWidget()
        table.setAccessibleName(self.windowTitle())
        table.setHeaderLabels(["", _("Visits"), _("Share")])
        table.setRootIsDecorated(False)
        table.setItemsExpandable(False)
        header = table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        return table

    def _show_summary(self, start_date: date, summary: Summary) -> None:
        self.month_label.setText(format_month(start_date))
        total = summary.visit_count
        self.total_label.setText(
            ngettext("{count} visit", "{count} visits", total).format(count=total)
        )
        self.status_label.clear()
        self.table.clear()
        bold_font = self.table.font()
        bold_font.setBold(True)
        for group, counts in summary.counts.items():
            group_item = QTreeWidgetItem(self.table, [get_group_label(group)])
            group_item.setFont(0, bold_font)
            for value, count in counts.items():
                fraction = format_percent(count / total) if total else ""
                item = QTreeWidgetItem(
                    group_item, [get_value_label(group, value), str(count), fraction]
                )
                for column in (1, 2):
                    item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight)
        self.table.expandAll()
        self.table.setCurrentIndex(self.table.model().index(0, 0))

    def _show_chart(self, item: QTreeWidgetItem | None) -> None:
        """Chart the group that holds the selected row."""
        if item:
            group_item = item.parent() or item
            rows = (group_item.child(index) for index in range(group_item.childCount()))
            self.chart.set_bars(
                group_item.text(0), [(row.text(0), int(row.text(1))) for row in rows if row]
            )

    def _save_summary(self) -> None:
        file_name = f"COVIDNet-{self._start_date:%Y-%m}.csv"
        if path := self._chooser.choose_save_path(self.windowTitle(), file_name):
            text = _("Saved {file_name}.").format(file_name=path.name)
            self._maintenance.export_summary(
                path,
                self._start_date,
                self._end_date,
                lambda _result: self.status_label.setText(text),
            )
