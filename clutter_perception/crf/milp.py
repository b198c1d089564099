"""An energy as a mixed-integer linear program in SCIP: the supplement's section 1, with fewer and tighter rows."""

import numpy as np
from pyscipopt import SCIP_PARAMSETTING, Expr, ExprCons, Model, Variable
from pyscipopt.scip import Term

from ..config import CrfConfig
from ..scene import SolverStatus
from .energy import Energy
from .factors import CLIQUE, COVER, Factors

ROOT_ITERATIONS = 5000  # simplex iterations: with the node limit, these bound the work without the clock
NODE_ITERATIONS = 500
STATUSES: dict[str, SolverStatus] = {
    "optimal": "optimal",
    "gaplimit": "optimal",
    "infeasible": "optimal",  # nothing is below the ceiling
    "timelimit": "time_limit",
}
SETTINGS = {
    "misc/catchctrlc": False,
    "misc/usesymmetry": 0,
    "misc/usesmalltables": True,
    "misc/usevartable": False,
    "misc/useconstable": False,
    "misc/calcintegral": False,
    "timing/statistictiming": False,
    "lp/threads": 1,
    "lp/presolving": False,
    "branching/pscost/priority": 100_000,  # strong branching costs more than the few nodes that it saves
}


class Program:
    """One SCIP instance, emptied after each problem: making one takes longer than solving."""

    def __init__(self) -> None:
        self._scip = Model()
        self._scip.hideOutput()
        self._scip.setPresolve(SCIP_PARAMSETTING.OFF)
        self._scip.setHeuristics(SCIP_PARAMSETTING.OFF)
        self._scip.setSeparating(SCIP_PARAMSETTING.OFF)
        self._scip.setParams(SETTINGS)
        self._scip.freeProb()

    def minimise(self, energy: Energy, factors: Factors, config: CrfConfig,
                 ceiling: float | None = None) -> tuple[np.ndarray | None, SolverStatus]:  # fmt: skip
        """The (N,) values of the best solution, or None if SCIP found none. Inference "lp" lets them be fractions.

        `ceiling` is the energy of a known labelling. SCIP prunes by it, and measures the gap from it.
        """
        scip, relaxed = self._scip, config.inference == "lp"
        scip.createProbBasic()
        try:
            labels = self._build(energy, factors, "C" if relaxed else "B")
            if ceiling is not None:
                scip.setObjlimit(ceiling)
            scip.setRealParam("limits/gap", config.gap)
            scip.setRealParam("limits/time", config.time_limit)
            scip.setLongintParam("limits/totalnodes", config.node_limit)
            # A plain LP that runs out of iterations has nothing to branch on, and fails.
            scip.setLongintParam("lp/rootiterlim", -1 if relaxed else ROOT_ITERATIONS)
            scip.setLongintParam("lp/iterlim", -1 if relaxed else NODE_ITERATIONS)
            scip.optimizeNogil()
            status = STATUSES.get(scip.getStatus(), "work_limit")
            if not scip.getNSols():
                return None, status
            best = scip.getBestSol()
            return np.array([scip.getSolVal(best, label) for label in labels]), status
        finally:
            scip.freeProb()

    def _build(self, energy: Energy, factors: Factors, label_type: str) -> list[Variable]:
        """Each product gets one variable and one row: its cost pushes it against that side alone.

        A cost q > 0 on x y is q max(0, x + y - 1). A cost q < 0 is q x - q max(0, x - y).
        """
        scip, attracting = self._scip, factors.strengths < 0
        costs = energy.unary.copy()
        np.add.at(costs, factors.labels[factors.starts[:-1][attracting]], factors.strengths[attracting])
        labels = [scip.addVar(vtype=label_type, ub=1.0, obj=cost) for cost in costs.tolist()]
        scip.addObjoffset(energy.offset[0])

        # Rows are made from dictionaries, which is several times faster than PySCIPOpt's operators.
        terms = [Term(label) for label in labels]
        entries, starts = [terms[label] for label in factors.labels.tolist()], factors.starts.tolist()
        for index, (kind, strength) in enumerate(zip(factors.kinds.tolist(), factors.strengths.tolist(), strict=True)):
            excludes = kind == CLIQUE or strength > 0
            row = dict.fromkeys(entries[starts[index] : starts[index + 1]], 1.0 if excludes else -1.0)
            row[entries[starts[index]]] = 1.0
            if kind not in (CLIQUE, COVER):
                row[Term(scip.addVar(obj=abs(strength)))] = -1.0
            scip.addCons(ExprCons(Expr(row), rhs=float(excludes)))
        return labels
