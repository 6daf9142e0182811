from pathlib import Path

import pytest

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.cough_marks import parse_cough_marks
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.domain.cough_result import CoughOutcome, CoughResult
from covidnet_gui.evaluation.cough_metrics import compute_cough_metrics

REJECTED = CoughResult("", CoughOutcome.UNSUITABLE)


def create_sample(label="", **columns):
    return Sample(Path("a.wav"), label, True, columns)


def create_result(probability=0.5, coughs=()):
    return CoughResult("", CoughOutcome.INCONCLUSIVE, probability=probability, coughs=coughs)


def compute_by_name(rows):
    return {estimate.name: estimate for estimate in compute_cough_metrics(rows)}


def test_a_rejected_recording_misses_its_marked_coughs():
    estimates = compute_by_name(
        [
            (create_sample(coughs="1 1.3;2 2.3"), create_result(coughs=((1.1, 1.3), (2.2, 2.4)))),
            (create_sample(coughs="1 1.3"), REJECTED),
            (create_sample("not-cough"), REJECTED),
            (create_sample(sound="breathing"), create_result()),
        ]
    )
    f1 = estimates["F1 of cough onsets against the marks, within 0.15 s"]
    assert f1.value == pytest.approx(2 * 1 / (2 + 3))
    assert estimates["coughs refused"].counts == "1/2"
    assert estimates["recordings with no cough refused"].counts == "1/1"
    assert estimates["speech, vowels and breathing refused"].counts == "0/1"


def test_a_score_that_follows_the_date_is_at_chance_when_matched_by_month():
    rows = [
        (create_sample(label, date=f"2021-0{month}-01"), create_result(month / 10))
        for month, labels in (
            (1, ["negative"] * 9 + ["positive"]),
            (2, ["positive"] * 9 + ["negative"]),
        )
        for label in labels
    ]
    estimates = compute_by_name(rows)
    assert estimates["mean AUC inside the sources"].value == pytest.approx(0.9)
    assert estimates["AUC, matched by month"].value == 0.5


@pytest.mark.parametrize("text", ["1", "1 2 3", "a b", "2 1", "-1 1", "nan 1", "1,0 2,0"])
def test_invalid_marks_are_named(text):
    with pytest.raises(LabelError, match=r"a\.wav"):
        parse_cough_marks(create_sample(coughs=text))
