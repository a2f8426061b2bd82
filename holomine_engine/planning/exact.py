"""The proven optimum of a small case, by PuLP and HiGHS."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pulp

Quota = tuple[np.ndarray, float]  # Cells, and the least that must be spent on them.


def optimum(
    matrix: np.ndarray,
    costs: np.ndarray,
    budget: float,
    required: np.ndarray,
    quotas: Sequence[Quota] = (),
    **limits: Any,
) -> tuple[np.ndarray, bool] | None:
    """The best z for z'Mz that HiGHS finds within its `limits`, and whether it is proven best."""
    model = pulp.LpProblem("plan", pulp.LpMaximize)
    scale = 1000 / (matrix.max() or 1)
    cells = [model.add_variable(f"z{index:06}", int(fixed), 1, "Integer") for index, fixed in enumerate(required)]
    terms = [scale * matrix[index, index] * cell for index, cell in enumerate(cells)]
    for first, second in combinations(range(len(cells)), 2):
        if matrix[first, second]:
            both = model.add_variable(f"y{first}_{second}", 0, 1)
            model += both <= cells[first]
            model += both <= cells[second]
            terms.append(2 * scale * matrix[first, second] * both)
    model += pulp.lpSum(terms)
    model += pulp.lpDot((costs / budget).tolist(), cells) <= 1
    for members, least in quotas:
        model += pulp.lpDot((members * costs / budget).tolist(), cells) >= least / budget
    model.solve(pulp.HiGHS(msg=False, threads=1, gapRel=0, mip_feasibility_tolerance=1e-9, **limits))
    if model.sol_status not in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible):
        return None
    chosen = np.array([(cell.value() or 0) > 0.5 for cell in cells]) | required
    return (chosen, model.sol_status == pulp.LpSolutionOptimal) if costs @ chosen <= budget else None
