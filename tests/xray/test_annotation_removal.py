"""The eraser removes burned-in annotations, and keeps disease."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.paths import get_pydicom_sample

from covidnet_gui.dicom.radiograph import Radiograph
from covidnet_gui.training.xray.synthetic_lesions import add_opacity
from covidnet_gui.xray.annotation_removal import inpaint_annotations, remove_annotations
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.pipeline import analyze_radiograph
from covidnet_gui.xray.preprocessing import crop_and_resize
from covidnet_gui.xray.quality_control import validate_radiograph


@pytest.fixture(scope="module")
def film(models):
    pixels = load_radiograph(get_pydicom_sample("RG1_J2KI.dcm")).pixels
    resized = cv2.resize(pixels, (896, 896), interpolation=cv2.INTER_AREA)
    return validate_radiograph(Radiograph(resized), models)


def annotate(pixels, color, x, y):
    pixels = pixels.copy()
    cv2.arrowedLine(pixels, (x - 70, y + 60), (x, y), color, 6, tipLength=0.3)
    cv2.putText(pixels, "Figure 2b", (896 - x, y), 0, 1.2, color, 2)
    return pixels


@given(color=st.sampled_from([0, 255]), x=st.integers(220, 380), y=st.integers(220, 600))
def test_most_of_an_arrow_and_a_caption_is_removed(film, models, color, x, y):
    images = crop_and_resize(annotate(film.pixels, color, x, y))[0], film.runner.image
    inpainted = [remove_annotations(image, models["eraser"]) for image in images]
    assert cv2.norm(*inpainted) < 0.4 * cv2.norm(*images)


@pytest.mark.parametrize("color", [0, 255])
def test_annotations_hardly_move_the_scores_draw_no_box_and_stay_on_the_film(color, film, models):
    """Dithering by one gray level perturbs the 8-bit rounding as another processor does.

    Over 40 dithered pairs, the largest change of a probability had a mean of 0.018, a standard
    deviation of 0.008 and a maximum of 0.043.
    """
    pixels = annotate(film.pixels, color, 260, 250)
    plain, annotated = (
        analyze_radiograph(Radiograph(p), "", models) for p in (film.pixels, pixels)
    )
    assert annotated.result.probabilities == pytest.approx(plain.result.probabilities, abs=0.05)
    # RG1 has masses of nearly equal strength, so the order of its regions is not stable.
    peaks = [region.peak for region in annotated.result.regions]
    assert pytest.approx(plain.result.regions[0].peak, abs=0.03) in peaks
    annotation_centers = ((225 / 896, 280 / 896), (720 / 896, 238 / 896))
    assert not any(r.box.contains(*c) for r in annotated.result.regions for c in annotation_centers)
    assert np.array_equal(annotated.pixels, pixels)


@given(seed=st.integers(0, 2**32))
def test_an_opacity_is_not_removed(film, models, seed):
    plain = remove_annotations(film.runner.image, models["eraser"])
    image, mask = add_opacity(
        plain, film.lungs.mask, np.random.default_rng(seed), is_nodular=seed % 3 == 0
    )
    before, after = (
        np.sum(edited - plain.astype(int), where=mask > 0.2)
        for edited in (image, remove_annotations(image, models["eraser"]))
    )
    assert after > 0.8 * before


def test_only_strokes_with_a_confident_pixel_are_removed_whole():
    image, logits = np.full((224, 224), 90, np.uint8), np.full((224, 224), -9.0)
    image[[50, 150], 20:60], logits[[50, 150], 20:60] = 250, 0
    logits[50, 30] = 5
    inpainted = inpaint_annotations(image, logits)
    assert (inpainted[50] == 90).all() and (inpainted[150] == image[150]).all()


def test_a_page_of_text_is_left_unchanged():
    image = np.random.default_rng(0).integers(256, size=(224, 224), dtype=np.uint8)
    assert np.array_equal(inpaint_annotations(image, np.where(image > 128, 5, -5)), image)
