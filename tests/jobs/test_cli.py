import configparser
import importlib
import inspect
import json
import subprocess
import sys

import pytest

from desktop import ROOT
from holomine_engine import __version__
from holomine_engine.errors import InputError
from holomine_engine.jobs import JOBS
from holomine_engine.jobs.api import run_job
from holomine_engine.jobs.cli import main
from holomine_engine.jobs.spec import HOW_TO_RUN
from scenes import dji, photo

LISTING_MODULES = """
import atexit, runpy, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def holomine(*arguments, python=()):
    return subprocess.run([sys.executable, *python, ROOT / "run_engine.py", *arguments], capture_output=True, text=True)


def test_the_summary_says_first_what_was_not_imaged(tmp_path):
    photo(tmp_path / "a.jpg", dji(80))
    done = holomine("detect-photos", tmp_path, "--out", tmp_path / "s.gpkg")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "NOT IMAGED: 1 of 1 photo (1 too coarse).")
    assert "No mapped ground was imaged well enough" in done.stdout


def test_events_are_json_lines_and_detection_loads_no_training_library(flight, tmp_path):
    arguments = ("detect-photos", flight[1] / "photos", "--out", tmp_path / "s.gpkg", "--json-lines")
    done = holomine(*arguments, python=["-c", LISTING_MODULES])
    events = [json.loads(line) for line in done.stdout.splitlines()]
    fractions = [event["fraction"] for event in events if event["type"] == "progress"]
    assert (len(fractions) > 6, fractions, events[-1]["type"]) == (True, sorted(fractions), "result")
    loaded = set(done.stderr.split())
    assert loaded & {"onnxruntime", "torch", "ultralytics"} == {"onnxruntime"}


def test_bad_input_exits_with_an_error_and_no_traceback(tmp_path):
    done = holomine("detect-photos", tmp_path / "nowhere", "--out", tmp_path / "s.gpkg")
    assert (done.returncode, done.stderr) == (1, f"error: Folder of photos: {tmp_path / 'nowhere'} does not exist.\n")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"height": "10 m"}, "not a number"),
        ({"height": "nan"}, "not between"),
        ({"height": "-3"}, "not between"),
        ({"min_score": "50"}, "not between 0.01 and 1"),
        ({"out": "survey.shp"}, "must end in .gpkg"),
        ({"out": None}, "a value is needed"),
        ({"folder": __file__}, "is not a folder"),
    ],
)
def test_a_bad_value_is_refused_by_name(tmp_path, values, cause):
    with pytest.raises(InputError, match=cause):
        run_job("detect-photos", {"folder": tmp_path, "out": tmp_path / "s.gpkg", **values})


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_each_job_has_help_and_a_function_that_takes_its_parameters(job, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([job.name, "--help"])
    shown = capsys.readouterr().out
    assert all((each.name.upper() if each.positional else each.flag) in shown for each in job.parameters)
    module, _, name = job.function.partition(":")
    function = getattr(importlib.import_module(f"holomine_engine.{module}"), name)
    names = {parameter.name for parameter in job.parameters} - set(HOW_TO_RUN) | ({"batch"} if job.sources else set())
    inspect.signature(function).bind(progress=None, **dict.fromkeys(names))


def test_a_misspelt_job_is_told_the_nearest(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["detect_photo", "monday"])
    assert capsys.readouterr().err.endswith("There is no job called 'detect_photo'. Did you mean 'detect-photos'?\n")


def test_the_plugin_and_the_engine_have_one_version():
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt")
    assert metadata["general"]["version"] == __version__
