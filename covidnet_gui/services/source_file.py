"""Reads an input file into memory once, so that the stored bytes are the analyzed bytes."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from covidnet_gui.common import limits
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.file_discovery import FilePair
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.visit import FileKind, PendingFile


@dataclass(frozen=True)
class SourceFile:
    file: PendingFile
    content: bytes | Notice  # or the reason why the file could not be read

    @property
    def originals(self) -> dict[str, bytes]:
        return {self.file.key: self.content} if isinstance(self.content, bytes) else {}


def create_pending_files(pair: FilePair) -> list[tuple[PendingFile, Path]]:
    """Return the film first, then the cough."""
    return [
        (PendingFile(kind, str(path)), path)
        for kind, path in zip((FileKind.XRAY, FileKind.COUGH), pair, strict=True)
        if path
    ]


def read_source_file(file: PendingFile, path: Path) -> SourceFile:
    try:
        limits.validate_file(path)
        content = path.read_bytes()
    except UnreadableError as error:
        return SourceFile(file, error.notice)
    except OSError:
        return SourceFile(file, Notice(AnalysisCode.READ_FAILED))
    return create_source_file(file, content)


def create_source_file(file: PendingFile, content: bytes) -> SourceFile:
    """Add the content hash and, for a film, the DICOM tags."""
    file = replace(file, content_hash=hashlib.sha256(content).hexdigest())
    if file.kind == FileKind.XRAY:
        from covidnet_gui.xray.loader import read_file_metadata  # imports NumPy

        file = replace(file, metadata=read_file_metadata(MemoryPath(file.file, content)))
    return SourceFile(file, content)
