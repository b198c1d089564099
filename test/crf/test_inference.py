import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.config import CrfConfig
from clutter_perception.crf.energy import unary_costs, weigh
from clutter_perception.crf.factors import CLIQUE, factorise
from clutter_perception.crf.inference import scip_calls, solve
from clutter_perception.crf.milp import Program
from clutter_perception.crf.problem import Labelling, Problem
from clutter_perception.crf.reduction import reduce_energy
from clutter_perception.errors import ClutterError

EXACT = CrfConfig(gap=0.0, node_limit=1_000_000, time_limit=600.0)
ONES = np.ones(7)


def random_problem(rng, cuboids, regions):
    """Of any density. Half of them have whole-numbered costs, since ties are where a reduction goes wrong."""
    tidy = np.round if rng.random() < 0.5 else np.asarray

    def sparse(*shape):
        return tidy(rng.random(shape) * rng.choice([0.5, 2.0])) * (rng.random(shape) < rng.random() / 2)

    def symmetric(matrix):
        return np.triu(matrix, 1) + np.triu(matrix, 1).T

    neighbours = np.argwhere(np.triu(rng.random((regions, regions)) < 5 / max(regions, 8), 1))
    return Problem(
        cuboid=tidy(rng.normal(0.3, 1.5, cuboids)),
        mdl=tidy(rng.random(cuboids)),
        obstruction=symmetric(sparse(cuboids, cuboids)),
        intersection=symmetric(sparse(cuboids, cuboids)),
        conflict=symmetric(rng.random((cuboids, cuboids)) < rng.random()),
        appearance=tidy(rng.normal(-1, 2, regions)),
        neighbours=rng.permuted(neighbours, axis=1),
        smoothness=tidy(rng.random(len(neighbours)) * rng.choice([0.3, 2.0])),
        member=rng.random((regions, cuboids)) < rng.uniform(1, 4) / max(cuboids, 5),
        needs_cuboid=rng.random() < 0.85,
        occlusion=sparse(regions, cuboids) * (rng.random((regions, cuboids)) < 0.4),
    )


def packing_problem(cuboids=60):
    """Equally good cuboids with scattered conflicts: the relaxation is all halves, and the search is long."""
    rng = np.random.default_rng(0)
    conflict = np.triu(rng.random((cuboids, cuboids)) < 0.12, 1)
    problem = random_problem(rng, cuboids, 10)
    return replace(problem, cuboid=-1 - rng.random(cuboids) / 10, conflict=conflict | conflict.T)


PACKING_WEIGHTS = np.array([1.0, 0, 0, 0, 0.1, 0.1, 0])


def every_labelling(problem):
    for active in itertools.product([False, True], repeat=len(problem.cuboid)):
        if problem.allows(Labelling(np.array(active, bool), np.zeros(len(problem.appearance), bool))):
            for explained in itertools.product([False, True], repeat=len(problem.appearance)):
                labelling = Labelling(np.array(active, bool), np.array(explained, bool))
                if problem.allows(labelling):
                    yield labelling


def flat(labelling):
    return np.concatenate([labelling.active, labelling.explained])


def full_energy(problem, weights):
    return weigh(problem, weights, unary_costs(problem, weights))


def test_milp_equals_exhaustive_search():
    for seed in range(250):
        rng = np.random.default_rng(seed)
        cuboids, regions = rng.integers(0, 7), rng.integers(0, 6)
        problem, weights = random_problem(rng, cuboids, regions), rng.choice([0, 0.5, 1, 1, 2], 7)
        extra = rng.integers(-1, 2, cuboids + regions) * float(seed % 2)
        best = min(problem.terms(each) @ weights + extra @ flat(each) for each in every_labelling(problem))
        labelling, status = solve(problem, weights, EXACT, extra[:cuboids], extra[cuboids:])
        assert status == "optimal" and problem.allows(labelling), seed
        assert problem.terms(labelling) @ weights + extra @ flat(labelling) == pytest.approx(best), seed


def test_reduced_and_full_problem_have_the_same_optimum():
    program, left = Program(), []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        problem = random_problem(rng, rng.integers(5, 20), rng.integers(5, 30))
        weights = rng.choice([0, 0.5, 1, 1, 2], 7)
        energy = full_energy(problem, weights)
        values, status = program.minimise(energy, factorise(energy), EXACT, np.zeros(len(energy.unary), bool))
        labelling, _ = solve(problem, weights, EXACT)
        assert status == "optimal" and problem.allows(labelling), seed
        assert problem.terms(labelling) @ weights == pytest.approx(energy.value(values > 0.5), abs=1e-6), seed
        left.append(len(reduce_energy(energy).incumbent) / len(values))
    assert np.mean(left) < 0.5
    assert np.count_nonzero(left) > 20  # so SCIP had its part


def test_energy_is_the_weighted_terms_and_cliques_are_the_conflicts():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        problem, weights = random_problem(rng, 5, 3), rng.random(7)
        energy = full_energy(problem, weights)
        for labelling in every_labelling(problem):
            assert energy.value(flat(labelling)) == pytest.approx(problem.terms(labelling) @ weights)
        factors, stated = factorise(energy), np.eye(5, dtype=bool)
        for index in np.flatnonzero(factors.kinds == CLIQUE):
            clique = factors.labels[factors.starts[index] : factors.starts[index + 1]]
            stated[np.ix_(clique, clique)] = True
        assert np.array_equal(stated, problem.conflict | np.eye(5, dtype=bool))


@pytest.mark.parametrize("inference", ["lp", "greedy"])
def test_approximations_are_feasible_and_say_so(inference):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        problem = random_problem(rng, rng.integers(0, 15), rng.integers(0, 20))
        labelling, status = solve(problem, ONES, CrfConfig(inference=inference))
        assert status == "approximate" and problem.allows(labelling), seed


@pytest.mark.parametrize(
    ("inference", "active", "explained"),
    [("greedy", [1, 0, 0], [1, 0]), ("lp", [0, 1, 1], [1, 1]), ("milp", [0, 1, 1], [1, 1])],
)
def test_only_greedy_choice_takes_the_whole_over_its_better_parts(inference, active, explained):
    none, conflict = np.zeros((3, 3)), np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0]], bool)
    member = np.array([[1, 1, 0], [0, 0, 1]], bool)
    problem = Problem(
        np.array([-3.0, -2, -2]),
        np.zeros(3),
        none,
        none,
        conflict,
        -np.ones(2),
        np.array([[0, 1]]),
        np.zeros(1),
        member,
        True,
        np.zeros((2, 3)),
    )
    labelling, _ = solve(problem, ONES, CrfConfig(inference=inference))
    assert flat(labelling).tolist() == active + explained


@pytest.mark.parametrize(
    ("limit", "cuboids", "expected"),
    [({"node_limit": 1}, 60, "work_limit"), ({"time_limit": 0.001}, 150, "time_limit")],
)
def test_a_limit_gives_a_good_feasible_labelling_and_says_so(limit, cuboids, expected):
    problem = packing_problem(cuboids)
    labelling, status = solve(problem, PACKING_WEIGHTS, replace(EXACT, **limit))
    greedy, _ = solve(problem, PACKING_WEIGHTS, CrfConfig(inference="greedy"))
    assert status == expected and problem.allows(labelling)
    assert problem.terms(labelling) @ PACKING_WEIGHTS <= problem.terms(greedy) @ PACKING_WEIGHTS


def test_only_what_the_reduction_leaves_open_counts_as_a_call_of_scip():
    hard, before = packing_problem(), scip_calls()
    solve(replace(hard, cuboid=np.ones(60)), np.eye(7)[0], CrfConfig())
    assert scip_calls() == before
    solve(hard, PACKING_WEIGHTS, CrfConfig(node_limit=1))
    assert scip_calls() == before + 1


def test_the_gap_is_relative_to_the_full_energy():
    problem, config = packing_problem(), replace(EXACT, gap=0.01, node_limit=1)
    assert solve(problem, PACKING_WEIGHTS, config)[1] == "work_limit"
    certain_gain = np.r_[-1e4, np.zeros(59)]
    assert solve(problem, PACKING_WEIGHTS, config, certain_gain)[1] == "optimal"


def test_the_result_does_not_depend_on_earlier_problems():
    rng = np.random.default_rng(1)
    problems = [random_problem(rng, 40, 40) for _ in range(8)] + [packing_problem()]
    config = replace(EXACT, node_limit=4)
    for problem in problems:
        solve(problems[0], ONES, CrfConfig(inference="lp"))
        used, used_status = solve(problem, ONES, config)
        with ThreadPoolExecutor(1) as new_thread:  # each thread has its own SCIP
            fresh, fresh_status = new_thread.submit(solve, problem, ONES, config).result()
        assert np.array_equal(flat(used), flat(fresh)) and used_status == fresh_status


def test_running_out_of_simplex_iterations_is_a_work_limit(monkeypatch):
    monkeypatch.setattr("clutter_perception.crf.milp.ROOT_ITERATIONS", 3)
    monkeypatch.setattr("clutter_perception.crf.milp.NODE_ITERATIONS", 1)
    problem = packing_problem()
    labelling, status = solve(problem, PACKING_WEIGHTS, replace(EXACT, node_limit=20))
    assert status == "work_limit" and problem.allows(labelling)


def test_negative_weights_and_costs_that_are_not_finite_are_refused():
    problem = packing_problem()
    for faulty, weights in [(problem, -ONES), (replace(problem, appearance=np.full(10, np.nan)), ONES)]:
        with pytest.raises(ClutterError, match="finite costs and non-negative weights"):
            solve(faulty, weights, EXACT)


def test_solving_is_silent_and_leaves_the_problem_alone(capfd):
    problem, untouched = packing_problem(), packing_problem()
    solve(problem, PACKING_WEIGHTS, CrfConfig())
    assert capfd.readouterr() == ("", "")
    assert all(np.array_equal(value, vars(untouched)[name]) for name, value in vars(problem).items())
