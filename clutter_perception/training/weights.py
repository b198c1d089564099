"""The CRF's weights, from the piecewise start through the structured SVM, each step checked by the real loss."""

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from ..config import CrfConfig
from ..crf.inference import solve
from .ssvm import Example, learn_weights, piecewise_weights

_POWERS = (0.1, 0.3, 0.6, 1.6, 3.0)
_LEAST_GAIN = 0.004  # of the loss: following smaller gains, which are noise, sends a weight far astray
_FAINT = 0.25  # stands in for a weight near zero, which no power would move
_SVM_COSTS = (0.01, 0.1, 1.0)
_SEARCH = CrfConfig(gap=0.01, node_limit=5, time_limit=3600.0)


def learn(examples: Sequence[Example], start: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The SVM's weights, and where it started: at `start`, or else at the piecewise weights."""

    def loss(weights: np.ndarray) -> float:
        return sum(example.loss(solve(example.problem, weights, _SEARCH)[0]) for example in examples)

    if start is None:
        # Terms fitted apart count the same evidence several times. As in Shotton et al., a power for each undoes that.
        start = piecewise_weights(examples)
        least = loss(start)
        for term in tqdm(range(len(start) - 1, 0, -1), "Piecewise start", unit="term", disable=None):
            base = max(start[term], _FAINT)
            for power in _POWERS:
                tried = np.where(np.arange(len(start)) == term, base * power, start)
                if (value := loss(tried)) < least - _LEAST_GAIN * abs(least):
                    start, least = tried, value
    # The hinge is a loose bound on noisy labels, so the real loss picks the SVM's C.
    costs = tqdm(_SVM_COSTS, "Structured SVM", unit="fit", disable=None)
    return min((learn_weights(examples, start, cost) for cost in costs), key=loss), start
