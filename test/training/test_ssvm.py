from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.config import CrfConfig
from clutter_perception.crf.inference import solve
from clutter_perception.crf.problem import Problem
from clutter_perception.training.ssvm import Example, learn_weights, piecewise_weights

KNOWN = np.array([2.0, 0.5, 3.0, 0.2, 1.0, 0.4, 1.5])
CUBOIDS, REGIONS = 10, 12
EXACT = CrfConfig(gap=0.0)


def made_up_problem(seed):
    rng = np.random.default_rng(seed)

    def pairs(density):
        upper = np.triu(rng.random((CUBOIDS, CUBOIDS)) * (rng.random((CUBOIDS, CUBOIDS)) < density), 1)
        return upper + upper.T

    chain = np.column_stack([np.arange(REGIONS - 1), np.arange(1, REGIONS)])
    member, hidden = rng.random((2, REGIONS, CUBOIDS)) < 0.25
    return Problem(
        rng.normal(-0.3, 1, CUBOIDS),
        rng.uniform(0, 2, CUBOIDS),
        pairs(0.3),
        pairs(0.3),
        pairs(0.1) > 0,
        rng.normal(0, 1, REGIONS),
        chain,
        rng.random(REGIONS - 1),
        member,
        True,
        hidden * rng.random(hidden.shape),
    )


def annotated(seeds):
    """Examples with a Hamming loss to what the known weights choose."""
    examples = []
    for problem in map(made_up_problem, seeds):
        truth, _ = solve(problem, KNOWN, EXACT)
        examples.append(Example(problem, 1.0 - 2 * truth.active, 1.0 - 2 * truth.explained))
    return examples


def share_right(examples, weights):
    """Of whole labellings."""
    least = [np.minimum(np.append(each.cuboid_loss, each.region_loss), 0).sum() for each in examples]
    return np.mean(np.equal([each.loss(solve(each.problem, weights, EXACT)[0]) for each in examples], least))


@pytest.fixture(scope="module")
def training():
    return annotated(range(150))


@pytest.fixture(scope="module")
def unseen():
    return annotated(range(200, 300))


def test_recovers_the_labellings_of_known_weights(training, unseen):
    start, done = piecewise_weights(training), []
    weights = learn_weights(training, start, c=1000.0, progress=done.append)
    assert (start >= 0).all() and (weights >= 0).all()
    assert share_right(unseen, np.ones(7)) < share_right(unseen, start) < share_right(unseen, weights)
    assert share_right(unseen, weights) >= 0.9
    assert weights / weights[0] == pytest.approx(KNOWN / KNOWN[0], abs=0.15)
    assert done == sorted(done) and done[-1] == 1


def test_latent_cuboids_are_not_learned_to_be_off(training, unseen):
    spoken_of = np.arange(CUBOIDS) % 2
    partial = [replace(each, cuboid_loss=each.cuboid_loss * spoken_of) for each in training]
    assert share_right(unseen, learn_weights(partial, piecewise_weights(partial), c=1000.0)) >= 0.75


def test_a_misleading_term_gets_no_weight_and_an_absent_one_keeps_its_start(training):
    changed = [
        replace(each, problem=replace(each.problem, cuboid=-each.problem.cuboid, smoothness=np.zeros(REGIONS - 1)))
        for each in training[:20]
    ]
    weights = learn_weights(changed, np.ones(7))
    assert weights[0] == pytest.approx(0, abs=1e-6)
    assert weights[5] == pytest.approx(1)


def test_an_annotation_that_breaks_the_constraints_is_met_as_nearly_as_it_can_be(training):
    everything = [Example(each.problem, -np.ones(CUBOIDS), -np.ones(REGIONS)) for each in training[:10]]
    weights = learn_weights(everything, np.ones(7))
    losses = [sum(e.loss(solve(e.problem, w, EXACT)[0]) for e in everything) for w in (weights, np.ones(7))]
    assert losses[0] < losses[1]
