"""A drift is told early, and scatter or an odd part is not."""

import numpy as np

from app.services.wear import BASELINE_CYCLES, MATING_FORCE, RECENT_CYCLES, Trend

SIGMA_N = 1.0


def trend(forces):
    return Trend(MATING_FORCE, forces[:BASELINE_CYCLES], np.arange(len(forces)), forces)


def first_warning(forces):
    """At which cycle, if at any."""
    whole = trend(forces)
    outside = np.abs(whole.running - whole.baseline)[BASELINE_CYCLES:] > whole.tolerance
    return BASELINE_CYCLES + RECENT_CYCLES + int(outside.argmax()) if outside.any() else None


def test_scatter_and_odd_parts_seldom_warn_in_500_cycles():
    rng = np.random.default_rng(0)
    stations = rng.normal(8, SIGMA_N, (200, 500)) + 10 * (rng.random((200, 500)) < 0.02)
    assert sum(first_warning(forces) is not None for forces in stations) <= 4


def test_a_slow_rise_warns_long_before_the_force_limit():
    rise = np.clip(np.arange(500) - 100, 0, None) * 0.02  # N; it would reach a limit of 18 N at cycle 600
    for forces in np.random.default_rng(0).normal(8, SIGMA_N, (200, 500)) + rise:
        cycle = first_warning(forces)
        assert 100 < cycle < 330 and trend(forces[:cycle]).drifted and not trend(forces[: cycle - 1]).drifted
    assert "has risen from" in trend(forces).verdict and "has fallen from" in trend(-forces).verdict


def test_too_few_cycles_and_a_tiny_shift_of_a_steady_force_do_not_warn():
    assert not trend(np.repeat([8.0, 16.0], [50, 19])).drifted and trend(np.repeat([8.0, 16.0], [50, 20])).drifted
    assert not trend(np.repeat([8.0, 8.5], 50)).drifted
