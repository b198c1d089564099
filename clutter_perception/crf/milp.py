"""An energy as a mixed-integer linear program in SCIP: the supplement's section 1, with fewer and tighter rows."""

import numpy as np
from pyscipopt import SCIP_PARAMSETTING, Expr, ExprCons, Model, Variable
from pyscipopt.scip import Term

from ..config import CrfConfig
from ..scene import SolverStatus
from .energy import Energy
from .factors import CLIQUE, LINK, Factors

ROOT_ITERATIONS = 5000  # simplex iterations: with the node limit, these bound the work without the clock
NODE_ITERATIONS = 500
STATUSES: dict[str, SolverStatus] = {"optimal": "optimal", "gaplimit": "optimal", "timelimit": "time_limit"}
SETTINGS = {
    "misc/catchctrlc": False,
    "misc/usesymmetry": 0,
    "misc/usesmalltables": True,
    "misc/usevartable": False,
    "misc/useconstable": False,
    "misc/calcintegral": False,
    "timing/statistictiming": False,
    "propagating/maxrounds": 0,  # the reduction has done that
    "propagating/maxroundsroot": 0,
    "lp/threads": 1,
    "lp/presolving": False,
    "branching/pscost/priority": 100_000,  # strong branching costs more than the few nodes that it saves
}


class Program:
    """One SCIP instance, emptied after each problem: making one takes longer than solving."""

    def __init__(self) -> None:
        self.calls = 0
        self._scip = Model()
        self._scip.hideOutput()
        self._scip.setPresolve(SCIP_PARAMSETTING.OFF)
        self._scip.setHeuristics(SCIP_PARAMSETTING.OFF)
        self._scip.setSeparating(SCIP_PARAMSETTING.OFF)
        self._scip.setParams(SETTINGS)
        self._scip.freeProb()

    def minimise(
        self, energy: Energy, factors: Factors, config: CrfConfig, start: np.ndarray
    ) -> tuple[np.ndarray, SolverStatus]:
        """The (N,) values of the best solution, no worse than the feasible `start`. With "lp" they may be fractions."""
        scip, relaxed = self._scip, config.inference == "lp"
        self.calls += 1
        scip.createProbBasic()
        try:
            labels, products = self._build(energy, factors, "C" if relaxed else "B")
            self._suggest(labels + products, np.append(start, _product_values(factors, start)))
            scip.setRealParam("limits/gap", config.gap)
            scip.setRealParam("limits/time", config.time_limit)
            scip.setLongintParam("limits/totalnodes", config.node_limit)
            # A plain LP that runs out of iterations has nothing to branch on, and fails.
            scip.setLongintParam("lp/rootiterlim", -1 if relaxed else ROOT_ITERATIONS)
            scip.setLongintParam("lp/iterlim", -1 if relaxed else NODE_ITERATIONS)
            scip.optimizeNogil()
            best = scip.getBestSol()
            values = np.array([scip.getSolVal(best, label) for label in labels])
            return values, STATUSES.get(scip.getStatus(), "work_limit")
        finally:
            scip.freeProb()

    def _build(self, energy: Energy, factors: Factors, label_type: str) -> tuple[list[Variable], list[Variable]]:
        """Each product gets one variable and one row: its cost pushes it against that side alone.

        A cost q > 0 on x y is q max(0, x + y - 1). A cost q < 0 is q x - q max(0, x - y).
        """
        scip, attracting = self._scip, factors.strengths < 0
        costs = energy.unary.copy()
        np.add.at(costs, factors.labels[factors.starts[:-1][attracting]], factors.strengths[attracting])
        labels = [scip.addVar(vtype=label_type, ub=1.0, obj=cost) for cost in costs.tolist()]
        scip.addObjoffset(energy.offset[0])

        # Rows are made from dictionaries, which is several times faster than PySCIPOpt's operators.
        terms, products = [Term(label) for label in labels], []
        entries, starts = [terms[label] for label in factors.labels.tolist()], factors.starts.tolist()
        for index, (kind, strength) in enumerate(zip(factors.kinds.tolist(), factors.strengths.tolist(), strict=True)):
            excludes = kind == CLIQUE or strength > 0
            row = dict.fromkeys(entries[starts[index] : starts[index + 1]], 1.0 if excludes else -1.0)
            row[entries[starts[index]]] = 1.0
            if kind == LINK:
                products.append(scip.addVar(obj=abs(strength)))
                row[Term(products[-1])] = -1.0
            scip.addCons(ExprCons(Expr(row), rhs=float(excludes)))
        return labels, products

    def _suggest(self, variables: list[Variable], on: np.ndarray) -> None:
        solution = self._scip.createSol()
        for index in np.flatnonzero(on).tolist():
            self._scip.setSolVal(solution, variables[index], 1.0)
        self._scip.addSol(solution)


def _product_values(factors: Factors, labels: np.ndarray) -> np.ndarray:
    """What each link's variable must be for these labels."""
    links = factors.kinds == LINK
    firsts = factors.starts[:-1][links]
    return labels[factors.labels[firsts]] & (labels[factors.labels[firsts + 1]] == (factors.strengths[links] > 0))
