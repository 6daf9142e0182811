"""The index of a patient CD."""

import re
from collections.abc import Iterable
from pathlib import Path

from covidnet_gui.common import file_types, limits

# Referenced File ID (0004,1500), with an explicit or an implicit VR. Unlike pydicom's `FileSet`,
# a scan for it does not depend on the records' offsets, which CD software often gets wrong.
_REFERENCED_FILE_ID = re.compile(rb"\x04\x00\x00\x15(?:CS(.)\x00|(.)\x00\x00\x00)", re.DOTALL)


def list_disc_files(dicomdir_path: Path, disc_paths: list[Path]) -> list[Path]:
    """Return the files that the DICOMDIR references, and the other DICOM files in `disc_paths`."""
    dicom_paths = [
        path
        for path in disc_paths
        if file_types.is_dicom(path) and not file_types.is_dicomdir(path)
    ]
    return sorted({*find_referenced_files(dicomdir_path, disc_paths), *dicom_paths})


def find_referenced_files(dicomdir_path: Path, existing_paths: Iterable[Path]) -> list[Path]:
    """Return each reference as its match in `existing_paths`, or as written if it has none."""
    paths_by_key = {_normalize_path(path): path for path in existing_paths}
    referenced_paths = _read_referenced_paths(dicomdir_path)
    return [paths_by_key.get(_normalize_path(path), path) for path in referenced_paths]


def _read_referenced_paths(dicomdir_path: Path) -> list[Path]:
    try:
        with dicomdir_path.open("rb") as file:
            content = file.read(limits.MAX_METADATA_BYTES)
    except OSError:
        return []  # the disc's files are still found by their content
    paths = []
    for match in _REFERENCED_FILE_ID.finditer(content):
        value = content[match.end() : match.end() + ord(match[1] or match[2])]
        parts = re.split(r"[\\/:\0]", value.decode("latin-1").strip("\0 "))
        paths.append(dicomdir_path.parent.joinpath(*(part for part in parts if part != "..")))
    return list(dict.fromkeys(paths))


def _normalize_path(path: Path) -> str:
    """Mounting or copying a CD may change the case, or append an ISO 9660 version or a suffix."""
    return re.sub(r"(\.|\.dcm)?(;1)?$", "", str(path).lower())
