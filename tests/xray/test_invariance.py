"""One film, saved and handled in many ways, gives one result."""

import cv2
import numpy as np
import pytest
from PIL import Image
from support.paths import get_shared_path

from covidnet_gui.domain.xray_result import FLAGGED_OUTCOMES
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.training.xray import augmentation, transforms
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.pipeline import analyze_xray_file


def create_saver(convert, name, **options):
    def save(pixels, directory):
        converted = convert(pixels)
        converted = converted if isinstance(converted, Image.Image) else Image.fromarray(converted)
        converted.save(directory / name, **options)
        return directory / name

    return save


def create_rotation_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


def annotate(pixels):
    pixels = cv2.resize(pixels, (1024, 1024))
    cv2.arrowedLine(pixels, (150, 560), (260, 460), 255, 7, tipLength=0.3)
    cv2.putText(pixels, "Figure 2b", (560, 330), 0, 1.6, 255, 3)
    return pixels


FORMS = {
    "16-bit PNG": create_saver(lambda p: p.astype(np.uint16) * 257, "a.png"),
    "12-bit TIFF": create_saver(lambda p: p.astype(np.uint16) * 16, "a.tif"),
    "10-bit PNG": create_saver(lambda p: p.astype(np.uint16) * 4, "a.png"),
    "palette": create_saver(lambda p: Image.fromarray(p).convert("P"), "a.png"),
    "RGBA": create_saver(lambda p: Image.fromarray(p).convert("RGBA"), "a.png"),
    "RGB BMP": create_saver(lambda p: Image.fromarray(p).convert("RGB"), "a.bmp"),
    "WebP": create_saver(lambda p: p, "a.webp"),
    "EXIF rotation": create_saver(np.rot90, "a.jpg", exif=create_rotation_exif()),
    "black border": create_saver(lambda p: np.pad(p, ((90, 30), (200, 120))), "a.png"),
    "white border": create_saver(lambda p: np.pad(p, 100, constant_values=255), "a.jpg"),
    "odd name": create_saver(lambda p: p, "снимок 胸 #1.JPG", format="PNG"),
    "half size": create_saver(lambda p: Image.fromarray(p).reduce(2), "a.png"),
    "large": create_saver(
        lambda p: cv2.resize(p, (3000, 3000), interpolation=cv2.INTER_CUBIC), "a.bmp"
    ),
    "gamma": create_saver(lambda p: ((p / 255) ** 0.85 * 255).astype(np.uint8), "a.png"),
    "recompressed": create_saver(lambda p: p, "a.jpg", quality=60),
    "negative": create_saver(lambda p: 255 - p, "a.png"),
    "quarter turn": create_saver(np.rot90, "a.png"),
    "upside down": create_saver(lambda p: np.rot90(p, 2), "a.png"),
    "arrow and caption": create_saver(annotate, "a.png"),
}


CORRECTED_FORMS = ("negative", "quarter turn", "upside down")
LOSSY_FORMS = (
    *("WebP", "EXIF rotation", "white border", "half size", "large", "gamma", "recompressed"),
    "arrow and caption",
)


@pytest.fixture(scope="module")
def plain(request, models):
    return analyze_xray_file(get_shared_path(f"files/dicom/chest/{request.param}"), models)


@pytest.mark.parametrize("plain", ["rsna-00436515.dcm", "siim-pa-8bit.dcm"], indirect=True)
@pytest.mark.parametrize("form", [form for form in FORMS if form not in LOSSY_FORMS])
def test_a_form_that_keeps_the_pixels_gives_the_same_score(form, plain, models, tmp_path):
    result = analyze_xray_file(FORMS[form](plain.pixels, tmp_path), models).result
    assert result.outcome == plain.result.outcome
    assert result.probabilities == plain.result.probabilities
    assert bool(result.notes) == (form in CORRECTED_FORMS)


# Films far from a threshold. `benchmarks.robustness` counts how often any film crosses one.
@pytest.mark.parametrize("plain", ["rsna-00436515.dcm", "CR-MONO1-10-chest"], indirect=True)
@pytest.mark.parametrize("form", LOSSY_FORMS)
def test_a_form_that_changes_the_pixels_keeps_the_outcome(form, plain, models, tmp_path):
    result = analyze_xray_file(FORMS[form](plain.pixels, tmp_path), models).result
    assert result.outcome == plain.result.outcome and not result.notes
    normal = plain.result.probabilities["normal"]
    assert result.probabilities["normal"] == pytest.approx(normal, abs=0.15)


@pytest.mark.parametrize("plain", ["rsna-00704310.dcm"], indirect=True)
@pytest.mark.parametrize("form", LOSSY_FORMS)
def test_a_film_on_a_findings_threshold_stays_flagged(form, plain, models, tmp_path):
    result = analyze_xray_file(FORMS[form](plain.pixels, tmp_path), models).result
    assert result.outcome in FLAGGED_OUTCOMES and not result.notes
    normal = plain.result.probabilities["normal"]
    assert result.probabilities["normal"] == pytest.approx(normal, abs=0.15)


@pytest.mark.parametrize("plain", ["rsna-00436515.dcm"], indirect=True)
def test_boxes_are_fractions_of_the_whole_image(plain, models, tmp_path):
    wide = create_saver(lambda p: np.pad(p, ((0, 0), (p.shape[1], 0))), "a.png")(
        plain.pixels, tmp_path
    )
    x, y = plain.result.regions[0].peak
    assert analyze_xray_file(wide, models).result.regions[0].peak == pytest.approx(
        (0.5 + x / 2, y), abs=0.02
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_photo_of_a_film_is_marked_or_refused(seed, plain_film_path, models, tmp_path):
    rng = np.random.default_rng(seed)
    resized = cv2.resize(
        load_radiograph(plain_film_path).pixels, (224, 224), interpolation=cv2.INTER_AREA
    )
    skewed = transforms.warp_image(
        resized, transforms.sample_perspective(rng), int(rng.choice([20, 60, 200, 250]))
    )
    photo = augmentation.apply_camera_lighting(skewed, rng)
    tinted = (photo[..., None] * np.array([0.85, 0.95, 1])).astype(np.uint8)
    result = analyze_xray_file(create_saver(lambda p: p, "a.jpg")(tinted, tmp_path), models).result
    assert "photo" in " ".join(
        map(format_notice, filter(None, [result.rejection_reason, *result.notes]))
    )


def draw_text_page():
    page = np.full((600, 800), 250, np.uint8)
    for y in range(40, 600, 30):
        cv2.putText(page, "Discharge summary, page one of two", (20, y), 0, 0.9, 0, 2)
    return page


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((500, 500), np.uint8),
        np.random.default_rng(0).integers(256, size=(500, 500), dtype=np.uint8),
        np.full((1, 1), 9, np.uint8),
        np.arange(3000, dtype=np.uint8)[None],
        draw_text_page(),
    ],
    ids=["blank", "noise", "one pixel", "one row", "text"],
)
def test_an_image_that_is_not_a_film_gets_no_score(pixels, models, tmp_path):
    result = analyze_xray_file(create_saver(lambda p: p, "a.png")(pixels, tmp_path), models).result
    assert (result.outcome, result.probabilities) == ("unsuitable", None)
