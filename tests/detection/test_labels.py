"""Label files of every kind that can be taken for another."""

import json

import numpy as np
import pytest

from holomine_engine.detection.labels import class_names, read_boxes
from holomine_engine.errors import InputError

BOX = [700, 450, 800, 550]


def boxes(folder, text, name="a.txt", size=(1000, 1000), orientation=1):
    (folder / name).write_text(text)
    return read_boxes(folder / name, *size, orientation)


@pytest.mark.parametrize("described", [False, True])
@pytest.mark.parametrize(
    ("rest", "shape", "score"),
    [
        ("0.72 0.5 0.78 0.5", [2, 2], 1),
        ("0.72 0.5", [1, 2], 1),
        ("0.72 0.5 2 0 0 0", [2, 3], 1),
        ("0.72 0.5 0.9 0.78 0.5 0.8 0.6", [2, 3], 0.6),
    ],
)
def test_keypoints_are_not_read_as_an_outline(tmp_path, rest, shape, score, described):
    if described:
        (tmp_path / "data.yaml").write_text(f"names: [PFM-1]\nkpt_shape: {shape}\n")
    corners, _, scores = boxes(tmp_path, f"0 0.75 0.5 0.1 0.1 {rest}")
    assert (corners[0], scores[0]) == (pytest.approx(BOX), score)


def test_a_small_outline_is_an_outline_anywhere_in_the_picture(tmp_path):
    for x, y in np.random.default_rng(0).uniform(0.05, 0.95, (200, 2)):
        corners = boxes(tmp_path, f"0 {x} {y} {x + 0.02} {y} {x + 0.02} {y + 0.02} {x} {y + 0.02}")[0]
        assert corners[0] == pytest.approx(1000 * np.array([x, y, x + 0.02, y + 0.02]))


@pytest.mark.parametrize("track", [1, 17])
def test_a_trackers_number_is_not_a_corner(tmp_path, track):
    corners, _, scores = boxes(tmp_path, f"0 0.75 0.5 0.1 0.1 0.6 {track}")
    assert (corners[0], scores[0]) == (pytest.approx(BOX), 0.6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0.5 0.5 -0.005 0.01", "negative"),
        ("0 0.41 0.52 0.43 0.54", "two corners"),
        ("0 0.93 0.6 0.7 0.02 0.02", "far outside"),
        ("0 0.2 0.2 0.32 0.3 0.1 0.3", "outlines or boxes with keypoints"),
    ],
)
def test_numbers_that_are_no_yolo_box_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        boxes(tmp_path, text)


def voc(size, box):
    sides = "".join(f"<{key}>{value}</{key}>" for key, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return (
        f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>PFM-1</name><bndbox>{sides}</bndbox></object></annotation>"
    )


@pytest.mark.parametrize("stored", [(1000, 990), (800, 600)])
@pytest.mark.parametrize(("orientation", "turns"), [(6, -1), (8, 1)])
def test_voc_boxes_drawn_before_the_exif_rotation_are_turned_with_the_picture(tmp_path, stored, orientation, turns):
    marked = np.zeros(stored[::-1], bool)
    marked[50:80, 100:140] = True
    places = np.argwhere(np.rot90(marked, turns))[:, ::-1]
    corners = boxes(tmp_path, voc(stored, (100, 50, 140, 80)), "a.xml", stored[::-1], orientation)[0]
    assert corners[0] == pytest.approx([*places.min(axis=0), *places.max(axis=0) + 1])
    with pytest.raises(InputError, match="was drawn on"):
        read_boxes(tmp_path / "a.xml", *stored[::-1])


def test_a_voc_box_dragged_backwards_has_a_positive_size(tmp_path):
    assert boxes(tmp_path, voc((1000, 1000), (800, 550, 700, 450)), "a.xml")[0][0] == pytest.approx(BOX)


def test_label_studios_numbers_come_before_its_sorted_list(tmp_path):
    (tmp_path / "classes.txt").write_text("casing\nmine\n")
    categories = [{"id": 1, "name": "casing"}, {"id": 0, "name": "mine"}]
    (tmp_path / "notes.json").write_text(json.dumps({"categories": categories}))
    assert class_names(tmp_path, tmp_path) == ["mine", "casing"]


def test_two_lists_that_disagree_are_refused(tmp_path):
    (tmp_path / "classes.txt").write_text("casing\nmine\n")
    (tmp_path / "data.yaml").write_text("names: [mine, casing]")
    with pytest.raises(InputError, match="number the classes differently"):
        class_names(tmp_path, tmp_path)
