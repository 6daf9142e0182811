"""Input that is not one whole, well-exposed frontal chest is never `normal`."""

import cv2
import numpy as np
import pytest
from support.paths import get_pydicom_sample, get_shared_path

from covidnet_gui.dicom.radiograph import Radiograph
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.xray_result import FLAGGED_OUTCOMES
from covidnet_gui.training.xray.synthetic_lesions import add_white_out
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.pipeline import analyze_radiograph, analyze_xray_file
from covidnet_gui.xray.quality_control import validate_radiograph


def get_codes(result):
    return {notice.code for notice in (result.rejection_reason, *result.notes) if notice}


@pytest.fixture(scope="module")
def analyze_pixels(models):
    return lambda pixels: (
        analyze_radiograph(Radiograph(np.ascontiguousarray(pixels)), "", models).result
    )


@pytest.fixture(scope="module")
def analyze_edge_case(models):
    return lambda name: (
        analyze_xray_file(get_shared_path(f"files/edge-cases/{name}"), models).result
    )


@pytest.fixture(scope="module")
def abnormal_pixels():
    pixels = load_radiograph(get_pydicom_sample("RG1_J2KI.dcm")).pixels
    return cv2.resize(pixels, (600, 600), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def normal_pixels(analyze_pixels):
    pixels = load_radiograph(get_shared_path("files/dicom/chest/CR-MONO1-10-chest")).pixels
    result = analyze_pixels(pixels)
    assert (result.outcome, result.notes) == ("normal", ())
    return pixels


def test_the_sample_collages_are_refused(analyze_edge_case):
    paths = list(get_shared_path("files/edge-cases").glob("two-films-*.png"))
    assert paths
    for path in paths:
        result = analyze_edge_case(path.name)
        assert (result.outcome, get_codes(result)) == ("unsuitable", {XrayCode.MULTIPLE_CHESTS})


@pytest.mark.parametrize("grid", [(1, 2), (2, 1), (2, 2), (1, 3), "unequal"])
def test_several_chests_are_refused(grid, abnormal_pixels, analyze_pixels):
    if grid == "unequal":
        smaller = np.pad(abnormal_pixels[::2, ::2], ((0, 300), (10, 0)))
        collage = np.hstack([abnormal_pixels, smaller])
    else:
        collage = np.tile(abnormal_pixels, grid)
    assert get_codes(analyze_pixels(collage)) == {XrayCode.MULTIPLE_CHESTS}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("lung-bases-cropped.png", XrayCode.CROPPED_BASE),
        ("left-lung-cropped.png", XrayCode.CROPPED_LEFT),
    ],
)
def test_the_sample_crops_say_what_is_missing(name, code, analyze_edge_case):
    result = analyze_edge_case(name)
    assert result.outcome != "normal" and code in get_codes(result)


CROPS = {
    XrayCode.CROPPED_RIGHT: lambda pixels: pixels[:, pixels.shape[1] // 4 :],
    XrayCode.CROPPED_LEFT: lambda pixels: pixels[:, : pixels.shape[1] * 7 // 10],
    XrayCode.CROPPED_APEX: lambda pixels: pixels[len(pixels) * 35 // 100 :],
    XrayCode.CROPPED_BASE: lambda pixels: pixels[: len(pixels) // 2],
}


@pytest.mark.parametrize("code", CROPS)
def test_a_cropped_normal_film_is_not_normal(code, normal_pixels, analyze_pixels):
    result = analyze_pixels(CROPS[code](normal_pixels))
    assert result.outcome != "normal" and code in get_codes(result)
    assert result.cardiothoracic_ratio is None


def test_masses_in_both_lungs_are_marked_in_both_and_not_called_covid(abnormal_film_path, models):
    result = analyze_xray_file(abnormal_film_path, models).result
    assert {region.zone.split()[0] for region in result.regions} == {"right", "left"}
    assert max(result.probabilities, key=result.probabilities.get) != "covid"


def test_a_cropped_film_keeps_its_visible_findings(abnormal_pixels, analyze_pixels):
    result = analyze_pixels(CROPS[XrayCode.CROPPED_APEX](abnormal_pixels))
    assert XrayCode.CROPPED_APEX in get_codes(result) and result.regions


@pytest.mark.parametrize(
    ("transform", "code"),
    [
        (lambda values: values * 0.2, XrayCode.TOO_DARK),
        (lambda values: (values - 0.45) * 1.8, XrayCode.TOO_DARK),
        (lambda values: values * 2.5, XrayCode.TOO_LIGHT),
        (lambda values: 0.7 + values * 0.3, XrayCode.TOO_LIGHT),
        (lambda values: 0.45 + values * 0.12, XrayCode.LOW_CONTRAST),
    ],
)
def test_a_badly_exposed_film_is_not_normal(transform, code, normal_pixels, analyze_pixels):
    pixels = (transform(normal_pixels / 255).clip(0, 1) * 255).astype(np.uint8)
    result = analyze_pixels(pixels)
    assert result.outcome != "normal" and code in get_codes(result)


def test_a_mirrored_film_is_noted_and_not_flipped(abnormal_pixels, models):
    mirrored = np.ascontiguousarray(abnormal_pixels[:, ::-1])
    plain, analysis = (
        analyze_radiograph(Radiograph(p), "", models) for p in (abnormal_pixels, mirrored)
    )
    assert XrayCode.MIRRORED in get_codes(analysis.result) - get_codes(plain.result)
    assert np.array_equal(analysis.pixels, mirrored)


def test_the_mirrored_sample_is_noted(analyze_edge_case):
    assert XrayCode.MIRRORED in get_codes(analyze_edge_case("mirrored.png"))


@pytest.mark.parametrize("side", [0, 1])
def test_a_white_out_lung_is_critical(side, abnormal_pixels, models, analyze_pixels):
    film = validate_radiograph(Radiograph(abnormal_pixels), models)
    rng = np.random.default_rng(0)
    result = analyze_pixels(add_white_out(film.runner.image, film.lungs.side_masks[side], rng))
    assert result.outcome in FLAGGED_OUTCOMES and result.is_critical
    assert result.regions[0].zone.startswith(("right", "left")[side])
