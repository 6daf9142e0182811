"""One visit of one patient: its files, their results, and what the clinician recorded."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import Any, Self

from covidnet_gui.domain.cough_result import CoughAnalysis, CoughOutcome, CoughResult
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.identity import compute_fingerprint, create_patient, identities_conflict
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Conclusion, LabResult, Referral, Review, VitalSigns
from covidnet_gui.domain.patient import Patient, generate_key
from covidnet_gui.domain.text import replace_surrogates
from covidnet_gui.domain.xray_result import XrayAnalysis, XrayOutcome, XrayResult

DAYS_PER_YEAR = 365.25
_LAST_DAY_FRACTION = 0.999  # of a year
# Least severe first. An unscored image, such as a lateral view, never hides a scored film.
_OUTCOME_ORDER = (
    XrayOutcome.ERROR,
    XrayOutcome.UNSUITABLE,
    XrayOutcome.NORMAL,
    XrayOutcome.INCONCLUSIVE,
    XrayOutcome.ABNORMAL,
    XrayOutcome.PNEUMONIA,
    XrayOutcome.COVID,
)
_FILM_BOUND_CONCLUSIONS = (Conclusion.AGREE, Conclusion.NORMAL)


class FileKind(StrEnum):
    XRAY = "xray"
    COUGH = "cough"


def compute_age_years(birth_date: date, day: date) -> float:
    """The integer part is the completed years: leap days never move it across a birthday."""
    is_before_birthday = (day.month, day.day) < (birth_date.month, birth_date.day)
    completed_years = day.year - birth_date.year - int(is_before_birthday)
    age_years = (day - birth_date).days / DAYS_PER_YEAR
    return min(max(age_years, float(completed_years)), completed_years + _LAST_DAY_FRACTION)


def get_current_time() -> datetime:
    return datetime.now().astimezone()


@dataclass(frozen=True)
class Attachment[A: (XrayAnalysis, CoughAnalysis)]:
    """A film or a recording. The arrays of `analysis` are None unless they were loaded."""

    analysis: A
    key: str = field(default_factory=generate_key)
    content_hash: str = ""  # SHA-256 of the original file; empty if that file was not kept
    added_at: datetime = field(default_factory=get_current_time)
    # The fingerprint of the patient whom the user confirmed in spite of the file's tags.
    confirmed_identity: str = ""

    @property
    def kind(self) -> FileKind:
        return FileKind.XRAY if isinstance(self.analysis, XrayAnalysis) else FileKind.COUGH

    @property
    def file(self) -> str:
        return self.analysis.result.file

    @property
    def metadata(self) -> DicomMetadata:
        if isinstance(self.analysis, XrayAnalysis):
            return self.analysis.result.metadata
        return DicomMetadata()


@dataclass(frozen=True)
class PendingFile:
    """A film or a recording that has no result yet."""

    kind: FileKind
    file: str
    key: str = field(default_factory=generate_key)
    content_hash: str = ""
    added_at: datetime = field(default_factory=get_current_time)
    confirmed_identity: str = ""
    metadata: DicomMetadata = field(default_factory=DicomMetadata)

    def attach_analysis(self, analysis: XrayAnalysis | CoughAnalysis) -> Attachment[Any]:
        return Attachment[Any](
            analysis, self.key, self.content_hash, self.added_at, self.confirmed_identity
        )

    def create_failure(self, reason: Notice) -> XrayAnalysis | CoughAnalysis:
        if self.kind == FileKind.COUGH:
            return CoughAnalysis(CoughResult(self.file, CoughOutcome.ERROR, reason))
        result = XrayResult(self.file, XrayOutcome.ERROR, reason, metadata=self.metadata)
        return XrayAnalysis(result)


type VisitFile = Attachment[Any] | PendingFile


@dataclass(frozen=True)
class Visit:
    key: str = field(default_factory=generate_key)
    patient: Patient = field(default_factory=Patient)
    created_at: datetime = field(default_factory=get_current_time)
    films: tuple[Attachment[XrayAnalysis], ...] = ()  # oldest first
    recordings: tuple[Attachment[CoughAnalysis], ...] = ()  # oldest first
    stated_age_years: float | None = None
    vital_signs: VitalSigns = field(default_factory=VitalSigns)
    lab_results: tuple[LabResult, ...] = ()
    review: Review | None = None
    referral: Referral | None = None
    note: str = ""
    pending_files: tuple[PendingFile, ...] = ()

    @property
    def primary_film(self) -> Attachment[XrayAnalysis] | None:
        """The film with the most severe outcome; the latest one of equals."""
        return max(
            reversed(self.films),
            key=lambda film: _OUTCOME_ORDER.index(film.analysis.result.outcome),
            default=None,
        )

    @property
    def primary_recording(self) -> Attachment[CoughAnalysis] | None:
        return self.recordings[-1] if self.recordings else None

    @property
    def xray_result(self) -> XrayResult | None:
        return self.primary_film.analysis.result if self.primary_film else None

    @property
    def cough_result(self) -> CoughResult | None:
        return self.primary_recording.analysis.result if self.primary_recording else None

    @property
    def age_years(self) -> float | None:
        """The stated age, else the age from the birth date, else the age in the film's tags."""
        if self.stated_age_years is not None:
            return self.stated_age_years
        if self.patient.birth_date:
            return compute_age_years(self.patient.birth_date, self.created_at.date())
        return self.xray_result.metadata.age_years if self.xray_result else None

    @property
    def attachments(self) -> tuple[Attachment[Any], ...]:
        return (*self.films, *self.recordings)

    @property
    def files(self) -> dict[str, VisitFile]:
        """The attachments and the pending files, by key."""
        files: tuple[VisitFile, ...] = (*self.attachments, *self.pending_files)
        return {file.key: file for file in files}

    @property
    def has_files(self) -> bool:
        return bool(self.films or self.recordings or self.pending_files)

    @property
    def is_from_today(self) -> bool:
        return self.created_at.astimezone().date() == get_current_time().date()

    @property
    def has_failure(self) -> bool:
        results = (self.xray_result, self.cough_result)
        return any(result.rejection_reason for result in results if result)

    @property
    def is_blank(self) -> bool:
        """True if the visit holds no file, no observation and no patient attribute."""
        return self == Visit(self.key, Patient(self.patient.key), self.created_at)

    @property
    def model_version(self) -> str:
        results = (self.xray_result, self.cough_result)
        versions = [result.model_version for result in results if result and result.model_version]
        return "; ".join(dict.fromkeys(versions))

    @property
    def file_name(self) -> str:
        """The name of the main file, which identifies a visit whose patient is not named."""
        file = self.primary_film or self.primary_recording or next(iter(self.pending_files), None)
        return get_file_name(file) if file else ""

    @property
    def film_date(self) -> date | None:
        return get_acquisition_date(self.primary_film.metadata) if self.primary_film else None

    @property
    def conflicting_film(self) -> Attachment[XrayAnalysis] | None:
        """The first film whose tags name another person, unless the user has confirmed it."""
        for film in self.films:
            is_conflict = identities_conflict(self.patient, create_patient(film.metadata))
            if is_conflict and film.confirmed_identity != compute_fingerprint(self.patient):
                return film
        return None

    def has_pending_file(self, kind: FileKind) -> bool:
        return any(file.kind == kind for file in self.pending_files)

    def replace_files(self, files: Iterable[VisitFile]) -> Self:
        """Return a copy that holds exactly `files`.

        If the primary film changes, a review that agrees or concludes "normal" is cleared, so
        that it never vouches for a film that the clinician has not seen.
        """
        ordered = sorted(files, key=lambda file: file.added_at)
        attachments = [file for file in ordered if isinstance(file, Attachment)]
        visit = replace(
            self,
            films=tuple(file for file in attachments if file.kind == FileKind.XRAY),
            recordings=tuple(file for file in attachments if file.kind == FileKind.COUGH),
            pending_files=tuple(file for file in ordered if isinstance(file, PendingFile)),
        )
        keys = {film.key if film else None for film in (self.primary_film, visit.primary_film)}
        if len(keys) > 1 and self.review and self.review.conclusion in _FILM_BOUND_CONCLUSIONS:
            return replace(visit, review=None)
        return visit

    def isolate_film(self, film: Attachment[XrayAnalysis]) -> Self:
        """Return a copy for a report on `film` alone: no other film, and no pending file."""
        return self.replace_files([film, *self.recordings])

    def put_file(self, file: VisitFile) -> Self:
        """Return a copy with `file` added, or in place of the file that has its key."""
        return self.replace_files((self.files | {file.key: file}).values())

    def complete_file(self, key: str, analysis: XrayAnalysis | CoughAnalysis) -> Self:
        """Give the pending file `key` its result. Does nothing if it is no longer pending."""
        file = self.files.get(key)
        if isinstance(file, PendingFile):
            return self.put_file(file.attach_analysis(analysis))
        return self

    def remove_file(self, key: str) -> Self:
        return self.replace_files(file for file in self.files.values() if file.key != key)


def get_file_name(file: VisitFile) -> str:
    """A Windows path accepts both separators, so this suits a backup from either system."""
    return replace_surrogates(PureWindowsPath(file.file).name)


def get_acquisition_date(metadata: DicomMetadata) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat((metadata.acquired_at or metadata.study_date)[:10])
    return None
