import inspect
import re
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest

import holomine_engine as holomine
from desktop import ROOT
from holomine_engine.jobs import JOBS
from holomine_engine.jobs.api import run_job
from scenes import polygon_file


def test_the_manuals_examples_run(flight, tmp_path, monkeypatch, capsys):
    shutil.copytree(flight[1] / "photos", tmp_path / "monday")
    monkeypatch.setattr("scenes.moved.__defaults__", (flight[0].corner,))
    polygon_file(tmp_path / "task.geojson", [(0, 0), (8, 0), (8, 8), (0, 8)])
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)), {})
    printed = capsys.readouterr().out
    assert (printed.startswith("monday "), "does not exist" in printed, (tmp_path / "pack").is_dir()) == (True,) * 3


@pytest.mark.parametrize("job", JOBS.values(), ids=list(JOBS))
def test_each_job_is_a_function_with_its_defaults_help_and_result(job):
    function = getattr(holomine, job.python_name)
    signature = inspect.signature(function)
    assert job.python_name in dir(holomine)
    assert set(signature.parameters) == {each.name for each in job.parameters} | {"progress"}
    for parameter in job.parameters:
        assert f"    {parameter.name}: " in function.__doc__
        assert parameter.default is None or signature.parameters[parameter.name].default == parameter.default
    promised = {name for each in job.parameters for name, _ in each.counts} | {name for name, _ in job.texts}
    assert promised <= {field.name for field in fields(signature.return_annotation)}


def test_an_unknown_option_is_an_error_that_names_the_nearest(tmp_path):
    with pytest.raises(TypeError, match=r"no option 'minscore'\. Did you mean 'min_score'"):
        holomine.detect_photos(tmp_path, out=tmp_path / "s.gpkg", minscore=0.5)
    with pytest.raises(holomine.InputError, match="no option 'minscore'"):
        run_job("detect-photos", {"folder": tmp_path, "out": tmp_path / "s.gpkg", "minscore": 0.5})
    with pytest.raises(holomine.InputError, match="not between"):
        holomine.detect_photos(tmp_path, out=tmp_path / "s.gpkg", min_score=50)


def test_importing_the_api_loads_no_library_and_the_type_stub_is_up_to_date():
    program = "import sys, holomine_engine as h; h.detect_photos, h.open_survey; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True) == "False\n"
    stub = subprocess.check_output([sys.executable, ROOT / "tools/write_stub.py", "-"], cwd=ROOT, text=True)
    assert stub == (ROOT / "holomine_engine/__init__.pyi").read_text(), "run python tools/write_stub.py"
