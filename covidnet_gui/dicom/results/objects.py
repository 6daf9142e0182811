"""Builds the three result objects.

The modules around the content are written with pydicom. highdicom's `SOPClass` loads its IOD
tables, 22 MB of JSON, while it holds the GIL, which would stall the window.
"""

import copy
from datetime import datetime
from functools import partial
from io import BytesIO

from pydicom import Dataset, FileMetaDataset, uid

from covidnet_gui import __version__
from covidnet_gui.dicom import equipment
from covidnet_gui.dicom.attributes import get_text
from covidnet_gui.dicom.results import concepts
from covidnet_gui.dicom.results.character_set import set_character_set
from covidnet_gui.dicom.results.content import ResultContent
from covidnet_gui.dicom.results.coordinates import map_to_capture, map_to_source
from covidnet_gui.dicom.results.measurement_report import ReferencedImage, build_measurement_report
from covidnet_gui.dicom.results.source import (
    clean_value,
    copy_study_attributes,
    create_study_attributes,
)
from covidnet_gui.dicom.uids import derive_uid, is_usable_uid, is_valid_uid
from covidnet_gui.messages.translation import _

# By SOP class: the modality, and a series number that sorts after the acquired series.
_SERIES = {
    uid.SecondaryCaptureImageStorage: ("OT", 9001),
    uid.ComprehensiveSRStorage: ("SR", 9002),
    uid.EncapsulatedPDFStorage: ("DOC", 9003),
}


def build_result_objects(content: ResultContent, source: Dataset | None) -> list[Dataset]:
    """Return the secondary capture, the structured report and the encapsulated PDF.

    `source` is the film's header, or None if the film is not a DICOM file.
    """
    if source is None:
        study = create_study_attributes(content.patient, content.film_key)
    else:
        study = copy_study_attributes(source, content.film_key)
    capture, report, document = (_create_object(study, content, key) for key in _SERIES)
    source_image = _reference_source(source, content) if source else None
    _add_image(capture, content, source_image)
    _add_report(report, content, source_image or _reference_capture(capture, content))
    _add_document(document, content, source_image)
    objects = [capture, report, document]
    set_character_set(objects, source)
    return objects


def encode_object(dataset: Dataset) -> bytes:
    """Return the bytes of a DICOM file."""
    stream = BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def _create_object(study: Dataset, content: ResultContent, sop_class_uid: uid.UID) -> Dataset:
    now = datetime.now()
    dataset = copy.deepcopy(study)
    dataset.SOPClassUID = sop_class_uid
    dataset.SOPInstanceUID = derive_uid(content.revision, sop_class_uid, "instance")
    dataset.SeriesInstanceUID = derive_uid(content.revision, sop_class_uid, "series")
    dataset.Modality, dataset.SeriesNumber = _SERIES[sop_class_uid]
    dataset.SeriesDescription = clean_value("SeriesDescription", _describe_series(content))
    dataset.InstanceNumber = 1
    dataset.ContentDate = dataset.SeriesDate = f"{now:%Y%m%d}"
    dataset.ContentTime = dataset.SeriesTime = f"{now:%H%M%S}"
    dataset.Manufacturer = equipment.MANUFACTURER
    dataset.ManufacturerModelName = equipment.MODEL_NAME
    versions = __version__, clean_value("SoftwareVersions", content.result.model_version)
    dataset.SoftwareVersions = list(filter(None, versions))
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.file_meta.ImplementationClassUID = uid.UID(equipment.IMPLEMENTATION_CLASS_UID)
    dataset.file_meta.ImplementationVersionName = equipment.IMPLEMENTATION_VERSION_NAME
    return dataset


def _describe_series(content: ResultContent) -> str:
    if content.conclusion:
        return _("COVIDNet aid, reviewed by a clinician")
    return _("COVIDNet aid, not reviewed by a clinician")


def _add_image(capture: Dataset, content: ResultContent, source: ReferencedImage | None) -> None:
    capture.set_pixel_data(content.annotated_image, "RGB", 8, generate_instance_uid=False)
    capture.ImageType = ["DERIVED", "SECONDARY"]
    capture.ConversionType = "WSD"  # workstation
    capture.BodyPartExamined = "CHEST"
    capture.PatientOrientation = ""
    capture.BurnedInAnnotation = "YES"
    capture.ImageComments = "\r\n".join(
        (content.headline, content.review_status, content.disclaimer)
    )
    if source:
        capture.SourceImageSequence = [_create_instance_reference(source)]


def _add_report(report: Dataset, content: ResultContent, image: ReferencedImage) -> None:
    report.update(build_measurement_report(content, image))
    report.CompletionFlag = "COMPLETE"
    report.VerificationFlag = "UNVERIFIED"  # VERIFIED needs an observer's name and organization
    report.PreliminaryFlag = "FINAL" if content.conclusion else "PRELIMINARY"
    report.ReferencedPerformedProcedureStepSequence = []
    report.PerformedProcedureCodeSequence = []
    series = _create_item(
        SeriesInstanceUID=image.series_uid,
        ReferencedSOPSequence=[_create_instance_reference(image)],
    )
    report.CurrentRequestedProcedureEvidenceSequence = [
        _create_item(StudyInstanceUID=report.StudyInstanceUID, ReferencedSeriesSequence=[series])
    ]
    report.CodingSchemeIdentificationSequence = [
        _create_item(
            CodingSchemeDesignator=concepts.PRIVATE_SCHEME,
            CodingSchemeUID=concepts.PRIVATE_SCHEME_UID,
            CodingSchemeName=equipment.MANUFACTURER,
        )
    ]


def _add_document(
    document: Dataset, content: ResultContent, source: ReferencedImage | None
) -> None:
    document.ConversionType = "WSD"
    document.AcquisitionDateTime = ""
    document.BurnedInAnnotation = "YES"
    document.DocumentTitle = _describe_series(content)
    document.ConceptNameCodeSequence = []
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = content.pdf
    document.EncapsulatedDocumentLength = len(content.pdf)
    if source:
        document.SourceInstanceSequence = [_create_instance_reference(source)]


def _reference_source(source: Dataset, content: ResultContent) -> ReferencedImage | None:
    """None if `source` lacks a valid UID, so that no other object can refer to it."""
    keywords = "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID"
    uids = [get_text(source, keyword) for keyword in keywords]
    if not all(map(is_valid_uid, uids)) or not is_usable_uid(get_text(source, "StudyInstanceUID")):
        return None
    map_point = partial(map_to_source, source=source, correction=content.result.correction)
    return ReferencedImage(uids[0], uids[1], uids[2], map_point)


def _reference_capture(capture: Dataset, content: ResultContent) -> ReferencedImage:
    map_point = partial(map_to_capture, capture=capture, film_bounds=content.film_bounds)
    return ReferencedImage(
        capture.SeriesInstanceUID, capture.SOPClassUID, capture.SOPInstanceUID, map_point
    )


def _create_instance_reference(image: ReferencedImage) -> Dataset:
    return _create_item(
        ReferencedSOPClassUID=image.sop_class_uid, ReferencedSOPInstanceUID=image.instance_uid
    )


def _create_item(**attributes: object) -> Dataset:
    item = Dataset()
    for keyword, value in attributes.items():
        setattr(item, keyword, value)
    return item
