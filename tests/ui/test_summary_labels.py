import pytest

from covidnet_gui.storage.summary import GROUP_VALUES
from covidnet_gui.ui.summary_labels import get_group_label, get_value_label


@pytest.mark.parametrize("group", GROUP_VALUES)
def test_monthly_count_shows_no_raw_key(group):
    labels = [get_group_label(group)]
    labels += [get_value_label(group, value) for value in GROUP_VALUES[group]]
    assert [label for label in labels if "_" in label or label.islower()] == []
