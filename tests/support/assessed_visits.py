"""A compact form of `create_visit`, for tables of triage and wording cases."""

from support.visits import create_visit

from covidnet_gui.domain.observations import Conclusion, Review, VitalSigns
from covidnet_gui.domain.xray_result import Finding


def create_assessed_visit(
    film=None, cough=None, *, age=None, conclusion=None, findings=(), critical=False, **vital_signs
):
    """`film` and `cough` are outcomes; `findings` are the names of the present findings."""
    present_findings = {name: Finding(0.9, True) for name in findings}
    return create_visit(
        film,
        cough,
        xray_fields={"findings": present_findings, "is_critical": critical},
        stated_age_years=age,
        vital_signs=VitalSigns(**vital_signs),
        review=conclusion and Review(Conclusion(conclusion)),
    )
