import re
from dataclasses import replace

import pytest
from support.assessed_visits import create_assessed_visit
from support.visits import create_visit

from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Conclusion, DangerSign, LabResult, LabTest, Symptom
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import XrayAnalysis, XrayOutcome, XrayResult
from covidnet_gui.messages.advice import CHILD_CAUTION, EMERGENCY_CARE, URGENT_CARE
from covidnet_gui.messages.findings import SPUTUM_TEST
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.verdict import Urgency, compose_verdict, mark_pending

FILM_HEADLINES = {
    "normal": "No pneumonia pattern found",
    "covid": "Pneumonia pattern, typical of COVID-19",
    "pneumonia": "Pneumonia pattern, not typical of COVID-19",
    "abnormal": "Abnormal film, cause not clear",
    "inconclusive": "Cannot tell normal from abnormal",
    "unsuitable": "No result: the image was not assessed",
    "error": "No result: the X-ray file could not be read",
}
COUGH_HEADLINES = {
    None: "No result yet",
    "positive": "Cough only: it leans towards COVID-19",
    "negative": "Cough only: no verdict without a film",
    "inconclusive": "Cough only: no verdict without a film",
    "unsuitable": "No result: the recording was not assessed",
    "error": "No result: the recording could not be read",
}


def create_verdict(*outcomes, **fields):
    return compose_verdict(create_assessed_visit(*outcomes, **fields))


@pytest.mark.parametrize("cough", [None, *CoughOutcome])
@pytest.mark.parametrize("film", [None, *XrayOutcome])
def test_every_pair_of_outcomes(film, cough):
    verdict = create_verdict(film, cough)
    assert verdict.headline == (FILM_HEADLINES[film] if film else COUGH_HEADLINES[cough])
    assert verdict.model_result == ""
    assert verdict.advice.endswith(URGENT_CARE)
    assert "healthy" not in str(verdict).lower()
    assert verdict.urgency >= create_verdict(film).urgency
    assert (verdict.urgency == Urgency.CLEAR) == (film == "normal" and cough != "positive")
    assert (verdict.xray == "The film's reason.") == (film in ("unsuitable", "error"))
    assert (verdict.cough == "The cough's reason.") == (cough in ("unsuitable", "error"))
    assert not re.search(r"AUC|score|\d (left|right)", verdict.xray + verdict.cough)


@pytest.mark.parametrize(
    ("age", "is_child"), [(0.2, True), (17.9, True), (18, False), (None, False)]
)
def test_children_get_a_caution(age, is_child):
    assert (CHILD_CAUTION in create_verdict("covid", age=age).advice) == is_child


@pytest.mark.parametrize("film", ["normal", "covid", "pneumonia", "abnormal"])
def test_advice_mentions_tuberculosis(film):
    assert "tuberculosis" in create_verdict(film).advice


def test_abnormal_film_with_tuberculosis_is_headed_as_tuberculosis():
    verdict = create_verdict("abnormal", findings=["tuberculosis", "effusion"])
    assert (verdict.headline, verdict.urgency) == ("Tuberculosis pattern", Urgency.TUBERCULOSIS)
    assert verdict.advice.count(SPUTUM_TEST) == 1
    assert "ultrasound" in verdict.advice
    assert SPUTUM_TEST in create_verdict("pneumonia", findings=["tuberculosis"]).advice


def test_emergency_heads_a_normal_film():
    verdict = create_verdict("normal", spo2_percent=85, danger_signs=(DangerSign.CONVULSIONS,))
    assert verdict.headline == "Emergency: low oxygen (SpO₂ 85%)"
    assert verdict.model_result == "Model: No pneumonia pattern found"
    assert verdict.urgency == Urgency.EMERGENCY
    assert EMERGENCY_CARE in verdict.advice
    assert "convulsions" in verdict.advice


def test_fast_breathing_heads_a_normal_film_but_not_a_flagged_one():
    verdict = create_verdict("normal", age=2, respiratory_rate=44)
    assert verdict.headline == "See soon: fast breathing for age (44 a minute)"
    assert verdict.urgency == Urgency.ABNORMAL
    verdict = create_verdict("pneumonia", age=2, respiratory_rate=44)
    assert verdict.headline == FILM_HEADLINES["pneumonia"]
    assert "44 a minute" in verdict.advice


def test_positive_test_replaces_the_advice_to_test():
    visit = create_assessed_visit("abnormal", findings=["tuberculosis"], symptoms=(Symptom.FEVER,))
    verdict = compose_verdict(replace(visit, lab_results=(LabResult(LabTest.XPERT, True),)))
    assert "Start tuberculosis treatment" in verdict.advice
    assert SPUTUM_TEST not in verdict.advice


def test_conclusion_heads_the_verdict_above_the_model_result():
    verdict = create_verdict("normal", conclusion="tuberculosis")
    assert verdict.headline == verdict.brief == "Clinician: Suspected tuberculosis"
    assert verdict.model_result == "Model: No pneumonia pattern found"
    assert verdict.urgency == Urgency.TUBERCULOSIS
    assert verdict.advice.startswith(SPUTUM_TEST)
    assert create_verdict("normal", conclusion="agree").brief == "No pneumonia found (agreed)"


@pytest.mark.parametrize("conclusion", Conclusion)
def test_conclusion_never_hides_an_emergency(conclusion):
    verdict = create_verdict("covid", conclusion=conclusion, spo2_percent=80)
    assert verdict.headline.startswith("Emergency. Clinician")
    assert "SpO₂ 80%" in verdict.advice
    assert FILM_HEADLINES["covid"] in verdict.headline + verdict.model_result


def test_damaged_model_is_not_blamed_on_the_file():
    result = XrayResult("film.png", XrayOutcome.ERROR, Notice(AnalysisCode.MODEL_UNAVAILABLE))
    verdict = compose_verdict(Visit(films=(Attachment(XrayAnalysis(result)),)))
    assert verdict.headline == "No result: the analysis failed"
    assert "Install COVIDNet again" in verdict.advice
    assert "another copy" not in verdict.advice


def test_finding_on_a_second_film_gets_its_next_step():
    visit = create_assessed_visit("abnormal", findings=["tuberculosis"])
    visit = replace(visit, films=visit.films + create_assessed_visit("covid").films)
    assert SPUTUM_TEST in compose_verdict(visit).advice


def test_pending_film_withholds_the_headline_except_in_an_emergency():
    def get_headline(verdict, is_xray_pending):
        return mark_pending(
            verdict, is_xray_pending=is_xray_pending, is_cough_pending=not is_xray_pending
        ).headline

    assert get_headline(create_verdict(None, "negative"), True) == "Reading…"
    assert get_headline(create_verdict("covid"), False) == FILM_HEADLINES["covid"]
    assert get_headline(create_verdict(spo2_percent=80), True).startswith("Emergency")


@pytest.mark.parametrize(
    "code",
    [code for code in XrayCode if code != XrayCode.TOO_SMALL],  # a reason, not a note
)
def test_note_is_either_a_warning_or_a_detail(code):
    is_warning = bool(re.match(r"xray\.(cropped|too_|low_contrast|one_lung|mirrored)", code))
    verdict = compose_verdict(create_visit(xray_fields={"notes": (Notice(code),)}))
    text = format_notice(Notice(code))
    assert (verdict.film_warning == text, text in verdict.xray) == (is_warning, not is_warning)


@pytest.mark.parametrize(
    ("code", "is_added_later", "is_reported"),
    [
        (XrayCode.NO_LUNGS, True, True),
        (XrayCode.NO_LUNGS, False, False),
        (XrayCode.LATERAL_VIEW, True, False),
    ],
)
def test_clear_film_does_not_hide_a_later_refused_one(code, is_added_later, is_reported):
    visit = create_visit("normal")
    refused = create_visit("unsuitable", xray_fields={"rejection_reason": Notice(code)}).films
    films = visit.films + refused if is_added_later else refused + visit.films
    expected = f"Files not assessed: 1. {format_notice(Notice(code))}" if is_reported else ""
    assert compose_verdict(replace(visit, films=films)).film_warning == expected
