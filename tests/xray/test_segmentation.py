import numpy as np

from covidnet_gui.xray.segmentation import find_lungs, find_single_lung


def test_a_stray_patch_above_joined_lungs_is_no_lung():
    logits = np.full((224, 224), -1, np.float32)
    logits[100:200, 40:100] = logits[100:200, 120:180] = logits[190:200, 100:120] = 1
    logits[:45, 170:220] = 1
    lungs = find_lungs(logits)
    assert not lungs.mask[:100].any() and 100 <= lungs.midline < 120


def test_an_opaque_lung_is_mirrored_from_the_visible_one():
    logits = np.full((224, 224), -1, np.float32)
    logits[40:180, 120:190] = 1
    assert find_lungs(logits) is None
    right, left = find_single_lung(logits, is_right_lung=None).boxes
    assert right.x + right.width < left.x and right.height == left.height


def test_a_lung_outside_the_image_has_an_empty_box():
    logits = np.full((224, 224), -1, np.float32)
    logits[40:180, 60:224] = 1
    lungs = find_single_lung(logits, is_right_lung=True)
    assert lungs.boxes[0].width > 0.7 and lungs.get_zone(0.5, 0.2) == "right upper"
