"""The X-ray metrics, on constructed results."""

import pytest
from support.labeled_rows import create_sample, create_scored_result
from support.results import create_xray_result

from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.xray_result import Finding, LungExtent, Region
from covidnet_gui.evaluation.subgroups import split_into_subgroups
from covidnet_gui.evaluation.xray_metrics import compute_xray_metrics

BOX = BoundingBox(0.1, 0.1, 0.2, 0.2)
INSIDE, OUTSIDE = (0.2, 0.2), (0.8, 0.8)


def compute_estimates(*rows):
    return {estimate.name: estimate for estimate in compute_xray_metrics(rows)}


def create_result_with_findings(*regions, **scores):
    return create_scored_result(
        findings={name: Finding(score, score > 0.5) for name, score in scores.items()},
        regions=tuple(Region(BOX, peak, "right upper", finding) for finding, peak in regions),
    )


def test_refused_and_inconclusive_films_stay_in_the_denominator():
    outcomes = ("covid", "inconclusive", "unsuitable", "normal")
    estimates = compute_estimates(
        *((create_sample("covid"), create_xray_result(o)) for o in outcomes)
    )
    assert estimates["sensitivity: abnormal films flagged"].counts == "1/4"
    assert estimates["sensitivity: abnormal films flagged or inconclusive"].counts == "2/4"
    assert estimates["COVID-19 films called normal"].counts == "1/4"
    assert estimates["chest films refused"].counts == "1/4"


def test_each_disease_has_its_own_outcome_rates():
    normal, covid = create_scored_result("normal", 0.1), create_scored_result("covid")
    estimates = compute_estimates(
        (create_sample("covid", detail="clear"), normal),
        (create_sample("covid", extent_right="0", extent_left="0"), normal),
        (create_sample("covid", extent_right="0", extent_left="0.5"), normal),
        (create_sample("covid"), covid),
        (create_sample("other", detail="TB"), normal),
        (create_sample("other", pneumothorax="mask.png"), covid),
        (create_sample("pneumonia"), normal),
    )
    expected = {
        "COVID-19 films called normal": "3/4",
        "visible COVID-19 called normal": "1/2",
        "visible COVID-19 called covid": "1/2",
        "tuberculosis called normal": "1/1",
        "pneumothorax called normal": "0/1",
        "other pneumonia called normal": "1/1",
        "abnormal films without COVID-19 or tuberculosis called covid": "1/2",
    }
    assert {name: estimates[name].counts for name in expected} == expected


def test_a_missing_box_is_not_a_negative():
    def create_row(score, label, boxes=None, **columns):
        return create_sample(label, boxes, **columns), create_result_with_findings(effusion=score)

    estimates = compute_estimates(
        create_row(0.8, "other", {"effusion": (BOX,)}, source="nih"),
        create_row(0.1, "normal", source="teaching"),
        create_row(0.9, "pneumonia", source="rsna"),  # the same hospital
        create_row(0.2, "other", {"pneumothorax": (BOX,)}, source="siim"),
        create_row(0.9, "other", source="nih", detail="effusion|mass"),  # reported, not boxed
        create_row(0.9, "covid", source="granada"),
    )
    against_normal = estimates["effusion: AUC against normal films"]
    assert (against_normal.value, against_normal.counts) == (1, "1 against 1")
    against_abnormal = estimates["effusion: AUC against the hospital's other abnormal films"]
    assert (against_abnormal.value, against_abnormal.counts) == (0.5, "1 against 2")
    assert estimates["effusion: named on films with it"].counts == "1/1"
    assert estimates["effusion: named on normal films"].counts == "0/1"
    assert estimates["effusion: named on films with opacity"].counts == "2/2"
    assert estimates["effusion: named on films with pneumothorax"].counts == "0/1"


def test_the_first_peak_and_the_findings_own_peak_are_separate():
    sample = create_sample("other", {"tuberculosis": (BOX,)})
    regions = ("opacity", OUTSIDE), ("tuberculosis", INSIDE), ("tuberculosis", OUTSIDE)
    estimates = compute_estimates(
        (sample, create_result_with_findings(*regions, opacity=0.9, tuberculosis=0.8)),
        (sample, create_result_with_findings(opacity=0.1, tuberculosis=0.1)),
    )
    assert estimates["tuberculosis: first peak in a box"].counts == "0/1"
    assert estimates["tuberculosis: own peak in own box"].counts == "1/1"
    assert estimates["tuberculosis: boxed films with a region"].counts == "1/2"
    assert "opacity: own peak in own box" not in estimates


def test_extent_is_compared_with_the_readers():
    estimates = compute_estimates(
        *(
            (
                create_sample("covid", extent_right=str(grade), extent_left="1"),
                create_scored_result(extent=LungExtent(grade, 2), affected_lung_fraction=-grade),
            )
            for grade in range(4)
        )
    )
    assert estimates["extent of both lungs against the readers: rank correlation"].value == 1
    assert estimates["extent of one lung against the readers: mean error"].value == 0.5
    assert estimates["lung share against the readers' extent: rank correlation"].value == -1


def test_anatomy_films_count_only_for_the_cardiothoracic_ratio():
    estimates = compute_estimates(
        *(
            (create_sample("", ctr="0.5"), create_scored_result(cardiothoracic_ratio=ratio))
            for ratio in (0.52, 0.46, None)
        )
    )
    assert estimates.pop("cardiothoracic ratio: mean error").value == pytest.approx(0.03)
    assert estimates.pop("cardiothoracic ratio: films measured").counts == "2/3"
    assert not estimates


def test_films_noted_as_cut_are_counted_by_code():
    codes = ("xray.cropped_apex", "xray.mirrored")
    estimates = compute_estimates(
        *((create_sample("normal"), create_scored_result(notes=(Notice(code),))) for code in codes)
    )
    assert estimates["chest films noted as cut"].counts == "1/2"


def test_subgroups_use_the_table_and_then_the_dicom_tags():
    tagged = create_scored_result(metadata=DicomMetadata(age_years=70, sex="male", view="AP"))
    subgroups = split_into_subgroups(
        [
            (create_sample("normal", source="a", sex="F", age="0", view="pa"), tagged),
            (create_sample("normal", source="b"), tagged),
            (create_sample("normal", source="b"), create_scored_result()),
        ]
    )
    assert {name: len(rows) for name, rows in subgroups.items()} == {
        **{"a": 1, "b": 2, "sex female": 1, "sex male": 1, "sex unknown": 1},
        **{"age 0 to 17": 1, "age 65 and over": 1, "age unknown": 1},
        **{"view AP": 1, "view PA": 1, "view unknown": 1},
    }
