"""A factory of visits."""

import numpy as np
from support.results import create_cough_result, create_xray_result

from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import XrayAnalysis


def create_visit(
    outcome="covid",
    cough="inconclusive",
    size=64,
    name="",
    patient_id="",
    xray_fields=None,
    **visit_fields,
):
    """`outcome=None` omits the film, and `cough=None` omits the recording."""
    rng = np.random.default_rng(0)
    pixels = rng.integers(256, size=(size, size), dtype=np.uint8)
    fields = {"patient": Patient(name=name, patient_id=patient_id)}
    if outcome:
        result = create_xray_result(outcome, **(xray_fields or {}))
        fields["films"] = (Attachment(XrayAnalysis(result, pixels, pixels[:16, :16].copy())),)
    if cough:
        samples = rng.normal(0, 0.1, 16_000).astype(np.float32)
        analysis = CoughAnalysis(create_cough_result(cough), samples, pixels[:16, :50].copy())
        fields["recordings"] = (Attachment(analysis),)
    return Visit(**fields | visit_fields)
