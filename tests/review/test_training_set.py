import numpy as np
import pytest

from holomine_engine.detection.datasets import read_dataset
from holomine_engine.errors import InputError
from holomine_engine.files.images import read_rgb
from holomine_engine.jobs.api import run_job
from holomine_engine.work.progress import Progress
from reviews import by_id, decide
from scenes import dji, ground, label, locate, photo, rows

SPOTS = {"mine": (100, 100), "doubt": (160, 100), "leaf": (650, 450)}


@pytest.fixture
def reviewed(tmp_path):
    picture = ground()
    for x, y in (*SPOTS.values(), (400, 500)):
        picture[y - 10 : y + 10, x - 10 : x + 10] = (255, 0, 0)
    photo(tmp_path / "in/a.jpg", picture=picture)
    label(tmp_path / "in/a.txt", SPOTS.values())
    survey = locate(tmp_path / "in", classes="PFM-1")[0]
    names = dict(zip(SPOTS, by_id(survey), strict=True))
    decide(survey, [names["mine"]], "confirmed")
    decide(survey, [names["leaf"]], "rejected")
    return survey


def export(survey, out):
    result = run_job("export-training-set", {"survey": survey, "out": out})
    return result, read_dataset(out, None, Progress()).samples


def red(sample):
    return np.argwhere(read_rgb(sample.path)[..., 0] > 220)[:, ::-1]


def test_objects_are_boxed_rejections_are_empty_and_the_undecided_are_painted_out(reviewed, tmp_path):
    run_job(
        "add-contact", {"survey": reviewed, "source": "a.jpg", "x": 400, "y": 500, "class_name": "KSF-1", "who": "a"}
    )
    mine, leaf, added = export(reviewed, tmp_path / "set")[1]
    assert (mine.classes, leaf.classes, added.classes) == (["PFM-1"], [], ["KSF-1"])
    for sample in (mine, added):
        assert [*red(sample).min(axis=0), *red(sample).max(axis=0) + 1] == pytest.approx(sample.boxes[0], abs=1.5)
    assert np.ptp(red(leaf), axis=0) + 1 == pytest.approx([20, 20], abs=2.5)
    assert mine.gsd_cm == pytest.approx(rows(reviewed, "coverage")[0]["gsd_cm"], rel=0.02)


def test_a_negative_is_left_out_if_a_mine_seen_only_in_another_photo_may_be_in_it(reviewed, tmp_path):
    photo(tmp_path / "in/b.jpg", dji(), picture=ground(seed=1))
    label(tmp_path / "in/b.txt", [(590, 400), (650, 450)])
    locate(tmp_path / "in", no_align=True)
    result, samples = export(reviewed, tmp_path / "set")
    assert ([sample.classes for sample in samples], "Left out 1 tile" in result.summary[1]) == ([["PFM-1"], []], True)


def test_scrap_is_no_example_and_a_corrected_label_is_not_replaced(reviewed, tmp_path):
    decide(reviewed, list(by_id(reviewed))[2:], "not_ordnance")
    (sample,) = export(reviewed, tmp_path / "set")[1]
    assert sample.classes == ["PFM-1"]
    next((tmp_path / "set").rglob("labels/*.txt")).write_text("0 0.5 0.5 0.2 0.2\n")
    with pytest.raises(InputError, match="changed or added by hand"):
        export(reviewed, tmp_path / "set")


def test_exporting_again_replaces_only_this_surveys_site(reviewed, tmp_path):
    photo(tmp_path / "set/other/images/x.jpg")
    export(reviewed, tmp_path / "set")
    decide(reviewed, list(by_id(reviewed))[2:], "unsure")
    assert sorted(sample.site[:6] for sample in export(reviewed, tmp_path / "set")[1]) == ["other", "survey"]
    decide(reviewed, list(by_id(reviewed)), "unsure")
    with pytest.raises(InputError, match="Review it first"):
        export(reviewed, tmp_path / "set")
