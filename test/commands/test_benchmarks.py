"""The benchmarks run and report; their times are not judged here."""

import subprocess
import sys
from pathlib import Path

import pytest


def benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments), "--frames", "2"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_detector_is_timed_by_stage_size_and_worst_frame(rendered):
    output = benchmark(rendered, "--baseline", "none", "--part", "speed", "--part", "sizes", "--part", "worst")
    assert all(f"| {row} |" in output for row in ("Detector, one thread", "inference", "2048x1536", "pure noise"))
    assert "| SCIP called |" in output


def test_registration_is_scored_and_timed():
    command = [sys.executable, "-m", "benchmarks.registration", "--count", "1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "| `overlap_f` | 0." in done.stdout and "| Registration / `detect`" in done.stdout, done.stderr


def test_the_baseline_takes_its_turn(rendered):
    pytest.importorskip("open3d", reason="the baseline needs the benchmark extra")
    assert "| Open3D baseline (table) |" in benchmark(rendered, rendered, "--baseline", "table", "--part", "speed")
