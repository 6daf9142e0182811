"""Helpers that inspect and damage a store."""

import shutil
from dataclasses import replace

from support.paths import ROOT

from covidnet_gui.storage.repository import load_visit, write_visit
from covidnet_gui.storage.worklist_query import WorklistQuery, list_matching_keys

FORMAT_1_DIRECTORY = ROOT / "tests" / "fixtures" / "format-1"


def install_format_1_store(data_directory):
    data_directory.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(FORMAT_1_DIRECTORY / "cases.sqlite", data_directory / "cases.sqlite")


def save_visits(store, *visits):
    for visit in visits:
        store.write(write_visit, visit)
    return visits


def load_all_visits(store, with_media=False):
    """Return the stored visits, oldest first."""
    keys = store.read(list_matching_keys, WorklistQuery())
    visits = [store.read(load_visit, key, with_media) for key in keys]
    return sorted(visits, key=lambda visit: visit.created_at)


def convert_to_comparable(visit):
    """Analyses compare by identity, so replace each with its result and its arrays' bytes."""

    def convert(attachment):
        result, *arrays = vars(attachment.analysis).values()
        contents = [None if array is None else (array.shape, array.tobytes()) for array in arrays]
        return replace(attachment, analysis=(result, contents))

    return replace(
        visit, films=[*map(convert, visit.films)], recordings=[*map(convert, visit.recordings)]
    )


def read_all_bytes(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


def replace_bytes(path, old, new):
    content = path.read_bytes()
    assert old in content and len(old) == len(new)
    path.write_bytes(content.replace(old, new))
