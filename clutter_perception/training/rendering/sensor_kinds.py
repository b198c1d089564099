"""The kinds of depth camera, each with a wide range of flaws."""

from dataclasses import replace

import numpy as np

from .artefacts import Artefacts
from .sensor import NEVER, Sensor

SENSOR_SHARES = {
    "clean": 0.04,
    "kinect": 0.22,  # structured light
    "stereo": 0.38,
    "tof": 0.1,  # time of flight
    "industrial": 0.1,
    "inpainted": 0.09,
    "sparse": 0.07,  # a small depth image, registered to a large colour image
}
_FINEST_STEP_PER_M = 1e-6


def draw_sensor(rng: np.random.Generator, kind: str | None, distance: float) -> Sensor:
    """A camera that works at about `distance` metres. Its depth may be out of line with its colour."""
    drawn = str(rng.choice(list(SENSOR_SHARES), p=list(SENSOR_SHARES.values())))
    kind = kind or drawn

    def sometimes(share: float, low: float, high: float) -> float:
        return rng.uniform(low, high) if rng.random() < share else 0.0

    sensor = Sensor.random(rng, kind if kind in ("clean", "stereo") else "kinect")
    smear = sensor.smear_px if rng.random() < 0.25 else (0.0, 0.0)
    sensor = replace(sensor, blur_px=rng.uniform(0.45, 1.0), smear_px=smear, colour_shift_px=(0, 0), lattice_px=0)
    if kind == "clean":
        return sensor
    misalignment = rng.choice([0.4, 1.2, 3.0])
    right, down, stretch = rng.normal(0, misalignment, 3) * (1, 0.7, 0.003)
    flaws = Artefacts(
        offset_px=(right, down),
        stretch=stretch,
        bow_m=() if kind == "industrial" else tuple(rng.normal(0, sometimes(0.35, 0, 0.002), 12)),
        darkness=sometimes(0.25, 0.3, 0.8),
        edge_gap_px=sometimes(0.45, 0.6, 2.5),
        range_m=sometimes(0.2, distance + 0.5, distance + 1.5) or np.inf,
    )
    if kind == "stereo":
        sensor = replace(sensor, waves=sensor.waves / 2, wobble_px=0.7 * sensor.wobble_px, smoothing_px=0.0)
        flaws = replace(flaws, fattening_px=sometimes(0.6, 0.8, 3), rounding_px=rng.uniform(0.8, 3.5))
        ripple = 0.0005 + 0.0035 * rng.random() ** 2
        flaws = replace(flaws, ripple_m=ripple, ripple_px=rng.uniform(2.5, 8), ripple_at_m=distance)
    elif kind == "tof":
        sensor = replace(sensor, step=_FINEST_STEP_PER_M, baseline_m=0.5 * sensor.baseline_m, smoothing_px=0.0)
        flaws = replace(flaws, flying=rng.uniform(0.3, 1), multipath_m=rng.uniform(0.002, 0.012))
        flaws = replace(flaws, rounding_px=sometimes(0.7, 0.6, 2), ripple_m=rng.uniform(0.0003, 0.0015), ripple_px=1.0)
    elif kind == "industrial":
        sensor = replace(_exact(sensor), white=rng.uniform(0, 0.0004), jitter_px=rng.uniform(0, 0.4), dropout=1.0)
        sensor = replace(sensor, baseline_m=rng.uniform(-0.2, 0.2) * distance, steepest=rng.uniform(4, 14))
        flaws = replace(flaws, edge_gap_px=sometimes(0.5, 0.5, 1))
    elif kind == "inpainted":
        sensor = replace(sensor, step=sensor.step * rng.uniform(0.1, 1), white=sensor.white * rng.random())
        flaws = replace(flaws, inpainted=True, rounding_px=sometimes(0.7, 0.6, 2.5))
    elif kind == "sparse":
        sensor = replace(sensor, lattice_px=sometimes(0.75, 2.6, 9), step=sensor.step * rng.uniform(0.1, 1))
        flaws = replace(flaws, speckle=sometimes(0.3 if sensor.lattice_px else 1, 0.05, 0.5))
    return replace(sensor, artefacts=flaws)


def with_only_ripple(sensor: Sensor, millimetres: float) -> Sensor:
    """The same colour camera, with depth whose one flaw is correlated noise of that deviation at every depth."""
    return replace(_exact(sensor), artefacts=Artefacts(ripple_m=millimetres / 1000))


def _exact(sensor: Sensor) -> Sensor:
    sensor = replace(sensor, step=_FINEST_STEP_PER_M, white=0.0, correlated=0.0, waves=0.0, colour_shift_px=(0, 0))
    sensor = replace(sensor, jitter_px=0.0, wobble_px=0.0, smoothing_px=0.0, baseline_m=0.0, dropout=0.0)
    return replace(sensor, steepest=NEVER, patch_level=NEVER, lattice_px=0.0, border=0.0)
