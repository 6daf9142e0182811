"""C-FIND, C-GET and C-MOVE in the study root information model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydicom import Dataset
from pynetdicom import build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.status import STATUS_PENDING, STATUS_SUCCESS, code_to_category

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.dicom.attributes import get_text
from covidnet_gui.dicom.decoders import SUPPORTED_TRANSFER_SYNTAXES
from covidnet_gui.dicom.equipment import MANUFACTURER
from covidnet_gui.dicom.metadata import read_metadata
from covidnet_gui.dicom.network import limits
from covidnet_gui.dicom.network.client import ArchiveClient, get_accepted_classes, get_status_code
from covidnet_gui.dicom.network.failures import FailureCause, NetworkError
from covidnet_gui.dicom.network.storage import FILM_SOP_CLASSES, FileReceiver, handle_store_request
from covidnet_gui.dicom.uids import is_usable_uid
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.messages.translation import _

STUDY_ROOT_FIND = "1.2.840.10008.5.1.4.1.2.2.1"
STUDY_ROOT_MOVE = "1.2.840.10008.5.1.4.1.2.2.2"
STUDY_ROOT_GET = "1.2.840.10008.5.1.4.1.2.2.3"
_FILM_MODALITIES = {"CR", "DX", "DR", "RG", "OT", "SC", ""}
# No wildcard, value separator or control character: DICOM has no way to escape them.
_LITERAL_ID_PATTERN = re.compile(r"[^*?\\\x00-\x1f]{1,64}")
_STUDY_RETURN_KEYS = (
    "PatientName",
    "PatientBirthDate",
    "IssuerOfPatientID",
    "StudyInstanceUID",
    "StudyDate",
    "StudyDescription",
    "ModalitiesInStudy",
)


@dataclass(frozen=True)
class ArchivedStudy:
    metadata: DicomMetadata  # the patient, `study_uid` and `study_date`
    description: str


def find_studies(client: ArchiveClient, patient_id: str) -> list[ArchivedStudy]:
    """Return the studies with exactly this `patient_id` that can hold a film, newest first."""
    if not _LITERAL_ID_PATTERN.fullmatch(patient_id.strip()):
        raise CovidnetError(
            _("The archive is searched by patient id. Enter one that has none of: * ? \\")
        )
    query = _create_query("STUDY", _STUDY_RETURN_KEYS, PatientID=patient_id.strip())
    with client.open_association([build_context(STUDY_ROOT_FIND)]) as association:
        studies = [
            ArchivedStudy(read_metadata(match), get_text(match, "StudyDescription"))
            for match in _find_matches(association, query)
            if _FILM_MODALITIES.intersection(get_text(match, "ModalitiesInStudy").split("\\"))
        ]
    exact_matches = [
        study
        for study in studies
        if study.metadata.patient_id == patient_id.strip()
        and is_usable_uid(study.metadata.study_uid)
    ]
    return sorted(exact_matches, key=lambda study: study.metadata.study_date, reverse=True)


def retrieve_study(client: ArchiveClient, study_uid: str, receive_file: FileReceiver) -> int:
    """Fetch the films with C-GET, which passes each to `receive_file`. Return the series count.

    If the archive offers no C-GET, C-MOVE sends them to this node's storage server.
    """
    if not is_usable_uid(study_uid):
        raise ValueError("`study_uid` must be one UID; an empty value would match every study.")
    contexts = [
        build_context(model) for model in (STUDY_ROOT_FIND, STUDY_ROOT_GET, STUDY_ROOT_MOVE)
    ]
    # One context for each transfer syntax, so that the archive never needs to transcode.
    contexts += [
        build_context(sop_class, syntax)
        for sop_class in FILM_SOP_CLASSES
        for syntax in SUPPORTED_TRANSFER_SYNTAXES
    ]
    roles = [build_role(sop_class, scp_role=True) for sop_class in FILM_SOP_CLASSES]
    handlers = [(evt.EVT_C_STORE, handle_store_request, [receive_file])]
    with client.open_association(contexts, roles, handlers) as association:
        series_uids = _find_film_series(association, study_uid)
        # A series that fails, such as one of another SOP class, does not hold back the others.
        causes = [
            _retrieve_series(association, study_uid, series_uid, client.ae_title)
            for series_uid in series_uids
        ]
    if cause := next(filter(None, causes), None):
        raise NetworkError(cause)
    return len(series_uids)


def _find_film_series(association: Association, study_uid: str) -> list[str]:
    return_keys = "SeriesInstanceUID", "Modality", "SeriesDescription"
    query = _create_query("SERIES", return_keys, StudyInstanceUID=study_uid)
    series_uids = [
        get_text(match, "SeriesInstanceUID")
        for match in _find_matches(association, query)
        if get_text(match, "Modality") in _FILM_MODALITIES
        and MANUFACTURER not in get_text(match, "SeriesDescription")
    ]
    return list(filter(is_usable_uid, series_uids))


def _retrieve_series(
    association: Association, study_uid: str, series_uid: str, destination: str
) -> FailureCause | None:
    query = _create_query("SERIES", (), StudyInstanceUID=study_uid, SeriesInstanceUID=series_uid)
    accepted_classes = get_accepted_classes(association)
    if STUDY_ROOT_GET in accepted_classes:
        responses = association.send_c_get(query, STUDY_ROOT_GET)
        cause = FailureCause.REQUEST_FAILED
    elif STUDY_ROOT_MOVE in accepted_classes:
        responses = association.send_c_move(query, destination, STUDY_ROOT_MOVE)
        cause = FailureCause.UNKNOWN_DESTINATION
    else:
        return FailureCause.UNSUPPORTED_SERVICE
    *_pending, status_code = (get_status_code(response) for response, _identifier in responses)
    return None if code_to_category(status_code) == STATUS_SUCCESS else cause


def _find_matches(association: Association, query: Dataset) -> Iterator[Dataset]:
    if STUDY_ROOT_FIND not in get_accepted_classes(association):
        raise NetworkError(FailureCause.UNSUPPORTED_SERVICE)
    for index, (response, match) in enumerate(association.send_c_find(query, STUDY_ROOT_FIND)):
        category = code_to_category(get_status_code(response))
        if category == STATUS_SUCCESS:
            return
        if category != STATUS_PENDING or match is None:
            raise NetworkError(FailureCause.REQUEST_FAILED)
        if index >= limits.MAX_MATCH_COUNT:
            association.abort()
            message = _("The archive has over {count} matches, so this id is not one patient's.")
            raise CovidnetError(message.format(count=limits.MAX_MATCH_COUNT))
        yield match


def _create_query(level: str, return_keys: tuple[str, ...], **matching_keys: str) -> Dataset:
    query = Dataset()
    if not all(value.isascii() for value in matching_keys.values()):
        query.SpecificCharacterSet = "ISO_IR 192"
    query.QueryRetrieveLevel = level
    for keyword, value in (dict.fromkeys(return_keys, "") | matching_keys).items():
        setattr(query, keyword, value)
    return query
