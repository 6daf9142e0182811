"""Checks of the store, the documents and the languages.

Optional libraries are imported inside their check, so that a missing one fails only that check.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from covidnet_gui.cli.self_test.input_checks import SAMPLE_DIRECTORY, analyze_samples
from covidnet_gui.common import resources
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.domain.visit import Visit
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.messages import translation
from covidnet_gui.messages.formatting import format_month, format_number
from covidnet_gui.storage import backup, encryption, repository
from covidnet_gui.storage.store import STORE_NAME, Store
from covidnet_gui.storage.visit_json import serialize_visit
from covidnet_gui.storage.worklist_query import WorklistQuery, list_matching_keys
from covidnet_gui.xray.loader import load_radiograph

_PATIENT_NAME = "Échantillon"
_PASSPHRASE = "self-test passphrase"
_FORMAT_1_STORE_PATH = SAMPLE_DIRECTORY / "format-1.sqlite"  # synthetic cases, written by 1.1.0
_FORMAT_1_CASE_COUNT = 8
_CATALOG_HEADER_ID = ""
_JANUARY_NAMES = {"fr": "janvier", "es": "enero", "pt": "janeiro"}


def check_store(models: ModelRegistry, data_directory: Path) -> bool:
    visit = _create_named_visit(models)
    with closing(Store(data_directory)) as store:
        store.write(repository.write_visit, visit)
        keys = store.read(list_matching_keys, WorklistQuery(search=_PATIENT_NAME[:5]))
        return keys == [visit.key] and _is_stored(store, visit)


def check_migration(data_directory: Path) -> bool:
    data_directory.mkdir()
    shutil.copyfile(_FORMAT_1_STORE_PATH, data_directory / STORE_NAME)
    with closing(Store(data_directory)) as store:
        keys = store.read(list_matching_keys, WorklistQuery())
        visits = [store.read(repository.load_visit, key) for key in keys]
    return sum(bool(visit and visit.has_files) for visit in visits) == _FORMAT_1_CASE_COUNT


def check_backup(models: ModelRegistry, directory: Path) -> bool:
    visit, backup_path = _create_named_visit(models), directory / "backup.covidnet"
    with closing(Store(directory / "source")) as store:
        store.write(repository.write_visit, visit)
        backup.write_backup(store, backup_path, _PASSPHRASE)
    with closing(Store(directory / "target")) as store:
        backup.restore_backup(store, backup_path, _PASSPHRASE)
        return encryption.is_encrypted(backup_path) and _is_stored(store, visit)


def check_report(models: ModelRegistry) -> bool:
    from covidnet_gui.rendering.report import render_report_pdf

    # A font is embedded only if text was drawn with it.
    return b"/FontFile" in render_report_pdf(_create_named_visit(models))


def check_referral_package(models: ModelRegistry, directory: Path) -> bool:
    from covidnet_gui.rendering.referral_package import REPORT_NAME, save_referral_package

    visit, path = _create_named_visit(models), directory / "referral.zip"
    originals = {film.key: Path(film.file).read_bytes() for film in visit.films}
    save_referral_package(visit, path, originals, deidentify=True)
    with ZipFile(path) as archive:
        return archive.namelist() == [REPORT_NAME, "film-1.dcm"]


def check_dicom_objects() -> bool:
    from covidnet_gui.dicom.results.self_check import check_result_objects

    check_result_objects()
    return True


def check_dicom_export(models: ModelRegistry, output_directory: Path) -> bool:
    from covidnet_gui.dicom.equipment import is_own_object
    from covidnet_gui.dicom.parser import open_dataset
    from covidnet_gui.rendering.dicom_export import write_dicom_results

    visit = _create_named_visit(models)
    paths = write_dicom_results(visit, Path(visit.films[0].file), output_directory)
    return [is_own_object(open_dataset(path)) for path in paths] == [True, True, True]


def check_render_process(models: ModelRegistry, platform: str | None) -> bool:
    from covidnet_gui.rendering.render_process import RenderProcess

    with closing(RenderProcess(platform)) as process:
        return b"/FontFile" in process.render_content(_create_named_visit(models)).pdf


def check_plots() -> bool:
    from covidnet_gui.evaluation.plots import render_plots

    content = render_plots([("normal", "normal")], ["normal"], {})
    return bool(load_radiograph(MemoryPath("plot.png", content)).pixels.std() > 0)


def check_spreadsheet() -> bool:
    import openpyxl

    workbook, buffer = openpyxl.Workbook(), BytesIO()
    workbook.active["A1"] = _PATIENT_NAME
    workbook.save(buffer)
    return bool(openpyxl.load_workbook(buffer).active["A1"].value == _PATIENT_NAME)


def check_window_modules() -> bool:
    from covidnet_gui.ui.self_check import import_window_modules

    return import_window_modules() > 0


def check_guide(language: str) -> bool:
    with _use_language(language):
        path = resources.get_guide_path()
    is_fallback = path == resources.GUIDE_PATH and language != translation.SOURCE_LANGUAGE
    return not is_fallback and bool(path.read_text(encoding="utf-8"))


def check_catalog(language: str) -> bool:
    """Compile the catalog, and read its header."""
    with _use_language(language):
        return f"Language: {language}" in translation._(_CATALOG_HEADER_ID)


def check_locale_data(language: str) -> bool:
    with _use_language(language):
        has_month_name = _JANUARY_NAMES[language] in format_month(date(2020, 1, 1))
        return has_month_name and format_number(0.5, 1) == "0,5"


def check_qt_catalog(language: str) -> bool:
    from covidnet_gui.ui.self_check import has_qt_translation

    with _use_language(language):
        return has_qt_translation(language)


@contextmanager
def _use_language(language: str) -> Iterator[None]:
    previous_locale_name = translation.get_locale_name()
    translation.set_language(language)
    try:
        yield
    finally:
        translation.set_language(previous_locale_name)


def _create_named_visit(models: ModelRegistry) -> Visit:
    visit = analyze_samples(models)
    return replace(visit, patient=replace(visit.patient, name=_PATIENT_NAME))


def _is_stored(store: Store, visit: Visit) -> bool:
    stored_visit = store.read(repository.load_visit, visit.key)
    return stored_visit is not None and serialize_visit(stored_visit) == serialize_visit(visit)
