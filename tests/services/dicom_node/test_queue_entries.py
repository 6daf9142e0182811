import pytest
from support.visits import create_visit

from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.services.dicom_node.queue_entries import has_result_to_send


@pytest.mark.parametrize(
    ("code", "expected"),
    [(ImageCode.LATERAL_VIEW, False), (XrayCode.LATERAL_VIEW, False), (XrayCode.LIMB, True)],
)
def test_lateral_that_arrives_first_sends_no_result(code, expected):
    visit = create_visit("unsuitable", xray_fields={"rejection_reason": Notice(code)})
    assert has_result_to_send(visit, visit.primary_film) == expected
