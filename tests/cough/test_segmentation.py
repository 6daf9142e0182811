from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covidnet_gui.cough import segmentation
from covidnet_gui.cough.scoring import MAX_VOTE_COUNT, select_voting_windows
from covidnet_gui.domain.cough_result import CoughOutcome, CoughResult


def test_an_inhalation_counts_only_after_a_cough():
    probabilities = np.zeros((400, 3))
    probabilities[50:80, 0], probabilities[65, 1] = 1, 1
    probabilities[10:30, 2] = probabilities[90:110, 2] = probabilities[300:330, 2] = 1
    coughs = segmentation.find_coughs(probabilities)
    assert coughs == [(1.0, 1.3), (1.3, 1.6)]
    assert segmentation.find_inhalations(probabilities, coughs) == [(1.8, 2.2)]


def test_a_faint_event_is_removed_only_near_a_loud_cough():
    envelope = np.full(2000, -25.0)
    envelope[100:130], envelope[200:230], envelope[300:310] = 0, -10, -10
    loud, quiet, short, faint, distant = (1, 1.3), (2, 2.3), (3, 3.1), (4, 4.3), (15, 15.3)
    coughs = [loud, quiet, short, faint, distant]
    assert segmentation.remove_faint_coughs(coughs, envelope) == [loud, quiet, distant]


@given(seed=st.integers(0, 2**32))
def test_events_are_ordered_and_never_overlap(seed):
    probabilities = np.random.default_rng(seed).random((60, 3)).repeat(5, axis=0)
    coughs = segmentation.find_coughs(probabilities)
    events = sorted(coughs + segmentation.find_inhalations(probabilities, coughs))
    assert all(0 <= start < end <= 6 for start, end in events)
    assert all(end <= next_start for (_, end), (next_start, _) in pairwise(events))


@given(
    frame_count=st.integers(40, 60_000),
    fractions=st.lists(st.floats(0, 1), min_size=1, max_size=50),
)
def test_at_least_one_window_votes(frame_count, fractions):
    onsets = [fraction * (frame_count / 100 - 0.2) for fraction in fractions]
    offsets = select_voting_windows(frame_count, [(onset, onset + 0.2) for onset in onsets])
    assert 1 <= len(offsets) <= MAX_VOTE_COUNT


@pytest.mark.parametrize(
    ("coughs", "expected_count"),
    [((), 0), (((0, 0.3), (0.8, 1.1)), 1), (((0, 0.3), (0.3, 0.6), (1.2, 1.5), (3, 3.3)), 3)],
)
def test_a_gap_of_over_half_a_second_starts_a_bout(coughs, expected_count):
    result = CoughResult("", CoughOutcome.INCONCLUSIVE, probability=0.5, coughs=coughs)
    assert result.bout_count == expected_count
