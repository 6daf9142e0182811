"""Times the store's features in the real window, and prints [duration, longest stall] as JSON.

`python -m benchmarks.window_tasks FILM` works on a temporary copy of the store in COVIDNET_DATA.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable
from copy import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QTimer

from benchmarks.window import run_until
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.triage import Priority
from covidnet_gui.domain.visit import Attachment, Visit, get_current_time
from covidnet_gui.services.analysis import analyze_file
from covidnet_gui.services.task_runner import Pool
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.storage.repository import write_visit
from covidnet_gui.storage.worklist_query import WorklistQuery
from covidnet_gui.ui.app import start_application

EARLIER_VISIT_COUNT = 20
REFERRED_FILM_COUNT = 10
PASSPHRASE = "benchmark passphrase"

type Callback = Callable[..., object]


def store_patient_history(workspace: Workspace, film_path: Path) -> Visit:
    """Store weekly visits of one patient, and return the latest."""
    analysis = analyze_file(film_path, False, workspace.analyzer.get_models())
    patient = Patient(patient_id="history", name="Test History")
    for week_count in range(EARLIER_VISIT_COUNT, -1, -1):
        created_at = get_current_time() - timedelta(weeks=week_count)
        visit = Visit(patient=patient, created_at=created_at, films=(Attachment(analysis),))
        workspace.store.write(write_visit, visit)
    return visit


def save_package(visit: Visit, film_path: Path, package_path: Path) -> None:
    from covidnet_gui.rendering.referral_package import save_referral_package

    films = tuple(Attachment(visit.films[0].analysis) for _ in range(REFERRED_FILM_COUNT))
    originals = dict.fromkeys((film.key for film in films), film_path.read_bytes())
    save_referral_package(replace(visit, films=films), package_path, originals, deidentify=True)


def abort_benchmark(error: object) -> None:
    """An exception in a callback would only open a dialog, and the benchmark would hang."""
    print(error, file=sys.stderr, flush=True)
    os._exit(1)


def measure_tasks(film_path: Path, output_directory: Path) -> dict[str, tuple[float, float]]:
    manager = start_application()
    sys.excepthook = lambda _type, error, _traceback: abort_benchmark(repr(error))
    window, workspace = manager.window, manager.services.workspace
    maintenance, worklist = workspace.maintenance, workspace.worklist
    workspace.failed.connect(abort_benchmark)
    timings = {"migration, to the first row": run_until(window, window.worklist.model.rowCount)}

    def measure_action(action: Callback, is_done: Callable[[], object]) -> tuple[float, float]:
        run_until(window, lambda: workspace.is_idle)
        QTimer.singleShot(0, action)
        return run_until(window, is_done)

    def measure_callback(start: Callable[[Callback], object]) -> tuple[float, float]:
        results: list[object] = []
        return measure_action(
            lambda: start(lambda *values: results.append(values)), results.__len__
        )

    def measure_query(query: WorklistQuery) -> tuple[float, float]:
        return measure_action(
            partial(worklist.set_query, query),
            lambda: worklist.query == query and not worklist.is_loading,
        )

    timings["search"] = measure_query(WorklistQuery("test 4"))
    timings["filter"] = measure_query(WorklistQuery(priority=Priority.SOON, is_unreviewed=True))
    timings["worklist"] = measure_query(WorklistQuery())
    month = date.today() - timedelta(days=30), date.today()
    timings["monthly count"] = measure_callback(partial(maintenance.compute_summary, *month))

    visit = store_patient_history(workspace, film_path)
    compare_action = window.menu_actions.compare
    timings[f"open a visit with {EARLIER_VISIT_COUNT} earlier ones"] = measure_action(
        partial(workspace.session.open_visit, visit.key), compare_action.isEnabled
    )
    timings["compare"] = measure_action(
        compare_action.trigger, lambda: window.xray_panel.is_comparing
    )
    task = partial(save_package, visit, film_path, output_directory / "referral.zip")
    timings[f"de-identified referral of {REFERRED_FILM_COUNT} films"] = measure_callback(
        lambda on_success: workspace.runner.submit(
            Pool.INTERACTIVE, task, on_success, abort_benchmark
        )
    )

    backup_path = output_directory / "backup.covidnet"
    timings["encrypted backup"] = measure_callback(
        partial(maintenance.back_up, backup_path, PASSPHRASE)
    )
    timings["delete all"] = measure_callback(maintenance.delete_all)
    timings["restore"] = measure_callback(
        lambda on_success: maintenance.restore(backup_path, PASSPHRASE, on_success, abort_benchmark)
    )
    window.close()
    return timings


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        data_directory = shutil.copytree(os.environ["COVIDNET_DATA"], Path(directory, "data"))
        os.environ["COVIDNET_DATA"] = str(data_directory)
        print(json.dumps(measure_tasks(Path(sys.argv[1]), Path(directory))))
