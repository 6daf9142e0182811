"""The shared DICOM samples, through the whole pipeline."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.paths import get_shared_path

from covidnet_gui.common.file_discovery import list_inputs
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.xray_result import FLAGGED_OUTCOMES, XrayOutcome
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.xray.loader import read_file_metadata
from covidnet_gui.xray.pipeline import analyze_xray_file


@pytest.fixture
def analyze_sample(models):
    return lambda name: analyze_xray_file(get_shared_path(f"files/{name}"), models)


@pytest.mark.parametrize("name", ["CR-MONO1-10-chest", "rsna-0004cfab.dcm", "siim-pa-8bit.dcm"])
def test_chest_films_are_read_with_bones_white(analyze_sample, name):
    analysis = analyze_sample(f"dicom/chest/{name}")
    assert sum(analysis.result.probabilities.values()) == pytest.approx(1)
    assert not analysis.result.notes
    height, width = analysis.pixels.shape
    box = analysis.result.lungs[0]
    row = analysis.pixels[int((box.y + box.height / 2) * height)]
    lung_values = row[int(box.x * width) : int((box.x + box.width) * width)]
    assert analysis.pixels[height // 2 :, width // 2].mean() > np.median(lung_values)


@pytest.mark.parametrize("name", ["RG1_J2KI.dcm", "rsna-00436515.dcm", "rsna-00704310.dcm"])
def test_abnormal_films_are_not_normal(analyze_sample, name):
    result = analyze_sample(f"dicom/chest/{name}").result
    assert result.outcome in (*FLAGGED_OUTCOMES, XrayOutcome.INCONCLUSIVE)
    assert result.regions
    for region in result.regions:
        assert region.box.contains(*region.peak)
        assert region.zone.startswith("right") == (region.peak[0] < result.lungs[1].x)


def test_wrong_photometric_interpretation_is_corrected(analyze_sample):
    expected = analyze_sample("dicom/chest/siim-pa-8bit.dcm").result
    result = analyze_sample("dicom/chest/Fake_MONOHR1.dcm").result
    assert "negative" in format_notice(result.notes[0])
    assert result.outcome == expected.outcome
    assert result.probabilities == pytest.approx(expected.probabilities, abs=0.05)


def test_rotated_negative_film_is_reported(analyze_sample):
    analysis = analyze_sample("dicom/chest/JPEG2KLossless_1s_1f_u_16_16.dcm")
    notices = filter(None, [analysis.result.rejection_reason, *analysis.result.notes])
    text = " ".join(map(format_notice, notices))
    assert analysis.pixels.std() > 20
    assert "negative" in text and "rotated" in text


def test_shuttered_film_scores_like_its_original(analyze_sample):
    expected = analyze_sample("dicom/chest/rsna-00436515.dcm").result
    result = analyze_sample("edge-cases/shutter.dcm").result
    assert result.probabilities == pytest.approx(expected.probabilities, abs=0.1)
    assert result.notes == expected.notes


# One sample has an invalid UID. pytest resets the filter with which `dicom.parser` hides that.
@pytest.mark.filterwarnings("ignore:Invalid value for VR UI")
def test_other_images_are_shown_and_refused(models):
    error_codes = {"MR_truncated.dcm": ImageCode.INCOMPLETE, "reportsi.dcm": ImageCode.NO_IMAGE}
    directories = [get_shared_path(f"files/dicom/{name}") for name in ("not-chest", "encodings")]
    for path in list_inputs(directories):
        analysis = analyze_xray_file(path, models)
        if path.name in error_codes:
            assert analysis.result.outcome == XrayOutcome.ERROR
            assert analysis.result.rejection_reason.code == error_codes[path.name]
        else:
            assert analysis.result.outcome == XrayOutcome.UNSUITABLE, path.name
            assert analysis.pixels.std() > 0, path.name


def test_names_in_any_script_are_read(models):
    paths = list_inputs([get_shared_path("files/dicom/names")])
    names = " ".join(analyze_xray_file(path, models).result.metadata.patient_name for path in paths)
    for part in ("قباني", "Rüdiger", "やまだ", "Люк"):
        assert part in names


def test_patient_cd_lists_both_patients():
    paths = list_inputs([get_shared_path("files/dicom/cd/DICOMDIR")])
    assert len(paths) == 31
    assert {read_file_metadata(path).patient_id for path in paths} == {"77654033", "98890234"}


def test_results_do_not_depend_on_concurrency(models, abnormal_film_path, plain_film_path):
    def compute_result(path):
        return analyze_xray_file(path, models).result

    paths = [abnormal_film_path, plain_film_path]
    expected = list(map(compute_result, paths))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(compute_result, paths * 3)) == expected * 3
