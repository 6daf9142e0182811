"""Decides how the files that arrive together are imported, and counts the results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

from covidnet_gui.common import file_types
from covidnet_gui.common.file_discovery import (
    FilePair,
    create_single_pair,
    is_collection,
    list_inputs,
    pair_by_stem,
)
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.visit import Attachment, FileKind, VisitFile
from covidnet_gui.messages.translation import _
from covidnet_gui.storage.incoming_files import iterate_study_files


def find_single_pair(paths: Sequence[Path]) -> FilePair | None:
    """Return one file, or one film with one cough. None means that `paths` are many patients'."""
    if len(paths) > 2 or any(map(is_collection, paths)):
        return None
    coughs = [path for path in paths if file_types.is_audio(path)]
    films = [path for path in paths if path not in coughs]
    if len(films) > 1 or len(coughs) > 1:
        return None
    return next(iter(films), None), next(iter(coughs), None)


def discover_pairs(paths: Sequence[Path], pair_by_name: bool) -> list[FilePair]:
    return group_files(list_inputs(paths, skip_unrelated=True), pair_by_name)


def group_files(paths: Sequence[Path], pair_by_name: bool) -> list[FilePair]:
    return pair_by_stem(paths) if pair_by_name else [create_single_pair(path) for path in paths]


def is_repeated_slice(connection: Connection, file: VisitFile) -> bool:
    """True for a slice of a CT or MR series of which another slice is stored already."""
    reason = file.analysis.result.rejection_reason if isinstance(file, Attachment) else None
    metadata = file.metadata
    if not reason or reason.code != ImageCode.OTHER_MODALITY or not metadata.series_uid:
        return False
    return any(
        stored.metadata.series_uid == metadata.series_uid
        and stored.metadata.instance_uid != metadata.instance_uid
        for _visit_key, stored in iterate_study_files(connection, metadata)
    )


class ImportSummary:
    def __init__(self) -> None:
        self._scored_counts: Counter[FileKind] = Counter()
        self._failure_count = self._duplicate_count = 0

    def add(self, file: VisitFile) -> None:
        """A pending `file` is a duplicate, which was not analyzed."""
        if not isinstance(file, Attachment):
            self._duplicate_count += 1
        elif file.analysis.result.rejection_reason:
            self._failure_count += 1
        else:
            self._scored_counts[file.kind] += 1

    def describe(self) -> str:
        film_count = self._scored_counts[FileKind.XRAY]
        counted_templates = (
            (film_count, _("Chest X-rays read: {count}.")),
            (self._scored_counts[FileKind.COUGH], _("Coughs: {count}.")),
            (self._failure_count, _("Files not assessed: {count}.")),
            (self._duplicate_count, _("Already in the list: {count}.")),
        )
        sentences = [template.format(count=count) for count, template in counted_templates if count]
        if not film_count and not self._duplicate_count:
            sentences.insert(0, _("No chest X-ray found."))
        return " ".join(sentences)
