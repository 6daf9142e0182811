from dataclasses import replace
from types import SimpleNamespace

from support.visits import create_visit

from covidnet_gui.domain.visit import FileKind, PendingFile
from covidnet_gui.storage.worklist_query import WorklistQuery, WorklistRow
from covidnet_gui.ui.worklist.model import VisitItem, WorklistModel


def test_score_is_hidden_while_another_film_is_pending():
    visit = create_visit()
    assert VisitItem(WorklistRow(visit, False), has_day_heading=True).score_text
    visit = replace(visit, pending_files=(PendingFile(FileKind.XRAY, "second.dcm"),))
    assert not VisitItem(WorklistRow(visit, False), has_day_heading=True).score_text


def test_refresh_reports_only_the_changed_visit(qapp):
    first, second = create_visit(name="A"), create_visit(name="B")
    rows = [WorklistRow(first, False), WorklistRow(second, False)]
    model = WorklistModel(SimpleNamespace(query=WorklistQuery(), rows=rows), None)
    model.refresh()
    changed_items = []
    model.dataChanged.connect(lambda index: changed_items.append(model.items[index.row()]))
    rows[1] = WorklistRow(replace(second, patient=replace(second.patient, name="C")), False)
    model.refresh()
    assert [item.content.title for item in changed_items if isinstance(item, VisitItem)] == ["C"]
