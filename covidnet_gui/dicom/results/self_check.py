"""Checks, for `self-test`, that a build can write the result objects. Opens no socket."""

from io import BytesIO

import numpy as np
import pydicom

from covidnet_gui.dicom.equipment import is_own_object
from covidnet_gui.dicom.network.transport import create_application_entity
from covidnet_gui.dicom.results.content import ResultContent
from covidnet_gui.dicom.results.objects import build_result_objects, encode_object
from covidnet_gui.domain.geometry import FULL_FRAME, BoundingBox
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.xray_result import Finding, Region, XrayOutcome, XrayResult


def create_sample_content() -> ResultContent:
    region = Region(BoundingBox(0.125, 0.25, 0.25, 0.125), (0.2, 0.3), "right upper", "opacity")
    result = XrayResult(
        "sample.png",
        XrayOutcome.ABNORMAL,
        probabilities={"normal": 0.125, "pneumonia": 0.25, "covid": 0.125, "other": 0.5},
        regions=(region,),
        findings={"opacity": Finding(0.75, is_present=True)},
        model_version="sample",
    )
    return ResultContent(
        film_key="sample",
        revision="sample",
        result=result,
        patient=Patient(patient_id="sample", name="Échantillon"),
        conclusion=None,
        annotated_image=np.random.default_rng(0).integers(0, 256, (48, 32, 3), np.uint8),
        film_bounds=FULL_FRAME,
        pdf=b"%PDF-1.4\n%%EOF\n\n",
        headline="headline",
        details="details",
        advice="advice",
        review_status="review status",
        disclaimer="disclaimer",
    )


def check_result_objects() -> None:
    """Build, encode and decode each object. Raise RuntimeError if one has changed."""
    content = create_sample_content()
    datasets = [
        pydicom.dcmread(BytesIO(encode_object(dataset)))
        for dataset in build_result_objects(content, source=None)
    ]
    capture, report, document = datasets
    checks = {
        "PatientName": all(dataset.PatientName == content.patient.name for dataset in datasets),
        "Manufacturer": all(map(is_own_object, datasets)),
        "PixelData": np.array_equal(capture.pixel_array, content.annotated_image),
        "ContentSequence": any(element.value == content.headline for element in report.iterall()),
        "EncapsulatedDocument": document.EncapsulatedDocument == content.pdf,
    }
    if failed_keywords := [keyword for keyword, is_equal in checks.items() if not is_equal]:
        raise RuntimeError(f"The decoded objects differ in {', '.join(failed_keywords)}.")
    create_application_entity("COVIDNET")
