import os

import pytest
from support.dicom_studies import write_study_film

from covidnet_gui.common import limits
from covidnet_gui.services.dicom_node import watcher
from covidnet_gui.services.dicom_node.watcher import DirectoryWatcher


class WatcherDriver:
    """Polls a watcher on a simulated clock."""

    def __init__(self, tmp_path):
        self.directory = tmp_path / "exports"
        self.directory.mkdir()
        self.data_directory = tmp_path / "data"
        self.imported = []
        self.error = None
        self.now = 0
        self.restart()

    def restart(self):
        self.watcher = DirectoryWatcher(
            self.directory, self.data_directory, self._import_file, lambda: self.now
        )

    def poll_for(self, seconds):
        for _ in range(seconds):
            self.watcher.poll()
            self.now += 1

    def _import_file(self, path):
        if self.error:
            raise self.error
        self.imported.append(path.read_bytes())


@pytest.fixture
def driver(tmp_path):
    return WatcherDriver(tmp_path)


@pytest.fixture
def film_bytes(tmp_path):
    return write_study_film(tmp_path / "film.dcm").read_bytes()


def describe_tree(directory):
    paths = [directory, *directory.rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


def test_film_is_imported_once_and_the_directory_is_unchanged(driver, film_bytes):
    (driver.directory / "Tester 咳").mkdir()
    (driver.directory / "Tester 咳" / "IM0001").write_bytes(film_bytes)
    expected_tree = describe_tree(driver.directory)
    driver.poll_for(5)
    driver.restart()
    driver.poll_for(5)
    assert driver.imported == [film_bytes]
    assert describe_tree(driver.directory) == expected_tree
    assert "Tester" not in (driver.data_directory / watcher.LEDGER_FILE_NAME).read_text()


@pytest.mark.parametrize("pause_seconds", [1, 30])
def test_file_being_written_is_not_imported_early(driver, film_bytes, pause_seconds):
    with (driver.directory / "IM0001").open("wb", buffering=0) as file:
        for start, end in ((0, 0), (0, 100), (100, 400), (400, 5000), (5000, None)):
            assert driver.imported == []
            file.write(film_bytes[start:end])
            driver.poll_for(pause_seconds)
    driver.poll_for(5)
    assert driver.imported == [film_bytes]


@pytest.mark.parametrize(
    ("written_fraction", "pause_seconds"),
    [(0.3, watcher.INCOMPLETE_TIMEOUT_SECONDS), (0.9, watcher.ZERO_TAIL_SETTLE_SECONDS)],
)
def test_preallocated_file_is_not_imported_early(driver, tmp_path, written_fraction, pause_seconds):
    film_bytes = write_study_film(tmp_path / "large.dcm", size=256).read_bytes()
    offset = round(written_fraction * len(film_bytes))
    with (driver.directory / "film.dcm").open("wb", buffering=0) as file:
        file.truncate(len(film_bytes))
        file.write(film_bytes[:offset])
        driver.poll_for(pause_seconds)
        assert driver.imported == []
        file.write(film_bytes[offset:])
    driver.poll_for(5)
    assert driver.imported == [film_bytes]


def test_file_that_stays_truncated_is_imported_after_the_timeout(driver, film_bytes):
    (driver.directory / "film.dcm").write_bytes(film_bytes[:5000])
    driver.poll_for(2 * watcher.INCOMPLETE_TIMEOUT_SECONDS)
    assert driver.imported == [film_bytes[:5000]]


def test_reused_file_name_is_imported_again(driver):
    for index in range(2):
        path = write_study_film(driver.directory / "latest.dcm")
        os.utime(path, (index, index))
        driver.poll_for(5)
    assert len(set(driver.imported)) == 2


def test_temporary_and_unrelated_files_are_ignored(driver, film_bytes):
    for name in ("film.dcm.part", "film.TMP", ".film.dcm"):
        (driver.directory / name).write_bytes(film_bytes)
    (driver.directory / "export.log").write_text("done")
    driver.poll_for(2 * watcher.INCOMPLETE_TIMEOUT_SECONDS)
    assert driver.imported == []


def test_failed_import_is_retried(driver, film_bytes):
    (driver.directory / "film.dcm").write_bytes(film_bytes)
    driver.error = OSError("full")
    with pytest.raises(OSError, match="full"):
        driver.poll_for(5)
    driver.error = None
    driver.poll_for(10)
    assert driver.imported == [film_bytes]


def test_missing_directory_is_reported_until_it_returns(driver, film_bytes):
    driver.directory.rmdir()
    driver.poll_for(1)
    assert "cannot be read" in driver.watcher.describe_problem()
    driver.directory.mkdir()
    (driver.directory / "film.dcm").write_bytes(film_bytes)
    driver.poll_for(5)
    assert (driver.watcher.describe_problem(), driver.imported) == ("", [film_bytes])


def test_limits_are_reported(driver, film_bytes, monkeypatch):
    monkeypatch.setattr(watcher, "MAX_OBJECT_BYTES", len(film_bytes) - 1)
    (driver.directory / "film.dcm").write_bytes(film_bytes)
    driver.poll_for(2 * watcher.INCOMPLETE_TIMEOUT_SECONDS)
    assert "too large" in driver.watcher.describe_problem()
    monkeypatch.setattr(limits, "MAX_FILE_COUNT", 0)
    driver.poll_for(1)
    assert "too many files" in driver.watcher.describe_problem()
    assert driver.imported == []
