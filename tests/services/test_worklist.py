from support.stores import save_visits
from support.visits import create_visit

from covidnet_gui.services import worklist
from covidnet_gui.storage.worklist_query import SortOrder, WorklistQuery


def test_pages_are_fetched_on_demand(workspace, monkeypatch):
    monkeypatch.setattr(worklist, "PAGE_SIZE", 2)
    save_visits(workspace.store, *(create_visit(name=name) for name in "EDCBA"))
    workspace.worklist.set_query(WorklistQuery(order=SortOrder.NAME))
    assert workspace.worklist.is_loading
    for expected in ("AB", "ABCD", "ABCDE"):
        workspace.settle()
        assert "".join(row.visit.patient.name for row in workspace.worklist.rows) == expected
        assert workspace.worklist.has_more == (expected != "ABCDE")
        workspace.worklist.fetch_more()


def test_superseded_query_is_never_shown(workspace):
    save_visits(workspace.store, create_visit(name="Ada"), create_visit(name="Ben"))
    shown_names = set()
    workspace.worklist.changed.connect(
        lambda: shown_names.update(row.visit.patient.name for row in workspace.worklist.rows)
    )
    for search in ("ada", "ben"):
        workspace.worklist.set_query(WorklistQuery(search))
    workspace.settle()
    assert shown_names == {"Ben"}
