import numpy as np
import pytest

import planner
from holomine_engine.planning import bound, pairs, solver
from holomine_engine.planning.pairs import Pairs
from holomine_engine.planning.problem import Problem
from holomine_engine.work.progress import Progress

RADIUS_KM = 6371.0088


def case(lon, lat, risk, costs, budget, decay, required=None):
    """The problem, and its matrix from the haversine formula."""
    lon, lat = np.radians(lon), np.radians(lat)
    half = (
        np.sin((lat - lat[:, None]) / 2) ** 2
        + np.cos(lat) * np.cos(lat[:, None]) * np.sin((lon - lon[:, None]) / 2) ** 2
    )
    matrix = np.sqrt(np.outer(risk, risk)) * np.exp(-decay * 2 * RADIUS_KM * np.arcsin(np.sqrt(half)))
    space = RADIUS_KM * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    required = np.zeros(len(risk), bool) if required is None else required
    return Problem(Pairs(space, risk, decay), costs, budget, required, np.ones(len(risk), bool)), matrix


def small_case(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(2, 19))
    costs = rng.uniform(0.2, 3, count) * (rng.random(count) > 0.05) if seed % 3 else np.ones(count)
    required = rng.random(count) < 0.1
    budget = costs @ required + rng.uniform(0.1, 0.7) * costs.sum()
    risk, decay = rng.random(count) ** 2 * (rng.random(count) > 0.1) + 1e-3, rng.choice([0.001, 0.3, 1, 8])
    problem, matrix = case(
        rng.uniform(36, 36.08, count), rng.uniform(49, 49.05, count), risk, costs, budget, decay, required
    )
    plans = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(float)
    plans = plans[(plans @ costs <= budget) & (plans @ required == required.sum())]
    return problem, matrix, ((plans @ matrix) * plans).sum(axis=1).max()


@pytest.mark.parametrize("exact_cells", [solver.EXACT_CELLS, 0], ids=["HiGHS", "search"])
@pytest.mark.parametrize("seed", range(30))
def test_small_cases_equal_brute_force_and_the_bound_is_never_below(seed, exact_cells, monkeypatch):
    monkeypatch.setattr(solver, "EXACT_CELLS", exact_cells)
    problem, matrix, best = small_case(seed)
    found = solver.solve(problem, Progress())[0]
    chosen = found.plan.chosen
    assert (problem.costs @ chosen <= problem.budget, chosen[problem.required].all()) == (True, True)
    assert (chosen @ matrix @ chosen, found.plan.worth) == pytest.approx((best, best), rel=1e-6)
    assert best <= found.bound <= (1.0001 * best if exact_cells else np.inf)


@pytest.mark.parametrize("seed", range(12))
def test_the_bound_holds_when_most_pairs_are_distant_or_dropped(seed, monkeypatch):
    monkeypatch.setattr(solver, "EXACT_CELLS", 0)
    monkeypatch.setattr(bound, "MAX_EDGES", 5)
    monkeypatch.setattr(pairs, "WIDE", 1)
    problem, _, best = small_case(seed)
    assert solver.solve(problem, Progress())[0].bound >= best


def test_a_product_with_the_blocks_misses_less_than_the_tail(monkeypatch):
    monkeypatch.setattr(pairs, "MANY_CELLS", 0)
    rng = np.random.default_rng(0)
    problem, matrix = case(
        rng.uniform(179.5, 180.5, 1500), rng.uniform(60, 60.4, 1500), rng.random(1500), np.ones(1500), 1, 1
    )
    missed = matrix.sum(axis=1) - problem.pairs.times(np.ones(1500))
    assert (missed <= problem.pairs.tail + 1e-5).all()
    assert 0 < missed.max() < 1e-3


def test_antioquia_beats_the_baseline_everywhere_and_is_proven_as_a_whole(data):
    rows = planner.districts(data)
    assert len(rows) == 60
    assert min(gain for _, gain, _, _ in rows) > -1e-7
    assert all(0 <= gap < 0.005 for name, _, gap, _ in rows if name == "whole table")


def test_standard_instances_come_within_five_in_ten_thousand(data):
    short = [row[0] for row in planner.qkp(data)]
    assert (len(short), min(short) > -1e-9, np.mean(short) < 0.0005) == (28, True, True)
