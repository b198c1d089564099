"""Learns the CRF's seven weights: the supplement's Algorithm 1, a structured SVM, and its piecewise start.

Two departures. Labels that no annotation speaks of are latent, and are filled in by the current energy (CCCP). And the
weights are drawn towards the start, not towards zero, so that a term with little evidence keeps a sensible weight.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..config import CrfConfig
from ..crf.inference import solve
from ..crf.problem import Labelling, Problem
from ..model.model import WEIGHT_NAMES

IMPUTATIONS = 3  # times that the latent labels are filled in
PASSES = 6  # at most, of loss-augmented inference over all examples, after each imputation
TOLERANCE = 1e-3  # relative change of the weights at which passes stop: the algorithm's epsilon
MAX_CUTS = 200  # in one quadratic program
CUT_TOLERANCE = 1e-5  # relative violation at which a quadratic program counts as solved
PIECEWISE_RIDGE = 1.0  # keeps a weight finite when its term alone separates the labels
# Work limits alone end these searches, so that training repeats exactly.
TRUTH_SEARCH = CrfConfig(gap=0.0, time_limit=3600.0)
VIOLATION_SEARCH = CrfConfig(gap=0.01, node_limit=5, time_limit=3600.0)


@dataclass(frozen=True)
class Example:
    """A frame's CRF, and the loss that each label adds when on. A label whose loss is exactly 0 is latent."""

    problem: Problem
    cuboid_loss: np.ndarray  # (K,)
    region_loss: np.ndarray  # (J,)

    def loss(self, labelling: Labelling) -> float:
        """Up to a constant."""
        return float(self.cuboid_loss @ labelling.active + self.region_loss @ labelling.explained)


def piecewise_weights(examples: Sequence[Example]) -> np.ndarray:
    """(7,) weights, each term fitted apart by logistic regression of the annotated labels on it.

    The two cuboid unaries form one piece. A pairwise term sees the true labels of the others, on top of the unaries.
    """
    weights = np.zeros(len(WEIGHT_NAMES))
    rows = []
    for example in examples:
        truth = _complete(example, _least_loss(example), np.ones_like(weights))
        blocked = example.problem.conflict[truth.active].any(axis=0)  # off whatever its costs are
        telling = np.concatenate([(example.cuboid_loss != 0) & ~blocked, example.region_loss != 0])
        signs = np.where(np.concatenate([truth.active, truth.explained]), 1.0, -1.0)
        rows.append((signs[:, None] * _label_costs(example.problem, truth))[telling])
    regrets = np.concatenate(rows)  # what each true label costs more than its opposite

    for piece in (["cuboid", "mdl"], ["appearance"]):
        columns = [WEIGHT_NAMES.index(name) for name in piece]
        weights[columns] = _fit_logistic(regrets[:, columns], np.zeros(len(regrets)))
    unary_regrets = regrets @ weights
    for name in ("obstruction", "intersection", "smoothness", "occlusion"):
        columns = [WEIGHT_NAMES.index(name)]
        weights[columns] = _fit_logistic(regrets[:, columns], unary_regrets)
    return weights


def learn_weights(
    examples: Sequence[Example], start: np.ndarray, c: float = 10.0, progress: Callable[[float], object] | None = None
) -> np.ndarray:
    """(7,) non-negative weights that minimise `|weights - start|^2 / 2 + c * mean slack`, with margin rescaling.

    `progress` is told the fraction done after each pass.
    """
    weights = np.array(start, float)
    targets = [_least_loss(example) for example in examples]
    working_set = []  # per pass, (examples, 8): a labelling's terms and loss. They outlive a change of the truth.
    for imputation in range(IMPUTATIONS):
        truths = np.array(
            [
                _describe(example, _complete(example, target, weights))
                for example, target in zip(examples, targets, strict=True)
            ]
        )
        working_set.append(truths)
        for index in range(PASSES):
            working_set.append(np.array([_describe(e, _most_violating(e, weights)) for e in examples]))
            previous, weights = weights, _solve_quadratic_program(np.array(working_set) - truths, start, c)
            converged = np.linalg.norm(weights - previous) <= TOLERANCE * np.linalg.norm(weights)
            if progress is not None:
                progress((imputation + (1 if converged else (index + 1) / PASSES)) / IMPUTATIONS)
            if converged:
                break
    return weights


def _describe(example: Example, labelling: Labelling) -> np.ndarray:
    return np.append(example.problem.terms(labelling), example.loss(labelling))


def _least_loss(example: Example) -> Labelling:
    no_energy = np.zeros(len(WEIGHT_NAMES))
    return solve(example.problem, no_energy, TRUTH_SEARCH, example.cuboid_loss, example.region_loss)[0]


def _complete(example: Example, target: Labelling, weights: np.ndarray) -> Labelling:
    """The labelling of least energy that agrees with the target on every annotated label."""
    problem = example.problem
    terms = [getattr(problem, name) for name in WEIGHT_NAMES]
    pin = 1 + sum(weight * np.abs(term).sum() for weight, term in zip(weights, terms, strict=True))  # outweighs all
    cuboid_pins = np.where(target.active, -pin, pin) * (example.cuboid_loss != 0)
    region_pins = np.where(target.explained, -pin, pin) * (example.region_loss != 0)
    completed = solve(problem, weights, TRUTH_SEARCH, cuboid_pins, region_pins)[0]
    return min(completed, target, key=example.loss)  # a search that met its limit may have missed a pin


def _most_violating(example: Example, weights: np.ndarray) -> Labelling:
    """Line 5 of the algorithm: the least energy minus loss."""
    return solve(example.problem, weights, VIOLATION_SEARCH, -example.cuboid_loss, -example.region_loss)[0]


def _solve_quadratic_program(excess: np.ndarray, start: np.ndarray, c: float) -> np.ndarray:
    """Lines 10 to 12, for the (labellings, examples, 8) terms and losses in excess of the truth's.

    The one-slack form has the same optimum and only eight unknowns: each cut averages every example's worst constraint.
    """
    terms, losses = excess[..., :-1], excess[..., -1]
    every = np.arange(excess.shape[1])
    point = np.append(start, 0.0)  # the weights, then the slack
    rows, margins = np.empty((0, len(point))), np.empty(0)
    for _ in range(MAX_CUTS):
        worst = np.argmax(losses - terms @ point[:-1], axis=0)
        row, margin = np.append(terms[worst, every].mean(axis=0), 1.0), losses[worst, every].mean()
        violation = margin - row @ point
        if violation <= CUT_TOLERANCE * (1 + point[-1]):
            break
        rows, margins = np.vstack([rows, row]), np.append(margins, margin)
        point[-1] += violation  # so the search starts feasible
        point = minimize(
            lambda x: (np.sum((x[:-1] - start) ** 2) / (2 * c) + x[-1], np.append((x[:-1] - start) / c, 1.0)),
            point,
            jac=True,
            method="SLSQP",
            bounds=[(0, None)] * len(point),
            constraints={
                "type": "ineq",
                "fun": lambda x, a, b: a @ x - b,
                "jac": lambda x, a, b: a,
                "args": (rows, margins),
            },
            options={"ftol": CUT_TOLERANCE**2, "maxiter": 200},
        ).x
    return np.maximum(point[:-1], 0)


def _label_costs(problem: Problem, labelling: Labelling) -> np.ndarray:
    """(K + J, 7) what each label adds to each term when on, beside the labelling's other labels."""
    c, m = labelling.active.astype(float), labelling.explained.astype(float)
    disagreement = problem.smoothness[:, None] * (1 - 2 * m[problem.neighbours[:, ::-1]])
    cuboids = {
        "cuboid": problem.cuboid,
        "mdl": problem.mdl,
        "obstruction": problem.obstruction @ c,
        "intersection": problem.intersection @ c,
        "occlusion": (1 - m) @ problem.occlusion,
    }
    regions = {
        "appearance": problem.appearance,
        "smoothness": np.bincount(problem.neighbours.ravel(), disagreement.ravel(), len(m)),
        "occlusion": -problem.occlusion @ c,
    }
    return np.column_stack([np.append(cuboids.get(name, 0 * c), regions.get(name, 0 * m)) for name in WEIGHT_NAMES])


def _fit_logistic(regrets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Non-negative weights under which the true labels are likeliest."""

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        regret = offsets + regrets @ weights
        value = np.logaddexp(0, regret).sum() + PIECEWISE_RIDGE * weights @ weights / 2
        return value, expit(regret) @ regrets + PIECEWISE_RIDGE * weights

    size = regrets.shape[1]
    return minimize(cost, np.zeros(size), jac=True, method="L-BFGS-B", bounds=[(0, None)] * size).x
