from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clutter_perception.messages.pairing import QUEUE_LENGTH, Pairer


def message(milliseconds, number=0):
    stamp = SimpleNamespace(sec=milliseconds // 1000, nanosec=milliseconds % 1000 * 10**6)
    return SimpleNamespace(header=SimpleNamespace(stamp=stamp), ms=milliseconds, number=number)


def play(pairer, colors, depths, depth_delay=0):
    events = [(ms, 0, ms) for ms in colors] + [(ms + depth_delay, 1, ms) for ms in depths]
    pairs = [(pairer.add_color, pairer.add_depth)[stream](message(ms)) for _, stream, ms in sorted(events)]
    return [(pair.color.ms, pair.depth.ms) for pair in pairs if pair]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.sampled_from([11, 33, 200]), st.integers(-3, 3), st.integers(-60, 60), st.sets(st.integers(12, 39)))
def test_true_partners_pair_whatever_is_late_or_lost(period, offset, delay, lost):
    colors = [5000 + period * n for n in range(40)]
    depths = [ms + offset for n, ms in enumerate(colors) if n not in lost]
    pairs = set(play(Pairer(), colors, depths, delay))
    assert {(ms - offset, ms) for ms in depths[12:]} <= pairs


@pytest.mark.parametrize("offset", range(0, 33, 4))
def test_free_running_streams_pair_at_their_full_rate(offset):
    colors = range(1000, 4300, 33)
    pairs = play(Pairer(), colors, [ms + offset for ms in colors])
    assert len(pairs) >= len(colors) - 2
    assert max(abs(color - depth) for color, depth in pairs[3:]) <= 20


def test_stamps_too_far_apart_give_no_pair_but_their_gap_in_bounded_memory():
    pairer = Pairer()
    assert not play(pairer, range(1000, 9000, 33), range(61000, 69000, 33), depth_delay=-60000)
    assert pairer.gap == pytest.approx(60, abs=0.5)
    assert (pairer.color.received, pairer.paired, len(pairer.color.waiting)) == (243, 0, QUEUE_LENGTH)


@pytest.mark.parametrize("depth_ms", [0, 7000])
def test_zero_stamps_pair_with_the_latest_arrival(depth_ms):
    pairer = Pairer()
    pairer.add_color(message(0, 1))
    pairer.add_color(message(0, 2))
    assert pairer.add_depth(message(depth_ms)).color.number == 2
    assert pairer.by_arrival
    assert pairer.add_depth(message(depth_ms)) is None


def test_a_looping_bag_keeps_pairing():
    pairer, stamps = Pairer(), range(1000, 2000, 33)
    for _ in range(3):
        assert play(pairer, stamps, stamps[:-1]) == [(ms, ms) for ms in stamps[:-1]]
    assert pairer.color.jumps_back == 2


def test_clear_forgets_what_waits():
    pairer = Pairer()
    pairer.add_color(message(1000))
    pairer.clear()
    assert pairer.add_depth(message(1000)) is None


@pytest.mark.parametrize("offset", [100, 290, 320, 700])
def test_a_wide_tolerance_pairs_streams_on_different_clocks(offset):
    colors = range(1000, 4300, 33)
    assert len(play(Pairer(1.0), colors, [ms + offset for ms in colors], depth_delay=-offset)) >= 90
