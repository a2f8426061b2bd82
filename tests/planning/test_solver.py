import numpy as np
import pytest
import rasterio

import planner
from holomine_engine.geometry.geodesy import convert
from holomine_engine.grids.cell_layers import read_raster_grid
from holomine_engine.planning import bound, pairs, solver
from holomine_engine.planning.lattice_pairs import LatticePairs
from holomine_engine.planning.pairs import Pairs
from holomine_engine.planning.problem import Problem
from holomine_engine.work.progress import Progress
from scenes import raster_file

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
@pytest.mark.parametrize("seed", range(20))
def test_small_cases_equal_brute_force_and_the_bound_is_never_below(seed, exact_cells, monkeypatch):
    monkeypatch.setattr(solver, "EXACT_CELLS", exact_cells)
    problem, matrix, best = small_case(seed)
    found = solver.solve(problem, Progress(), (), solver.Effort())[0]
    chosen = found.choice.chosen
    assert (problem.costs @ chosen <= problem.budget, chosen[problem.required].all()) == (True, True)
    assert (chosen @ matrix @ chosen, found.choice.worth) == pytest.approx((best, best), rel=1e-6)
    assert best <= found.bound <= (1.0001 * best if exact_cells else np.inf)


@pytest.mark.parametrize("seed", range(12))
def test_the_bound_holds_when_most_pairs_are_distant_or_dropped(seed, monkeypatch):
    monkeypatch.setattr(solver, "EXACT_CELLS", 0)
    monkeypatch.setattr(bound, "MAX_EDGES", 5)
    monkeypatch.setattr(pairs, "WIDE", 1)
    problem, _, best = small_case(seed)
    assert solver.solve(problem, Progress(), (), solver.Effort())[0].bound >= best


def test_a_product_with_the_blocks_misses_less_than_the_tail(monkeypatch):
    monkeypatch.setattr(pairs, "MANY_CELLS", 0)
    rng = np.random.default_rng(0)
    problem, matrix = case(
        rng.uniform(179.5, 180.5, 1500), rng.uniform(60, 60.4, 1500), rng.random(1500), np.ones(1500), 1, 1
    )
    missed = matrix.sum(axis=1) - problem.pairs.times(np.ones(1500))
    assert (missed <= problem.pairs.tail + 1e-5).all()
    assert 0 < missed.max() < 1e-3


def on_raster(folder, risk, crs, step, corner, decay):
    """The pairs of a raster's cells as a convolution, and their matrix from the haversine formula."""
    placing = rasterio.Affine(step, 0, corner[0], 0, -step, corner[1])
    grid = read_raster_grid(raster_file(folder / "r.tif", np.float32([risk]), placing, crs), "risk", False)
    values = grid.layer.columns["risk"].astype(float)
    matrix = case(*convert(grid.centres, crs, 4326).T, values, np.ones(len(values)), 1, decay)[1]
    return LatticePairs.if_suited(grid, values, decay), matrix


@pytest.mark.parametrize(
    ("crs", "step", "corner", "decay"), [("EPSG:32636", 500, (3e5, 54e5), 4), ("EPSG:4326", 0.2, (179, 66), 0.1)]
)
def test_a_convolution_gives_the_haversine_products_on_a_raster_with_holes(tmp_path, crs, step, corner, decay):
    rng = np.random.default_rng(0)
    risk = np.where(rng.random((30, 40)) < 0.2, np.nan, rng.random((30, 40)))
    lattice, matrix = on_raster(tmp_path, risk, crs, step, corner, decay)
    amounts = rng.random(len(matrix))
    assert lattice.times(amounts) == pytest.approx(matrix @ amounts, rel=2e-3)
    cells = np.arange(0, len(matrix), 2)
    assert abs(lattice.among(cells) - matrix[np.ix_(cells, cells)]).max() < 1e-4
    near = lattice.nearest(cells, 10**6).toarray()
    assert abs(near + near.T - matrix[np.ix_(cells, cells)] * (1 - np.eye(len(cells)))).max() < 0.01
    missed = lattice.among(np.arange(len(matrix))).sum(axis=1) - lattice.times(np.ones(len(matrix)))
    assert (missed <= lattice.tail + 1e-6).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_quick_search_on_a_raster_proves_a_bound_that_brute_force_keeps(tmp_path, seed):
    risk = np.random.default_rng(seed).random((4, 4)) ** 2
    lattice, matrix = on_raster(tmp_path, risk, "EPSG:32636", 500, (5e5, 54e5), 2)
    plans = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(float)
    plans = plans[plans.sum(axis=1) <= 6]
    best = ((plans @ matrix) * plans).sum(axis=1).max()
    problem = Problem(lattice, np.ones(16), 6, np.zeros(16, bool), np.ones(16, bool))
    found = solver.solve(problem, Progress(), (), solver.Effort(is_thorough=False))[0]
    assert found.choice.worth == pytest.approx(best, rel=1e-4)
    assert found.bound >= best * (1 - 1e-5)


def test_antioquia_beats_the_baseline_everywhere_and_is_proven_as_a_whole(data):
    rows = planner.districts(data)
    assert len(rows) == 60
    assert min(gain for _, gain, _, _ in rows) > -1e-7
    assert all(0 <= gap < 0.005 for name, _, gap, _ in rows if name == "whole table")


def test_standard_instances_come_within_five_in_ten_thousand(data):
    short = [row[0] for row in planner.qkp(data)]
    assert (len(short), min(short) > -1e-9, np.mean(short) < 0.0005) == (28, True, True)
