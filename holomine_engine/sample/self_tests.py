"""Small jobs with known answers. Each raises if its answer is wrong, and imports only what it tests."""

import tempfile
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..language import tr


def _expect(holds: bool, failure: str) -> None:
    if not holds:
        raise InputError(failure)


def coordinates() -> str:
    """PROJ's databases are found, and MGRS works."""
    from rasterio.warp import transform

    from ..geometry.geodesy import WGS84, convert, mgrs_of

    # Where a zone's central meridian meets the equator. pyproj and rasterio each have their own database.
    points = [convert((33, 0), WGS84, 32636), np.ravel(transform("EPSG:4326", "EPSG:32636", [33], [0]))]
    _expect(np.allclose(points, (500_000, 0), rtol=0, atol=0.001), tr("A point was projected to the wrong place."))
    _expect(mgrs_of(33.000001, 0.000001) == "36NWF0000000000", tr("A point was given the wrong MGRS square."))
    return "passed"


def models() -> str:
    """ONNX Runtime opens each shipped model."""
    from ..detection.model import open_session
    from ..work.identity import ENGINE

    names = sorted(path.name for path in ENGINE.glob("models/*.onnx"))
    for name in names:
        open_session((ENGINE / "models" / name).read_bytes(), [])
    return tr("{models} load", models=", ".join(names))


def detection() -> str:
    """Two rendered mines are found where they lie."""
    import shapely

    from ..jobs.api import run_job
    from ..photos.sensor import PHOTOS
    from ..photos.simulation.flight import Drone, fly, make_field
    from ..survey.handle import open_survey

    rng = np.random.default_rng(6)  # Its mines are plain to see: this tests the libraries, and not the model.
    field = make_field((4, 3), 0.004, 2, rng, clutter_per_m2=0)
    drone = Drone((1000, 750), height_m=2.8, shared_gps_m=0, own_gps_m=0, compass_deg=0, barometer_m=0)
    with tempfile.TemporaryDirectory() as name:
        fly(field, drone, [(2, 1.5, 30)], Path(name), rng)
        run_job("detect-photos", {"folder": Path(name, "photos"), "out": Path(name, "test.gpkg")})
        found = shapely.MultiPoint([contact.position for contact in open_survey(Path(name, "test.gpkg")).contacts()])
    misses_m = shapely.distance(found, shapely.points(field.on_grid(field.mines)))
    _expect(bool((misses_m < 0.3).all()), tr("The two rendered mines were not found where they lie."))
    return tr(
        "two rendered mines found within {misses_m:.2f} m, on the {device}",
        misses_m=misses_m.max(),
        device=PHOTOS.detector().device,
    )


def risk() -> str:
    """LightGBM learns a plain rule."""
    import lightgbm

    values = np.linspace(0, 1, 200)[:, None]
    model = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(values, values[:, 0] > 0.5), 10)
    _expect(
        bool((np.asarray(model.predict(np.array([[0.1], [0.9]]))).round() == (0, 1)).all()),
        tr("A plain rule was not learnt."),
    )
    return "passed"


def planning() -> str:
    """HiGHS solves a small problem."""
    from ..planning.exact import optimum

    best = optimum(np.diag([4.0, 3, 3]), np.array([3.0, 2, 2]), 4, np.zeros(3, bool))
    _expect(
        best is not None and best[0].tolist() == [False, True, True], tr("The best of three cells were not chosen.")
    )
    return "passed"
