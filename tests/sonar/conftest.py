import pytest

from holomine_engine.jobs.api import run_job


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """Two simulated lines, with 15 m of layback, over eight basic shapes."""
    folder = tmp_path_factory.mktemp("sonar") / "lines"
    options = {"survey": True, "line_length": 50, "count": 8, "kinds": "cylinder,box,upright-cylinder", "seed": 2}
    run_job("simulate-sonar", {"out": folder, **options})
    return folder
