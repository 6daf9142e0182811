import pytest
from support.results import create_xray_result

from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.progression import compare_extent
from covidnet_gui.domain.xray_result import LungExtent


def create_result(right, left, error=0.7, **fields):
    return create_xray_result("covid", extent=LungExtent(right, left), extent_error=error, **fields)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (create_result(1.4, 1.2), ("worse", "better")),
        (create_result(1.3, 1.3), ("within_error", "within_error")),
        (create_result(1.4, 0.0, error=1.0), ("within_error", "better")),
        (create_result(4, 4, error=None), None),
        (create_xray_result("unsuitable"), None),
    ],
)
def test_change_is_named_only_beyond_the_measured_error(later, expected):
    assert compare_extent(create_result(0.6, 2.0), later) == expected


@pytest.mark.parametrize("code", [XrayCode.CROPPED_BASE, XrayCode.TOO_DARK, XrayCode.MIRRORED])
def test_film_with_a_warning_is_not_compared(code):
    whole, defective = create_result(3, 3), create_result(1, 1, notes=(Notice(code),))
    assert compare_extent(whole, defective) is compare_extent(defective, whole) is None
