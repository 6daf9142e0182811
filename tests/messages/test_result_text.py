import pytest
from msgspec.structs import replace
from support.results import create_cough_result, create_xray_result

from covidnet_gui.domain.assessment import Assessment
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Conclusion, DangerSign, LabTest, Symptom
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.triage import Priority
from covidnet_gui.domain.xray_result import Finding, Region
from covidnet_gui.messages.cough_summary import describe_cough, describe_cough_statistics
from covidnet_gui.messages.findings import (
    describe_cardiothoracic_ratio,
    describe_film,
    describe_findings,
)
from covidnet_gui.messages.labels import format_film_caption, get_label
from covidnet_gui.messages.notices import format_notice


@pytest.fixture
def result():
    findings = {
        "effusion": Finding(0.4, False),
        "opacity": Finding(0.8, True),
        "rib_fracture": Finding(0.3, True),
    }
    regions = tuple(
        Region((0.1, 0.1, 0.2, 0.2), (0.2, 0.2), zone, "opacity")
        for zone in ("right lower", "left lower", "left lower")
    )
    return replace(create_xray_result("pneumonia"), findings=findings, regions=regions)


def test_banner_names_findings_and_zones_without_numbers(result):
    assert describe_film(result) == "Lung opacity: right lower zone, left lower zone. Rib fracture."


def test_finding_rows_list_present_findings_first(result):
    rows = describe_findings(result)
    assert [row.label for row in rows] == ["Lung opacity", "Rib fracture", "Pleural effusion"]
    assert [bool(row.next_step) for row in rows] == [True, True, False]
    assert rows[0].location.startswith("right lower zone (box 1), left lower zone (box 2)")


@pytest.mark.parametrize(
    ("outcome", "expected", "expected_summary"),
    [
        ("normal", "not found", "Lung opacity: not seen, score 70%"),
        ("abnormal", "not found", "Lung opacity: not seen, score 70%"),
        ("inconclusive", "cannot tell", "Lung opacity: cannot tell, score 70%"),
    ],
)
def test_an_inconclusive_film_excludes_no_finding(outcome, expected, expected_summary):
    result = replace(create_xray_result(outcome), findings={"opacity": Finding(0.7, False)})
    assert [row.status for row in describe_findings(result)] == [expected]
    assert [row.summary for row in describe_findings(result)] == [expected_summary]


@pytest.mark.parametrize(
    ("ratio", "view", "age", "expected"),
    [
        (0.6, "PA", 50, "may be enlarged"),
        (0.504, "PA", 50, "within the limit"),
        (0.6, "AP", 50, "not interpreted on an AP film"),
        (0.4, "AP", 50, "not interpreted on an AP film"),
        (0.6, "PA", 3, "not interpreted in a child"),
        (0.6, "", 50, "only if this is an adult's PA film"),
        (0.6, "PA", None, "only if this is an adult's PA film"),
    ],
)
def test_cardiothoracic_ratio_is_interpreted_on_adult_pa_films_only(ratio, view, age, expected):
    metadata = DicomMetadata(view=view)
    result = create_xray_result("normal", cardiothoracic_ratio=ratio, metadata=metadata)
    assert expected in describe_cardiothoracic_ratio(result, age)


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [("positive", "leans towards"), ("negative", "leans away"), ("inconclusive", "does not tell")],
)
def test_cough_is_stated_in_plain_words(outcome, expected):
    result = replace(
        create_cough_result(outcome),
        coughs=((0.1, 0.3), (0.35, 0.6), (8.0, 8.3)),
        accuracy=0.61,
        external_auc=(0.6, 0.55, 0.65),
    )
    text = describe_cough(result)
    assert text.startswith("3 coughs in 2 bouts.")
    assert expected in text
    assert "right 61 times in 100" in text
    assert "AUC" not in text
    assert "AUC 0.60 (0.55 to 0.65)" in describe_cough_statistics(result)


@pytest.mark.parametrize(
    "notice",
    [
        Notice("future.code"),
        Notice("verbatim"),
        Notice("triage.low_spo2"),
        Notice("triage.low_spo2", {"spo2": "text"}),
    ],
)
def test_notice_from_another_release_shows_its_code(notice):
    assert notice.code in format_notice(notice)


def test_caption_gives_an_infant_age_in_months():
    metadata = DicomMetadata("7", "7", age_years=0.25, study_date="2026-03-02", view="AP")
    caption = format_film_caption(create_xray_result("normal", metadata=metadata))
    assert caption == "7  ·  3 months  ·  2026-03-02  ·  AP"


@pytest.mark.parametrize(
    "enum", [Priority, Assessment, Conclusion, Sex, DangerSign, Symptom, LabTest]
)
def test_every_member_has_a_distinct_label(enum):
    assert len({get_label(member) for member in enum}) == len(enum)
